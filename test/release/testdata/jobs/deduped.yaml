source: {brokers: "${BROKERS}", topics: [events]}
time: {field: t}
format:
  columns: {basket: long, city: string}
dedupe: {key: [basket], within: 24h}
sink: {url: "sqlite:shop.db", table: baskets}
