source: {brokers: "${BROKERS}", topics: [events]}
time: {field: t}
sink: {url: lines}
ledger: sqlite:ledger.db
