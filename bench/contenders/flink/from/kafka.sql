CREATE TABLE kafka WITH (
  'connector' = 'kafka',
  'topic' = '${TOPIC}',
  'scan.startup.mode' = 'earliest-offset',
  'scan.bounded.mode' = 'latest-offset',
  'properties.bootstrap.servers' = '${BROKERS}',
  'properties.isolation.level' = 'read_committed',
  'properties.max.poll.records' = '10000'
);
