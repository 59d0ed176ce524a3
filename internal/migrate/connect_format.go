package migrate

import (
	"cmp"
	"strings"
)

var converters = map[string]string{
	"JsonConverter": "json", "JsonSchemaConverter": "json", "AvroConverter": "avro", "ProtobufConverter": "protobuf",
	"StringConverter": "string", "ByteArrayConverter": "bytes",
}

// setFormats says how records are read and written.
func (c connect) setFormats() error {
	value, err := c.setConverter()
	if err != nil {
		return err
	}
	old, sink := c.config.get("format.class"), c.job.in("sink")
	c.config.get("storage.class").takeIf("io.confluent.connect.s3.storage.S3Storage", "io.confluent.connect.hdfs.storage.HdfsStorage", "io.confluent.connect.hdfs3.storage.HdfsStorage")
	opaque := value == "string" || value == "bytes"
	format := "parquet"
	switch name := class(old.take()); {
	case name == "ParquetFormat":
	case name == "":
		c.note("With no format.class the connector wrote Avro files, which Weir does not. The job writes Parquet, so give it a folder and a table of its own.")
	case name == "ByteArrayFormat", name == "StringFormat" && opaque:
		format = "text"
	case name == "JsonFormat" && opaque:
		format = "text"
		old.leave("Each value lands as a line as it was sent, and not wrapped in a JSON string.")
	case name == "JsonFormat":
		format = "jsonl"
	case name == "StringFormat":
		format = "jsonl"
		old.leave("Records land as JSON Lines, and not as Java prints them.")
	default:
		old.leave("Weir does not write this format. The job writes Parquet, so give it a folder and a table of its own.")
	}
	sink.set("format", format)
	codec := c.config.get("parquet.codec")
	if format != "parquet" {
		codec = c.config.get("s3.compression.type")
	}
	if codec.takeIf("none", "uncompressed", "gzip", "snappy", "zstd") {
		sink.set("compression", strings.Replace(strings.ToLower(codec.value), "uncompressed", "none", 1))
	} else {
		codec.leave("Weir does not write this codec.")
	}
	return nil
}

// setConverter returns the job's format.value.
func (c connect) setConverter() (string, error) {
	owner := c.config // a connector that names a converter takes none of the worker's options for it
	if owner.get("value.converter") == nil {
		owner = c.worker
	}
	for _, s := range append(c.worker.all(), c.config.all()...) {
		if s.parent != owner && strings.HasPrefix(s.key, "value.converter") {
			s.leave("Options count only beside the value.converter that is in force.")
		}
	}
	converter, format := owner.get("value.converter"), c.job.in("format")
	name := class(converter.take())
	value, known := converters[name]
	switch {
	case converter == nil:
		c.note("No value.converter is given, so the job reads plain JSON. If the worker set another, migrate again with its properties as a second file.")
		return "json", nil
	case !known:
		return "", refuse(converter, "is not one for JSON, JSON Schema, Avro, Protobuf, strings or bytes").Try("draft a job with weir init")
	}
	format.set("value", value)
	option := func(name string) *setting { return owner.get("value.converter." + name) }
	switch {
	case name == "JsonConverter" && option("schemas.enable").takeIf("false"):
		format.set("envelope", "none")
	case name == "JsonConverter":
		option("schemas.enable").takeIf("true") // the default
		format.set("envelope", "connect")
	case value == "string" || value == "bytes":
	case option("schema.registry.url").peek() == "":
		return "", refuse(converter, "has no schema.registry.url beside it").Try("add value.converter.schema.registry.url")
	default:
		option("basic.auth.credentials.source").takeIf("USER_INFO", "URL")
		c.setRegistry(option("schema.registry.url"), cmp.Or(option("basic.auth.user.info"), option("schema.registry.basic.auth.user.info")))
	}
	return value, nil
}
