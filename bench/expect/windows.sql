-- Each window's sums. The stream's last is left out: Flink closes it when the input ends, and Weir keeps it for the next run.
SELECT epoch_ms(window_start) // 60000 AS minute, count(*), sum(events), sum(events * ascii(country) * strlen(event)),
  sum(total_bytes), sum(round(top_price * 100)::BIGINT)
FROM landed WHERE minute < epoch_ms(TIMESTAMP '2025-03-01 05:59') // 60000 GROUP BY minute;
