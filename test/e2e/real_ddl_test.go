//go:build services

package e2e_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/test/realsvc"
)

// sparkRead is a script that makes a table, and the rows that Spark should find there.
type sparkRead struct {
	Script string `json:"script"`
	Table  string `json:"table"`
	name   string
	want   []string
}

// ddlCase is a job, and its rows as Spark's to_json spells them, which leaves nulls out.
type ddlCase struct {
	name     string
	settings []string
	sent     []string
	twice    bool     // they are sent to a second topic too
	spark    []string // sorted
	hive     []string // by default, the same
}

const (
	typedColumns = `{t: timestamp, b: boolean, i: int, f: float, d: "decimal(9,2)", day: date, raw: bytes, doc: json, ` +
		`Tags: "list<string>", m: "map<long>", st: "struct<a:double,Inner:list<struct<c:int>>>"}`
	typedRecord = `{"t":1740819600123,"b":true,"i":7,"f":1.5,"d":12.3,"day":"2024-10-04","raw":"/wA=","doc":{"k":[1]},` +
		`"Tags":["x",null],"m":{"k":9007199254740993},"st":{"a":0.1,"Inner":[{"c":1}]}}`
	typedScalars = `"b":true,"i":7,"f":1.5,"d":12.30,"day":"2024-10-04","raw":"/wA=",`
	typedDoc     = `"doc":"{\"k\":[1]}",`
	typedRest    = `"Tags":["x",null],"m":{"k":9007199254740993},"st":{"a":0.1,"Inner":[{"c":1}]},"dt":"2025-03-01","hour":"09"}`
	typedRow     = `{"t":"2025-03-01T09:00:00.123Z",` + typedScalars + typedDoc + typedRest
)

var hiveRest = strings.ToLower(typedRest)

var ddlCases = []ddlCase{
	{
		name: "parquet", settings: []string{"sink.format", "parquet", "format.columns", typedColumns}, sent: []string{typedRecord},
		spark: []string{typedRow}, hive: []string{`{"t":1740819600123000,` + typedScalars + typedDoc + hiveRest},
	},
	{
		name: "jsonl", settings: []string{"sink.compression", "gzip", "format.columns", typedColumns}, sent: []string{typedRecord},
		spark: []string{typedRow}, hive: []string{`{"t":"2025-03-01T09:00:00.123Z",` + typedScalars + hiveRest},
	},
	{
		name: "as sent, with awkward names", settings: []string{"sink.path", `"{topic}/Country={Country}/n={n}"`},
		sent: []string{
			`{"t":1740819600000,"Country":"a/b=c","n":1,"select":1,"it's a ` + "`" + `":2,"a.b":3,"x;drop table y;":4,"${env:HOME}":5,"s":{"a b":6,"c":7}}`,
			`{"t":1740819600001,"n":2}`,
		},
		spark: []string{`{"t":1740819600000,"select":1,"it's a ` + "`" + `":2,"a.b":3,"s":{"a b":6,"c":7},"Country":"a/b=c","n":1}`, `{"t":1740819600001,"n":2}`},
		hive: []string{
			`{"t":1740819600000,"select":1,"it's a ` + "`" + `":2,"s":{"c":7},"country":"a/b=c","n":1}`,
			`{"t":1740819600001,"country":"__HIVE_DEFAULT_PARTITION__","n":2}`,
		},
	},
	{
		name:     "inferred, under plain folders beside rejects",
		settings: []string{"sink.format", "parquet", "sink.path", `"{time:yyyy/MM/dd}"`},
		sent:     []string{`{"t":1740819600000,"a":1}`, `not JSON`, `{"t":1740919600000,"b":"x"}`},
		spark:    []string{`{"t":1740819600000,"a":1}`, `{"t":1740919600000,"b":"x"}`},
	},
	{
		name:     "tsv, with a column in the path",
		settings: []string{"sink.format", "tsv", "sink.path", `"n={n}"`, "format.columns", `{s: string, n: int, l: "list<int>", e: string}`},
		sent:     []string{`{"t":1740819600000,"s":"say \"hi\",\tC:\\x\\","n":4,"l":[1,2],"e":""}`},
		spark:    []string{`{"s":"say \"hi\",\tC:\\x\\","n_2":4,"l":"[1,2]","e":"","n":4}`},
		hive: []string{ // Spark ignores skip.header.line.count, which Hive obeys
			`{"s":"s","n_2":"n","l":"l","e":"e","n":4}`, `{"s":"say \"hi\",\tC:\\x\\","n_2":"4","l":"[1,2]","e":"","n":4}`,
		},
	},
	{
		name:     "text of two topics in a flat root",
		settings: []string{"format.value", "string", "time.field", "", "sink.format", "text", "sink.path", `""`, "sink.file", `"{topic}.log"`, "name", "Both-Topics"},
		sent:     []string{`\N`, "a\x01b"}, twice: true,
		spark: []string{`{"value":"\\N"}`, `{"value":"\\N"}`, `{"value":"a\u0001b"}`, `{"value":"a\u0001b"}`},
	},
	{
		name: "an aggregate",
		settings: []string{
			"sink.format", "parquet", "sink.path", `"{topic}/k={k}"`, "aggregate.window", "batch", "aggregate.by", "[k]", "aggregate.measures", `{n: count(), total: sum(v)}`,
		},
		sent:  []string{`{"t":1740819600000,"k":"a","v":1.5}`, `{"t":1740819600000,"k":"a","v":2}`},
		spark: []string{`{"n":2,"total":3.5,"k":"a"}`},
	},
}

// The reads share one Spark, which is slow to start.
func TestRealSparkReadsLandedRows(t *testing.T) {
	t.Parallel()
	all := append(readsOfDDL(t), oldAndNewFilesReadTogether(t))
	for i, got := range runInSpark(t, all) {
		if read := all[i]; !slices.Equal(got, read.want) {
			t.Errorf("%s:\n%sreads\n%s\nwant\n%s", read.name, read.Script, strings.Join(got, "\n"), strings.Join(read.want, "\n"))
		}
	}
}

func readsOfDDL(t *testing.T) (all []sparkRead) {
	for _, c := range ddlCases {
		s := embedded(t)
		s.sink = `"` + filepath.Join(s.sink, "it's a;lake") + `"`
		r := newRig(t, s)
		r.createTopic(1)
		r.kafka.Produce(r.topic, 0, c.sent...)
		if first := r.topic; c.twice {
			r.createTopic(1)
			r.kafka.Produce(r.topic, 0, c.sent...)
			r.set("source.topics", "["+first+", "+r.topic+"]")
		}
		r.set(append(c.settings, "commit.every", "1m")...)
		r.run()
		for _, dialect := range []string{"spark", "hive"} {
			tables := r.ddlTables("--dialect", dialect)
			equal(r, "tables", len(tables), 1)
			read := sparkRead{r.weir(0, "ddl", "JOB", "--dialect", dialect).stdout.String(), tables[0].Name, c.name, c.spark}
			if dialect == "hive" && c.hive != nil {
				read.want = c.hive
			}
			all = append(all, read)
		}
	}
	return all
}

func runInSpark(t *testing.T, requests []sparkRead) (rows [][]string) {
	r := &rig{T: t, dir: t.TempDir()}
	script, err := filepath.Abs("testdata/run_ddl.py")
	r.must(err)
	input, err := json.Marshal(requests)
	r.must(err)
	python := exec.CommandContext(t.Context(), realsvc.Python(t), script, realsvc.HiveJars(t), "rows.json")
	python.Dir, python.Stdin, python.Env = r.dir, bytes.NewReader(input), append(os.Environ(), "TZ=UTC")
	if output, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	answer, err := os.ReadFile(filepath.Join(r.dir, "rows.json"))
	r.must(err)
	r.must(json.Unmarshal(answer, &rows))
	equal(r, "answers", len(rows), len(requests))
	return rows
}
