CREATE TABLE landed PARTITIONED BY (hour_number) WITH (
  'connector' = 'filesystem',
  'path' = '${SINK}',
  'format' = 'json',
  'json.timestamp-format.standard' = 'ISO-8601'
) AS SELECT * FROM typed;
