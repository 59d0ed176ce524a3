CREATE TABLE landed PARTITIONED BY (hour_number) WITH (
  'connector' = 'filesystem',
  'path' = '${SINK}',
  'format' = 'parquet',
  'parquet.compression' = 'snappy',
  'parquet.utc-timezone' = 'true',
  'parquet.write.int64.timestamp' = 'true',
  'parquet.timestamp.time.unit' = 'micros'
) AS SELECT * FROM typed;
