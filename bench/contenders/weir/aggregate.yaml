source:
  brokers: ${BROKERS}
  topics: ["${TOPIC}"]
format:
  value: json
  columns:
    event: string
    country: string
    bytes: long
    price: double
time:
  field: createTime
  format: millis
  lateness: 5s
aggregate:
  window: 1m
  by: [country, event]
  measures: {events: count(), total_bytes: sum(bytes), top_price: max(price)}
sink:
  url: ${SINK}
  path: ""
  format: parquet
  compression: snappy
ledger: sqlite:${PWD}/weir.db
