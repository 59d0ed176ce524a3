CREATE TABLE incoming (
  createTime BIGINT, event STRING, country STRING, `bytes` BIGINT, price DOUBLE,
  event_time AS TO_TIMESTAMP_LTZ(createTime, 3),
  WATERMARK FOR event_time AS event_time - INTERVAL '5' SECOND
) WITH ('format' = 'json') LIKE kafka;

-- All the windows go to one folder.
CREATE VIEW typed AS
SELECT window_start, country, event,
  COUNT(*) AS events, SUM(`bytes`) AS total_bytes, MAX(price) AS top_price, 0 AS hour_number
FROM TABLE(TUMBLE(TABLE incoming, DESCRIPTOR(event_time), INTERVAL '1' MINUTE))
GROUP BY window_start, window_end, country, event;
