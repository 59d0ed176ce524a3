package ddl

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	"github.com/weir/weir/internal/bucket"
	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

func tablesOf(t *testing.T, dialect string, format job.FileFormat, path string, outputs map[string]Output) []Table {
	t.Helper()
	d, err := ParseDialect(dialect)
	ft.Must(t, err)
	layout, err := bucket.ParseLayout(path, "")
	ft.Must(t, err)
	sink := job.Sink{URL: &url.URL{Scheme: "s3", Host: "lake", Path: "/raw"}, Format: format, Compression: job.Gzip}
	return Tables(d, &job.Job{Name: "My-Job", Sink: sink}, layout, outputs)
}

func only(fields string) map[string]Output {
	return map[string]Output{"orders": {Columns: ft.Fields(fields)}}
}

func TestPathsBecomeTables(t *testing.T) {
	o := Output{Columns: ft.Fields("n:int hour:long")}
	for path, want := range map[string]string{
		"{topic}/dt={time:yyyy-MM-dd}":     "a_b s3a://lake/raw/a-b [{dt STRING}] | a_b_2 s3a://lake/raw/a.b [{dt STRING}]",
		"v1/topic={topic}/x":               "a_b s3a://lake/raw/v1/topic=a-b/x [] | a_b_2 s3a://lake/raw/v1/topic=a.b/x []",
		"all/n={n}/topic={topic}/v=1":      "my_job s3a://lake/raw/all [{n INT} {topic STRING} {v STRING}]",
		"{time:'y='yyyy/'m='MM}/k=x{n}":    "my_job s3a://lake/raw [{y STRING} {m STRING} {k STRING}]",
		"":                                 "my_job s3a://lake/raw []",
		"{time:yyyy}/{topic}":              "my_job s3a://lake/raw [] recursive",
		"n={n}/{time:yyyy}":                "my_job s3a://lake/raw [] recursive",
		"n={n}/{topic}=1":                  "my_job s3a://lake/raw [] recursive",
		"n={n},y={time:yyyy}":              "my_job s3a://lake/raw [] recursive",
		"k={n}/K={time:yyyy}":              "my_job s3a://lake/raw [] recursive",
		"d={time:yyyyMMdd}/hour={time:HH}": "my_job s3a://lake/raw [] recursive", // it would hide a column
	} {
		var got []string
		for _, table := range tablesOf(t, "spark", job.Parquet, path, map[string]Output{"a.b": o, "a-b": o}) {
			got = append(got, fmt.Sprint(table.Name, " ", table.Location, " ", table.Partitions, map[bool]string{true: " recursive"}[table.recursive]))
		}
		if strings.Join(got, " | ") != want {
			t.Errorf("%q gives %s, want %s", path, got, want)
		}
	}
}

func TestTopicsThatShareAFolderShareColumns(t *testing.T) {
	outputs := map[string]Output{"a": {Columns: ft.Fields("v:int s:struct<a:int>")}, "b": {Columns: ft.Fields("s:struct<b:date> v:string")}}
	for format, want := range map[job.FileFormat][2]string{
		job.Parquet:   {"[{s STRUCT<`a`: INT, `b`: DATE>}]", `"v" is left out`},
		job.JSONLines: {"[{v STRING} {s STRUCT<`a`: INT, `b`: DATE>}]", "share a folder"},
		job.CSVFile:   {"[{v STRING} {s STRING}]", "read by position"},
	} {
		table := tablesOf(t, "spark", format, "", outputs)[0]
		if fmt.Sprint(table.Columns) != want[0] || !strings.Contains(table.Script(), want[1]) {
			t.Errorf("%s:\n%s", format, table.Script())
		}
	}
}

func TestTrino(t *testing.T) {
	got := tablesOf(t, "trino", job.Parquet, "it's/{topic}/N={n}", only("n:int `a\"b`:float m:map<list<struct<t:timestamp,r:bytes>>>"))[0].Statements
	want := `CREATE TABLE "orders" (
  "a""b" REAL,
  "m" MAP(VARCHAR, ARRAY(ROW("t" TIMESTAMP, "r" VARBINARY))),
  "n" INTEGER
)
WITH (
  format = 'PARQUET',
  external_location = 's3://lake/raw/it''s/orders',
  partitioned_by = ARRAY['n']
);CALL system.sync_partition_metadata(current_schema, 'orders', 'ADD', false)`
	if strings.Join(got, ";") != want {
		t.Errorf("got %s", got)
	}
	tsv := tablesOf(t, "trino", job.TSVFile, "", only("n:int"))[0].Statements[0]
	if !strings.Contains(tsv, `"n" VARCHAR`) || !strings.Contains(tsv, `csv_separator = U&'\0009'`) {
		t.Errorf("got %s", tsv)
	}
}

// FuzzNamesStayText holds a script to what the simplest shell does with it.
func FuzzNamesStayText(f *testing.F) {
	for _, name := range []string{"a`;DROP TABLE x;--", "${env:SECRET}", "a\nDROP TABLE x", `'"\`, "\r"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		inner := record.Field{Name: name, Type: record.Type{Kind: record.Int}}
		outputs := map[string]Output{"orders": {Columns: record.Schema{inner, {Name: name + "2", Type: record.Type{Kind: record.Struct, Fields: []record.Field{inner}}}}}}
		for _, dialect := range []string{"spark", "hive", "trino"} {
			for _, format := range []job.FileFormat{job.Parquet, job.CSVFile} {
				table := tablesOf(t, dialect, format, "a;b/y={time:yyyy}", outputs)[0]
				script := table.Script()
				if strings.Count(script, ";") != len(table.Statements) || strings.Contains(script, "${") || strings.Contains(script, "\nDROP") || strings.Contains(script, "\r") {
					t.Errorf("%s:\n%s", dialect, script)
				}
			}
		}
	})
}
