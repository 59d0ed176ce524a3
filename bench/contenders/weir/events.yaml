source:
  brokers: ${BROKERS}
  topics: ["${TOPIC}"]
format:
  value: json
  columns:
    id: long
    createTime: timestamp
    event: string
    country: string
    uuid: string
    url: string
    ua: string
    userId: long
    status: int
    bytes: long
    price: double
    ok: boolean
time:
  field: createTime
  format: millis
sink:
  url: ${SINK}
  format: parquet
  compression: snappy
ledger: sqlite:${PWD}/weir.db
