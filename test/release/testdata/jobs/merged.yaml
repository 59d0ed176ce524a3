source: {brokers: "${BROKERS}", topics: [events]}
time: {field: t}
format: {metadata: [partition, offset]}
sink: {url: merged, format: parquet, publish: sealed}
ledger: sqlite:ledger.db
