-- The codec, the columns' types, and each folder's first hour, last hour and sums.
CREATE VIEW landed AS FROM read_parquet(getvariable('files'), hive_partitioning = false);

SELECT DISTINCT compression FROM parquet_metadata(getvariable('files'))
UNION ALL
SELECT replace(string_agg(column_type, ' '), ' WITH TIME ZONE', '') FROM (DESCRIBE landed)
UNION ALL
SELECT concat_ws(' ',
  min(epoch_ms(createTime)) // 3600000, max(epoch_ms(createTime)) // 3600000,
  count(*), count(DISTINCT id), sum(id), sum(epoch_ms(createTime) % 3600000),
  sum(strlen(event) + strlen(ua)), sum(ascii(country)), sum(('0x' || uuid[:8])::BIGINT),
  sum(split_part(split_part(url, '?', 1), '/', 3)::BIGINT), count_if(url LIKE '%&s="crêpe"'),
  sum(userId), sum(status), sum(bytes), sum(round(price * 100)::BIGINT), count_if(ok))
FROM read_parquet(getvariable('files'), hive_partitioning = false, filename = true)
GROUP BY parse_dirpath(filename);
