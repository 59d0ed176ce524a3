source: {brokers: "${BROKERS}", topics: [events]}
time: {field: t}
format:
  columns: {id: long, buyer: long, city: string}
aggregate:
  window: 1h
  by: [city]
  measures: {events: count(), total: sum(id), buyers: count_distinct(buyer)}
sink: {url: "sqlite:shop.db", table: hours}
