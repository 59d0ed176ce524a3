package main

import (
	"crypto/md5"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/bench/must"
	"github.com/weir/weir/internal/workload"
)

// expectation says how to read a workload's output, and what must be found.
type expectation struct {
	reader, query string // of read.py, and in expect/
	layout        string // Parquet's codec, and the columns' types
	totals        func(workload.Stream) []string
}

var (
	flatParquet = expectation{"parquet", "events.sql",
		"SNAPPY BIGINT TIMESTAMP VARCHAR VARCHAR VARCHAR VARCHAR VARCHAR BIGINT INTEGER BIGINT DOUBLE BOOLEAN", eventTotals}
	flatLines     = expectation{"jsonl", "events.sql", "", eventTotals}
	nestedParquet = expectation{"parquet", "nested.sql",
		"SNAPPY BIGINT TIMESTAMP VARCHAR VARCHAR DOUBLE BOOLEAN struct struct struct list", orderTotals}
	windowsParquet = expectation{"parquet", "windows.sql", "SNAPPY TIMESTAMP VARCHAR VARCHAR BIGINT BIGINT DOUBLE", windowTotals}

	// otherReaders must find in Weir's headline output what DuckDB does.
	otherReaders = []expectation{{"pyarrow", "events.sql", "", eventTotals}, {"spark", "events.spark.sql", "", eventTotals}}
)

const (
	hourMillis   = int64(time.Hour / time.Millisecond)
	windowMillis = int64(time.Minute / time.Millisecond)
	// With the squares of the ids modulo this, a repeated record cannot make up for a lost one.
	prime = 1_000_000_007
)

func eventTotals(s workload.Stream) []string {
	return hourlySums(s, appendEventTerms)
}

func orderTotals(s workload.Stream) []string {
	return hourlySums(s, func(terms []int64, e workload.Event) []int64 {
		o := s.Order(e.ID)
		var goods int64
		for _, line := range o.Lines() {
			goods += line.SKU + int64(len(line.Shelf)) + line.Quantity*line.Cents
		}
		return append(appendEventTerms(terms, e), int64(len(o.City)+len(o.Street)), o.House, o.Postcode, int64(len(o.Lines())), goods)
	})
}

// appendEventTerms draws on every field, in the order of the queries' sums.
func appendEventTerms(terms []int64, e workload.Event) []int64 {
	return append(terms, 1, e.ID, e.ID*e.ID%prime, e.CreateTime%hourMillis, int64(len(e.Kind)+len(e.Agent)), int64(e.Country[0]),
		int64(binary.BigEndian.Uint32(e.UUID[:])), e.Item, oneIf(e.Searched), e.UserID, e.Status, e.Bytes, e.Cents, oneIf(e.Status < 400), rowDigest(e))
}

// rowDigest is 0 for most events, and for the others shows a wrong byte or another row's value, which sums alone may not.
func rowDigest(e workload.Event) int64 {
	if e.ID%61 != 0 {
		return 0
	}
	var spelled struct{ UUID, URL string }
	must.Do(json.Unmarshal(e.Append(nil), &spelled))
	sum := md5.Sum(fmt.Appendf(nil, "%d|%s|%s|%s|%s|%s|%d|%d|%d|%d", e.ID, e.Kind, e.Country, spelled.UUID, spelled.URL, e.Agent, e.UserID, e.Status, e.Bytes, e.Cents))
	return int64(binary.BigEndian.Uint32(sum[:]))
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

// hourlySums returns a sorted line for each folder: its first hour, its last, and the sums of its events' terms.
func hourlySums(s workload.Stream, appendTerms func([]int64, workload.Event) []int64) (lines []string) {
	hours := map[int64][]int64{}
	var terms []int64
	for id := range s.Count {
		e := s.Event(id)
		terms = appendTerms(terms[:0], e)
		hour := e.CreateTime / hourMillis
		sums := hours[hour]
		if sums == nil {
			sums = make([]int64, len(terms))
			hours[hour] = sums
		}
		for i, term := range terms {
			sums[i] += term
		}
	}
	for hour, sums := range hours {
		lines = append(lines, fmt.Sprintf("%d %d %s", hour, hour, strings.Trim(fmt.Sprint(sums), "[]")))
	}
	slices.Sort(lines)
	return lines
}

// windowTotals returns a sorted line for each window but the last, which no later record closes.
func windowTotals(s workload.Stream) (lines []string) {
	type group struct{ country, kind string }
	type measures struct{ events, bytes, topCents int64 }
	windows := map[int64]map[group]measures{}
	for id := range s.Count {
		e := s.Event(id)
		window, g := e.CreateTime/windowMillis, group{e.Country, e.Kind}
		if windows[window] == nil {
			windows[window] = map[group]measures{}
		}
		m := windows[window][g]
		windows[window][g] = measures{m.events + 1, m.bytes + e.Bytes, max(m.topCents, e.Cents)}
	}
	delete(windows, s.Start.Add(s.Span).UnixMilli()/windowMillis-1)
	for window, groups := range windows {
		var events, weighted, bytes, topCents int64
		for g, m := range groups {
			events, bytes, topCents = events+m.events, bytes+m.bytes, topCents+m.topCents
			weighted += m.events * int64(g.country[0]) * int64(len(g.kind))
		}
		lines = append(lines, fmt.Sprint(window, len(groups), events, weighted, bytes, topCents))
	}
	slices.Sort(lines)
	return lines
}
