source: {brokers: "${BROKERS}", topics: [events]}
time: {field: t}
sink: {url: "iceberg:warehouse", table: shop.events}
ledger: sqlite:ledger.db
