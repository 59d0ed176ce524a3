CREATE TABLE incoming (
  id BIGINT, createTime BIGINT, event STRING, uuid STRING, price DOUBLE, ok BOOLEAN,
  visitor ROW<userId BIGINT, country STRING, ua STRING>,
  request ROW<url STRING, status INT, `bytes` BIGINT>,
  address ROW<city STRING, street STRING, house INT, postcode STRING>,
  items ARRAY<ROW<sku STRING, shelf STRING, quantity INT, price DOUBLE>>
) WITH ('format' = 'json') LIKE kafka;

CREATE VIEW typed AS
SELECT id, TO_TIMESTAMP_LTZ(createTime, 3) AS createTime, event, uuid, price, ok,
  visitor, request, address, items, createTime / 3600000 AS hour_number
FROM incoming;
