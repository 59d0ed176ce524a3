CREATE CATALOG lake WITH ('type' = 'iceberg', 'catalog-type' = 'hadoop', 'warehouse' = '${SINK}');

INSERT INTO lake.bench.events
SELECT id, createTime, event, country, uuid, url, ua, userId, status, `bytes`, price, ok FROM typed;
