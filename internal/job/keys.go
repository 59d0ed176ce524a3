package job

import (
	"maps"
	"net/url"
)

// jobKeys lists every key of a job file. Relative paths start at dir.
func jobKeys(j *Job, dir string) table {
	ledgerURL := func(v value) (*url.URL, error) { return parseDatabaseURL(v, dir) }
	properties := func(v value) (Properties, error) { return parseProperties(v, dir) }
	command := func(v value) (Command, error) { return parseCommand(v, dir) }
	keys := table{
		"name":                into(&j.Name, text(parseName, nameFix)),
		"source.brokers":      later,
		"source.properties":   into(&j.Source.Properties, properties),
		"source.topics":       into(&j.Source.Topics, setOf(text(CleanTopic, topicFix))),
		"source.pattern":      into(&j.Source.Pattern, parsePatterns),
		"source.exclude":      into(&j.Source.Exclude, parsePatterns),
		"source.start":        later,
		"source.group":        into(&j.Source.Group, text(parseName, "give the group a short name on one line")),
		"source.max_rate":     into(&j.Source.MaxRate, text(parseRate, "write a number such as 100, or remove the key")),
		"source.on_data_loss": into(&j.Source.SkipDataLoss, either("fail", "skip")),
		"program":             into(&j.Program, oneOf(MapProgram, BatchProgram)),
		"per_topic":           later,
		"sink.url":            func(v value) error { return j.Sink.readURL(v, dir) },
		"sink.format":         into(&j.Sink.Format, oneOf(JSONLines, Parquet, Text, CSVFile, TSVFile, Grid)),
		"sink.compression":    into(&j.Sink.Compression, oneOf(Uncompressed, Snappy, Gzip, Zstd)),
		"sink.formulas":       into(&j.Sink.EscapeFormulas, either("keep", "escape")),
		"sink.path":           into(&j.Sink.Path, text(cleanPath, templateFix)),
		"sink.file":           into(&j.Sink.File, text(cleanFile, templateFix)),
		"sink.publish":        into(&j.Sink.Sealed, either("commit", "sealed")),
		"sink.max_file_size":  into(&j.Sink.MaxFileSize, text(ParseSize, sizeFix)),
		"sink.on_seal":        into(&j.Sink.OnSeal, command),
		"sink.table":          into(&j.Sink.Table, text(parseTable, tableFix)),
		"sink.key":            into(&j.Sink.Key, parseNames),
		"dedupe.key":          into(&j.Dedupe.Key, parseNames),
		"dedupe.within":       into(&j.Dedupe.Within, text(parseSpan, durationFix)),
		"aggregate.window":    j.Aggregate.readWindow,
		"aggregate.horizon":   into(&j.Aggregate.Horizon, text(ParseDuration, durationFix)),
		"aggregate.by":        into(&j.Aggregate.By, parseNames),
		"aggregate.measures":  into(&j.Aggregate.Measures, parseMeasures),
		"commit.every":        into(&j.Commit.Every, text(parseInterval, durationFix)),
		"commit.bytes":        into(&j.Commit.Bytes, text(ParseSize, sizeFix)),
		"ledger":              into(&j.Ledger, ledgerURL),
	}
	maps.Copy(keys, icebergKeys(&j.Sink.Catalog, dir))
	maps.Copy(keys, kinesisKeys(&j.Source.Kinesis))
	maps.Copy(keys, s3Keys(&j.Sink.S3))
	maps.Copy(keys, kerberosKeys(&j.Sink.Kerberos, dir))
	maps.Copy(keys, topicKeys(&j.Default, dir))
	return keys
}

// topicKeys lists the keys that per_topic can replace.
func topicKeys(t *Topic, dir string) table {
	encoding := oneOf(Encodings...)
	file := func(v value) (string, error) { return parseFile(v, dir) }
	metadata := oneOf(MetaTopic, MetaPartition, MetaOffset, MetaTimestamp, MetaKey, MetaHeaders)
	return table{
		"format.value":         into(&t.Format.Value, encoding),
		"format.key":           into(&t.Format.Key, encoding),
		"format.columns":       into(&t.Format.Columns, parseColumns),
		"format.metadata":      into(&t.Format.Metadata, setOf(metadata)),
		"format.on_bad_record": into(&t.Format.FailOnBadRecord, either("reject", "fail")),
		"format.max_rejects":   into(&t.Format.MaxRejects, text(parseShare, shareFix)),
		"format.new_fields":    into(&t.Format.NewFields, oneOf(IgnoreNew, AddNew, RejectNew)),
		"format.envelope":      into(&t.Format.Envelope, oneOf(AutoEnvelope, ConnectEnvelope, DebeziumEnvelope, NoEnvelope)),
		"format.registry":      into(&t.Format.Registry, parseRegistry),
		"format.schema":        into(&t.Format.Schema, file),
		"format.message":       into(&t.Format.Message, text(parseMessage, messageFix)),
		"format.key_schema":    into(&t.Format.KeySchema, file),
		"format.key_message":   into(&t.Format.KeyMessage, text(parseMessage, messageFix)),
		"format.delimiter":     into(&t.Format.Delimiter, text(ParseDelimiter, delimiterFix)),
		"format.encoding":      into(&t.Format.Charset, text(ParseCharset, charsetFix)),
		"filter":               into(&t.Filter, parseFilter),
		"derive":               into(&t.Derive, parseDerive),
		"time.field":           into(&t.Time.Field, text(SplitPath, pathFix)),
		"time.from":            into(&t.Time.From, oneOf(FieldClock, KafkaClock, WallClock)),
		"time.format":          into(&t.Time.Format, text(parseTimeFormat, timeFormatFix)),
		"time.lateness":        into(&t.Time.Lateness, text(ParseDuration, durationFix)),
		"time.zone":            into(&t.Time.Zone, text(parseZone, zoneFix)),
	}
}

// columnKeys lists the keys of a column's long form.
func columnKeys(c *Column) table {
	return table{
		"type":   into(&c.Type, parseType),
		"from":   into(&c.From, text(SplitPath, pathFix)),
		"format": into(&c.TimeFormat, text(parseTimeFormat, timeFormatFix)),
	}
}
