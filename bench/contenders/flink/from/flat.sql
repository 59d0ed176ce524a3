-- Folders are named by the hour's number, which spares Flink the formatting of a date for each row.
CREATE VIEW typed AS
SELECT id, TO_TIMESTAMP_LTZ(createTime, 3) AS createTime, event, country, uuid, url,
  ua, userId, status, `bytes`, price, ok, createTime / 3600000 AS hour_number
FROM incoming;
