source:
  brokers: ${BROKERS}
  topics: ["${TOPIC}"]
format:
  value: json
  columns:
    id: long
    createTime: timestamp
    event: string
    uuid: string
    price: double
    ok: boolean
    visitor: struct<userId:long,country:string,ua:string>
    request: struct<url:string,status:int,bytes:long>
    address: struct<city:string,street:string,house:int,postcode:string>
    items: list<struct<sku:string,shelf:string,quantity:int,price:double>>
time:
  field: createTime
  format: millis
sink:
  url: ${SINK}
  format: parquet
  compression: snappy
ledger: sqlite:${PWD}/weir.db
