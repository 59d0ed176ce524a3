source:
  brokers: ${BROKERS}
  topics: ["${TOPIC}"]
format:
  value: avro
  schema: events.avsc
time:
  field: createTime
sink:
  url: ${SINK}
  format: parquet
  compression: snappy
ledger: sqlite:${PWD}/weir.db
