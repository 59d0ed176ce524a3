-- Each folder's first hour, last hour and sums.
SELECT min(epoch_ms(createTime)) // 3600000, max(epoch_ms(createTime)) // 3600000,
  count(*), sum(id), sum(id * id % 1000000007), sum(epoch_ms(createTime) % 3600000),
  sum(strlen(event) + strlen(ua)), sum(ascii(country)), sum(('0x' || left(uuid, 8))::BIGINT),
  sum(url[12:strpos(url, '?') - 1]::BIGINT), count_if(url LIKE '%&s="crêpe"'),
  sum(userId), sum(status), sum(bytes), sum(round(price * 100)::BIGINT), count_if(ok),
  sum(CASE WHEN id % 61 = 0 THEN ('0x' || left(md5(concat_ws('|', id, event, country, uuid, url, ua, userId, status, bytes,
    round(price * 100)::BIGINT)), 8))::BIGINT ELSE 0 END)
FROM landed GROUP BY parse_dirpath(filename);
