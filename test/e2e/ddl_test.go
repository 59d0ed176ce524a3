package e2e_test

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
)

type ddlTable struct {
	Name    string
	Columns []struct{ Name, Type string }
}

func (r *rig) ddlTables(args ...string) []ddlTable {
	r.Helper()
	return reportOf[struct{ Tables []ddlTable }](r.weir(0, append([]string{"ddl", "JOB", "--json"}, args...)...)).Tables
}

func TestDDLFindsItsColumns(t *testing.T) {
	r := newRig(t, embedded(t))
	r.createTopic(1)
	r.set("sink.format", "parquet")
	columns := func() string { return fmt.Sprint(r.ddlTables()[0].Columns) }
	r.weir(1, "ddl", "JOB").says("no record shows its columns yet", "Try: list format.columns")
	r.weir(2, "ddl", "JOB", "--dialect", "presto").says("not spark, hive or trino")

	r.kafka.Produce(r.topic, 0, `{"t":1740819600000,"v":1}`)
	equal(r, "a sample's columns", columns(), "[{t BIGINT} {v BIGINT} {_rescued STRING}]")
	r.kafka.Produce(r.topic, 0, `{"t":1740819600000,"v":1.5}`)
	r.run() // which is free to choose other types

	r.kafka.DeleteTopic(r.topic)
	equal(r, "the ledger's columns", columns(), "[{t BIGINT} {v DOUBLE} {_rescued STRING}]")
	r.set("format.columns", "{v: int}", "format.metadata", "[offset]")
	equal(r, "the job's columns", columns(), "[{v INT} {_offset BIGINT}]")
}

func TestDDLLeavesOtherTablesToWeir(t *testing.T) {
	r := newRig(t, embedded(t))
	r.createTopic(1)
	for kind, url := range map[string]string{"SQL": r.ledger, "Iceberg": "iceberg:" + filepath.Join(r.dir, "warehouse")} {
		r.set("sink.url", url)
		r.requireText(r.weir(0, "ddl", "JOB").stdout.String(), "-- Weir makes this job's "+kind+" table itself")
	}
}

func TestCheckEstimatesFiles(t *testing.T) {
	r := newRig(t, embedded(t))
	r.createTopic(1)
	r.set("commit.every", "1m", "time.field", "", "sink.path", `"{time:yyyy-MM-dd-HH}/{k}"`)
	r.requireText(r.weir(0, "check", "JOB").stdout.String(), "About 1,464 files a day, if every commit has rows")

	// A record every two seconds, with three values in turn, for longer than the hour that is measured.
	var records []*kgo.Record
	for i := -2000; i < 0; i++ {
		records = append(records, &kgo.Record{Topic: r.topic, Value: fmt.Appendf(nil, `{"k":%d}`, -i%3), Timestamp: time.Now().Add(time.Duration(i) * 2 * time.Second)})
	}
	r.kafka.Send(records...)
	r.requireText(r.weir(0, "check", "JOB").stdout.String(), "About 4,39", "72 a day", "set sink.publish: sealed", "take {k} out of sink.path")

	r.set("sink.publish", "sealed")
	e := reportOf[struct {
		Estimate struct {
			Files int `json:"files_per_day"`
			Bytes int `json:"average_file_bytes"`
			Fewer []struct{}
		}
	}](r.weir(0, "check", "JOB", "--json")).Estimate
	if e.Files != 72 || e.Bytes < 4000 || e.Bytes > 4800 || len(e.Fewer) > 0 { // 600 lines of 8 bytes, less any time that the test has taken
		t.Errorf("the estimate is %+v", e)
	}
}
