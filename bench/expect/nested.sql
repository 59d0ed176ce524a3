-- The sums of events.sql, then those of the address and the goods.
SELECT min(epoch_ms(createTime)) // 3600000, max(epoch_ms(createTime)) // 3600000,
  count(*), sum(id), sum(id * id % 1000000007), sum(epoch_ms(createTime) % 3600000),
  sum(strlen(event) + strlen(visitor.ua)), sum(ascii(visitor.country)), sum(('0x' || left(uuid, 8))::BIGINT),
  sum(request.url[12:strpos(request.url, '?') - 1]::BIGINT), count_if(request.url LIKE '%&s="crêpe"'),
  sum(visitor.userId), sum(request.status), sum(request.bytes), sum(round(price * 100)::BIGINT), count_if(ok),
  sum(CASE WHEN id % 61 = 0 THEN ('0x' || left(md5(concat_ws('|', id, event, visitor.country, uuid, request.url, visitor.ua, visitor.userId, request.status, request.bytes,
    round(price * 100)::BIGINT)), 8))::BIGINT ELSE 0 END),
  sum(strlen(address.city) + strlen(address.street)), sum(address.house), sum(address.postcode::BIGINT), sum(len(items)),
  sum(list_sum([line.sku[5:]::BIGINT + strlen(line.shelf) + line.quantity * round(line.price * 100)::BIGINT FOR line IN items]))
FROM landed GROUP BY parse_dirpath(filename);
