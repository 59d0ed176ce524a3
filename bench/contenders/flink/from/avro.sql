-- Flink derives the Avro schema from the columns, and would take one that may be null for a union.
CREATE TABLE incoming (
  id BIGINT NOT NULL, createTime BIGINT NOT NULL, event STRING NOT NULL, country STRING NOT NULL,
  uuid STRING NOT NULL, url STRING NOT NULL, ua STRING NOT NULL, userId BIGINT NOT NULL,
  status INT NOT NULL, `bytes` BIGINT NOT NULL, price DOUBLE NOT NULL, ok BOOLEAN NOT NULL
) WITH ('format' = 'avro') LIKE kafka;
