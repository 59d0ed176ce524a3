package job

import (
	"fmt"
	"strings"
	"testing"
)

func onIceberg(keys ...string) string {
	return strings.Join(append([]string{sinkAt("iceberg:/lake")}, keys...), "\n  ")
}

func TestIcebergURLsAsUsersTypeThem(t *testing.T) {
	for text, want := range map[string]string{
		"iceberg:/lake/": "iceberg:file:///lake", "Iceberg:///lake": "iceberg:file:///lake", `"iceberg: file:///lake"`: "iceberg:file:///lake",
		"iceberg:hdfs://nn:8020/lake": "iceberg:hdfs://nn:8020/lake", "iceberg:s3a://lake/a": "iceberg:s3://lake/a",
	} {
		expect(t, mustRead(t, sinkAt(text)).Fingerprint()["sink.url"], want)
	}
}

func TestIcebergTablesAndPartitions(t *testing.T) {
	for keys, want := range map[string]string{
		"":                     "weir.{topic} [{ hour}]",
		"table: orders":        "weir.orders [{ hour}]",
		"table: a.b.x_{topic}": "a.b.x_{topic} [{ hour}]",
		`path: ""`:             "weir.{topic} []",
		`path: "{topic}/y={time:yyyy}/{ city }/{time:MM}/{city}"`: "weir.{topic} [{ month} {city identity}]",
		`path: "{Time: yyyy-MM-dd}"`:                              "weir.{topic} [{ day}]",
		`path: "{a.b}/{time:yyyy}"`:                               "weir.{topic} [{a.b identity} { year}]",
	} {
		s := mustRead(t, onIceberg(keys)).Sink
		expect(t, fmt.Sprint(s.Table, " ", s.Partitions), want)
	}
}

func TestIcebergTimeColumn(t *testing.T) {
	for sections, want := range map[string]string{
		"":                                "_event_time",
		"format: {metadata: [timestamp]}": "_timestamp",
		"time: {field: a.b}\nformat: {columns: {at: {type: timestamp, from: a.b}}}": "at",
		"time: {field: at}\nformat: {columns: {at: long}}":                          "_event_time",
		"aggregate: {window: 1h, measures: {n: count()}}":                           "window_start",
	} {
		expect(t, mustRead(t, onIceberg()+"\n"+sections).TimeColumn("t"), want)
	}
}

func TestBadIcebergSettingsAreNamedWithoutTheirSecrets(t *testing.T) {
	const rest = "catalog: http://host"
	for text, want := range map[string]string{
		sinkAt(`"iceberg:"`):                                                          "needs the warehouse's place",
		sinkAt("iceberg://bucket/lake"):                                               "two slashes",
		sinkAt("iceberg:https://a:hunter2@host"):                                      "goes in sink.catalog",
		sinkAt("iceberg:postgres://a:hunter2@host/d"):                                 "goes in sink.catalog",
		sinkAt("out") + "\n  " + rest:                                                 "no use when rows go to files",
		onIceberg("format: csv"):                                                      "are Parquet",
		onIceberg("key: id"):                                                          "no use when rows go to an Iceberg table",
		onIceberg("publish: sealed"):                                                  "no use when rows go to an Iceberg table",
		onIceberg("table: _weir.x"):                                                   "must start with a letter",
		onIceberg("table: a/../b"):                                                    "must start with a letter",
		onIceberg(`path: "{time:yyyyMMddHHmm}"`):                                      "shorter than an hour",
		onIceberg("table: x", `path: "{topic}"`):                                      "{_topic}",
		onIceberg("catalog: thrift://hive:9083"):                                      "neither a REST catalog nor a database",
		onIceberg("catalog: https://a:hunter2@host"):                                  "sink.rest.credential",
		onIceberg("catalog: http://h?token=hunter2"):                                  "sink.rest.token",
		onIceberg("rest: {token: hunter2}"):                                           "unless sink.catalog is a REST catalog",
		onIceberg(rest, "rest: {token: hunter2, credential: hunter2}"):                "both",
		onIceberg(rest, `rest: {token: "hunter2\nx"}`):                                "more than one line",
		onIceberg() + "\naggregate: {window: all, measures: {n: count()}}":            "never complete",
		onIceberg("table: x") + "\nper_topic: {t: {format: {metadata: [timestamp]}}}": "different columns",
	} {
		_, err := read(text)
		if got := message(t, err); !strings.Contains(got, want) || strings.Contains(got, "hunter2") {
			t.Errorf("%s\ngot %q, want %q and no secret", text, got, want)
		}
	}
}
