package main

import (
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

// addRuns gives each run half as much wall time as CPU time.
func (rs results) addRuns(k key, peak, bytes int64, cpu ...float64) {
	for _, seconds := range cpu {
		rs.add(run{key: k, CPU: seconds, Wall: seconds / 2, Peak: peak, Bytes: bytes, Files: 6})
	}
}

func TestReport(t *testing.T) {
	rs := results{}
	rs.addRuns(key{"events", "weir", 2e6}, 100e6, 140e6, 7, 2, 3)
	rs.addRuns(key{"events", "weir", 10e6}, 200e6, 714e6, 11)
	rs.add(run{key: key{"events", "weir", 10e6}, CPU: 1, Failure: "wrong output\nat length"})
	rs.addRuns(key{"events", "connect", 2e6}, 1e9, 0, 30, 40)
	rs.addRuns(key{"events", "connect", 10e6}, 1600e6, 700e6, 75)
	rs.addRuns(key{"events", "flink", 2e6}, 0, 0, 1, 5)
	rs.addRuns(key{"events", "flink", 10e6}, 0, 0, 4, 40)
	rs.addRuns(key{"s3", "weir", 1e6}, 0, 0, 2)
	rs.addRuns(key{"s3", "weir", 3e6}, 0, 0, 5)
	rs.add(run{key: key{"s3", "flink", 1e6}, Failure: "exit status 1"})
	got := report{optionsOf(t, "-workloads events,s3 -contenders weir,flink,connect -sizes 1M,3M"), rs}.String()
	for _, want := range []string{
		"| events | weir | 2M to 10M | 1,000,000 (889,000–2,000,000) | 1,000 | 1.00× | 1.0 |",
		"| events | connect | 2M to 10M | 200,000 (178,000–229,000) | 5,000 | 5.00× | 25.0 |",
		"| events | flink | 2M to 10M | n/a |",
		"| s3 | weir | 1M to 3M | 667,000 | 1,500 | 1.50× | 0.5 |",
		"| events | connect | 5.00× | 6.82× | not comparable | 8.00× | 1.02× |",
		"| events | flink | n/a | 2.00× | 2.00× |",
		"| s3 | flink | n/a | n/a | n/a | n/a | n/a |",
		"| events | weir | 10M | **1 of 2 failed** | 1,818,000 | 11.00 | 5.50 | 2.00 | 200 | 714.0 | 6 |",
		"| 3.00 (2.00–7.00) |",
		"| s3 | flink | 1M | **1 of 1 failed** | n/a |",
		"- events, weir, 10M: FAILED: wrong output\n",
	} {
		if !strings.Contains(got, want) {
			t.Errorf("no %q in\n%s", want, got)
		}
	}
}

func TestPercentile(t *testing.T) {
	var delays []time.Duration
	for delay := range time.Duration(200) {
		delays = append(delays, delay+1)
	}
	for share, want := range map[float64]time.Duration{0.5: 100, 0.99: 198, 1: 200} {
		if got := percentile(delays, share); got != want {
			t.Errorf("%v: got %d, want %d", share, got, want)
		}
	}
}

func TestCompare(t *testing.T) {
	totals := []string{"1 1 5", "2 2 7"}
	if err := (finding{Layout: "SNAPPY", Totals: totals}).compare("SNAPPY", totals); err != nil {
		t.Error(err)
	}
	for name, wrong := range map[string]finding{
		"another codec": {Layout: "ZSTD", Totals: totals},
		"another sum":   {Layout: "SNAPPY", Totals: []string{"1 1 5", "2 2 8"}},
		"a lost folder": {Layout: "SNAPPY", Totals: totals[:1]},
		"a folder more": {Layout: "SNAPPY", Totals: []string{"1 1 5", "2 2 7", "2 2 7"}},
	} {
		if wrong.compare("SNAPPY", totals) == nil {
			t.Errorf("%s passed", name)
		}
	}
}

func TestJournalKeepsGoodRuns(t *testing.T) {
	path, k := filepath.Join(t.TempDir(), "runs.jsonl"), key{"events", "weir", 2e6}
	good := run{key: k, CPU: 2.5, Wall: 1.5, Peak: 3, Bytes: 4, Files: 5, Version: "Weir", ReadByAll: true}
	for _, r := range []run{good, {key: k, Failure: "exit status 1"}, good} {
		if err := addToJournal(path, r); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := readJournal(path); err != nil || !reflect.DeepEqual(got, results{k: {good, good}}) {
		t.Errorf("got %v, %v", got, err)
	}
}
