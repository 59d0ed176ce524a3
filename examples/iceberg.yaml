# Clicks in the Iceberg table web.clicks, by day and country. The ledger's database is the catalog,
# so no other service is needed. Run `weir compact` on it every hour or so.
source:
  brokers: ${BROKERS}
  topics: [clicks]
format:
  columns:
    at: timestamp
    country: string
  new_fields: add
time:
  field: at
sink:
  url: iceberg:${LAKE}
  table: web.clicks
  path: "{time:yyyy-MM-dd}/{country}"
ledger: ${LEDGER}
