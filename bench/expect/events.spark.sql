-- events.sql, in Spark's dialect.
SELECT min(unix_millis(createTime)) DIV 3600000, max(unix_millis(createTime)) DIV 3600000,
  count(*), sum(id), sum(id * id % 1000000007), sum(unix_millis(createTime) % 3600000),
  sum(octet_length(event) + octet_length(ua)), sum(ascii(country)), sum(bigint(conv(left(uuid, 8), 16, 10))),
  sum(bigint(substr(url, 12, instr(url, '?') - 12))), count_if(url LIKE '%&s="crêpe"'),
  sum(userId), sum(status), sum(bytes), sum(bigint(round(price * 100))), count_if(ok),
  sum(CASE WHEN id % 61 = 0 THEN bigint(conv(left(md5(concat_ws('|', string(id), event, country, uuid, url, ua, string(userId), string(status), string(bytes),
    string(bigint(round(price * 100))))), 8), 16, 10)) ELSE 0 END)
FROM landed GROUP BY left(filename, length(filename) - length(substring_index(filename, '/', -1)))
