CREATE TABLE incoming (
  id BIGINT, createTime BIGINT, event STRING, country STRING, uuid STRING, url STRING,
  ua STRING, userId BIGINT, status INT, `bytes` BIGINT, price DOUBLE, ok BOOLEAN
) WITH ('format' = 'json') LIKE kafka;
