package job

// keyMeanings are what an editor shows for each key and section.
var keyMeanings = map[string]string{
	"name":    "The name under which the ledger keeps the job's progress. Default: the file's name, less its ending.",
	"program": "For a job that a Go program runs: whether it maps each record to rows, or handles each batch itself.",
	"ledger":  "Where offsets are kept: sqlite:PATH, mysql://... or postgres://... Default: sqlite:weir.db, or a SQL sink's database.",

	"source":                  "What to read.",
	"source.brokers":          "Kafka's brokers, each HOST:PORT. Default: the properties' bootstrap.servers.",
	"source.properties":       "Kafka client properties, for TLS and SASL: a file's path, or NAME: VALUE lines.",
	"source.topics":           "The topics' exact names.",
	"source.pattern":          "In place of topics: an RE2 regular expression, or a list of them, that matches whole names.",
	"source.exclude":          "Regular expressions for topics that the pattern should leave out.",
	"source.start":            "Where the first run starts: earliest, latest, an offset, a time, -2h, or Spark's JSON. Default: earliest.",
	"source.group":            "A Kafka consumer group, through which workers share the partitions.",
	"source.max_rate":         "The most records a second, for each partition.",
	"source.on_data_loss":     "Whether to stop when records were deleted before they landed, or to record the span and go on. Default: fail.",
	"source.kinesis":          "An Amazon Kinesis stream to read, in place of Kafka.",
	"source.kinesis.stream":   "The Kinesis stream's name.",
	"source.kinesis.region":   "The stream's AWS region.",
	"source.kinesis.endpoint": "The URL of a Kinesis server other than AWS's usual one.",

	"format":               "How to read a record.",
	"format.value":         "The format of values. Default: json.",
	"format.key":           "The format of keys. Default: bytes.",
	"format.columns":       "The columns in order, each NAME: TYPE, or with type, from and format under it. Without them, columns are inferred, or JSON lands as it was sent.",
	"format.new_fields":    "What becomes of a field that no column holds. Default: ignore with columns, add without.",
	"format.metadata":      "Facts about each record to add as columns, named with a leading underscore.",
	"format.registry":      "A schema registry's URL, which may hold USER:PASSWORD@.",
	"format.schema":        "The file of the values' Avro or Protobuf schema, in place of a registry.",
	"format.message":       "The values' Protobuf message. Default: the file's only one.",
	"format.key_schema":    "The file of the keys' Avro or Protobuf schema, in place of a registry.",
	"format.key_message":   "The keys' Protobuf message. Default: the file's only one.",
	"format.envelope":      "What records are wrapped in: Kafka Connect's schema and payload, or Debezium's change events. Default: auto.",
	"format.delimiter":     "What separates the fields of csv or tsv: one character, or tab.",
	"format.encoding":      "The character set of text keys and values, such as GBK. Default: UTF-8.",
	"format.on_bad_record": "Whether a record that does not fit is set aside, or stops the job. Default: reject.",
	"format.max_rejects":   "A share such as 20%. The job stops rather than commit 100 or more of a topic's records with that share rejected.",

	"filter":    "An expression. A record for which it is not true is dropped.",
	"derive":    "NAME: EXPRESSION lines, each of which adds a column.",
	"per_topic": "Under a topic's name, a format, time, filter or derive section that replaces the job's.",

	"time":          "How to find a record's event time.",
	"time.field":    "The dotted path of the event time in the record.",
	"time.from":     "Where event times come from. Default: field if one is given, else kafka.",
	"time.format":   "How the time is spelled: auto, seconds, millis, micros, nanos, iso or a Java pattern.",
	"time.zone":     "The zone of buckets, and of times that carry no offset, such as Europe/Berlin or +05:30. Default: UTC.",
	"time.lateness": "How far behind the watermark a record is still on time. Default: 10m.",

	"dedupe":        "Drops records that repeat a key.",
	"dedupe.key":    "The columns, or dotted paths, that duplicates share.",
	"dedupe.within": "How far apart the event times of duplicates can be, such as 24h.",

	"aggregate":          "Turns records into a row for each window and group.",
	"aggregate.window":   "A length of event time such as 1m, or batch, or all.",
	"aggregate.horizon":  "How long after its end a window takes late records. Default: 24h.",
	"aggregate.by":       "The columns, or dotted paths, to group by.",
	"aggregate.measures": "NAME: FUNCTION(COLUMN) lines, such as spent: sum(total).",

	"sink":               "Where rows go.",
	"sink.url":           "A directory, hdfs://..., s3://BUCKET/PREFIX, a database's URL, iceberg:WAREHOUSE, or stdout.",
	"sink.table":         "A SQL or Iceberg table's name. Default: {topic}.",
	"sink.key":           "The columns to upsert a SQL table on. Without them, rows are appended.",
	"sink.format":        "The format of files. table is only for stdout. Default: jsonl.",
	"sink.compression":   "The files' codec. Default: none, or snappy for Parquet.",
	"sink.formulas":      "Whether to escape text in CSV and TSV that a spreadsheet would run. Default: keep.",
	"sink.path":          "A template of directories under the URL. Default: " + defaultPath + ".",
	"sink.file":          "A template of fixed file names. Default: a unique name.",
	"sink.publish":       "Whether files appear at each commit, or as one for each bucket once that is complete. Default: commit.",
	"sink.max_file_size": "About the size of the largest file. Default: 1GB.",
	"sink.on_seal":       "A program and its arguments, as a list, to run for each bucket that is complete.",

	"sink.catalog":         "An Iceberg catalog: a REST catalog's URL, or a database's. Default: the ledger's database.",
	"sink.catalog_name":    "The catalog's name in its database, or the warehouse to ask a REST catalog for.",
	"sink.rest":            "How to log in to an Iceberg REST catalog.",
	"sink.rest.token":      "A bearer token for the catalog.",
	"sink.rest.credential": "CLIENT:SECRET, to get tokens with OAuth 2.",
	"sink.rest.scope":      "The OAuth 2 scope to ask for. Default: catalog.",
	"sink.rest.token_url":  "Where to ask for tokens. Default: the catalog's /v1/oauth/tokens.",

	"sink.s3":            "Settings for S3.",
	"sink.s3.endpoint":   "The URL of an S3 server other than AWS. Default: AWS_ENDPOINT_URL.",
	"sink.s3.region":     "The bucket's region. Default: AWS_REGION, or us-east-1.",
	"sink.s3.addressing": "path for HOST/BUCKET, virtual for BUCKET.HOST. Default: path with an endpoint, else virtual.",
	"sink.s3.encryption": "The kind of server-side encryption. Default: the bucket's.",
	"sink.s3.kms_key":    "A KMS key's id, ARN or alias. It implies sse-kms.",

	"sink.kerberos":           "Who Weir is to HDFS with Kerberos.",
	"sink.kerberos.principal": "NAME or NAME@REALM. Default: the only one in the keytab, or the ticket cache's.",
	"sink.kerberos.keytab":    "The path of the principal's keytab. Default: the ticket cache.",

	"commit":       "When a batch ends: at whichever limit comes first.",
	"commit.every": "A batch ends after this long. Default: 60s.",
	"commit.bytes": "A batch ends at this size of output. Default: 256MB.",
}

// columnMeanings are the same for a column's long form.
var columnMeanings = map[string]string{
	"type":   "A type, such as long, string, timestamp, decimal(9,2) or list<string>.",
	"from":   "The dotted path of the value in the record. Default: the column's name.",
	"format": "How the column's dates and timestamps are spelled. Default: auto.",
}
