// Package ddl spells the tables through which Spark, Hive and Trino read a file sink. It connects to nothing.
package ddl

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// Output is what one topic's files hold.
type Output struct {
	Columns record.Schema // none if each line is best read as text
	Grows   bool          // the columns are inferred, and later files may have more
	Sampled bool          // they come from a sample, and not from the job or its ledger
}

// Table is how one folder is read.
type Table struct {
	Name        string          `json:"name"`
	Topics      []string        `json:"topics"`
	Location    string          `json:"location"`
	Format      job.FileFormat  `json:"format"`
	Compression job.Compression `json:"compression"`
	Columns     []Column        `json:"columns"`
	Partitions  []Column        `json:"partitions"`
	Statements  []string        `json:"statements"` // in order, without semicolons
	Notes       []string        `json:"notes"`

	recursive    bool // its files lie in folders that are not partitions
	headerAgrees bool // a CSV file's header has the table's names
}

// Column has its type as the dialect spells it.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

func (t *Table) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

func (t *Table) delimited() bool { return t.Format == job.CSVFile || t.Format == job.TSVFile }

// Tables returns a table for each folder that holds all of some topics' files, and no others'.
func Tables(d *Dialect, j *job.Job, layout *bucket.Layout, outputs map[string]Output) (tables []Table) {
	byRoot := map[string][]string{}
	for _, topic := range slices.Sorted(maps.Keys(outputs)) {
		root, _ := layout.Folders(topic)
		byRoot[root] = append(byRoot[root], topic)
	}
	names := nameSet{}
	for _, root := range slices.Sorted(maps.Keys(byRoot)) {
		topics, name := byRoot[root], j.Name
		if other, _ := layout.Folders(""); other != root {
			name = topics[0]
		}
		t := Table{
			Name: names.take(plainName(name)), Topics: topics, Location: d.location(j.Sink.URL, root),
			Format: j.Sink.Format, Compression: j.Sink.Compression, headerAgrees: !j.Sink.EscapeFormulas,
		}
		_, folders := layout.Folders(topics[0])
		d.declare(&t, t.unite(outputs), folders)
		t.Statements = d.statements(&t)
		tables = append(tables, t)
	}
	return tables
}

var notInPlainName = regexp.MustCompile(`\W`)

// plainName is one that a metastore takes anywhere.
func plainName(name string) string {
	return strings.ToLower(notInPlainName.ReplaceAllString(name, "_"))
}

// nameSet holds names in lower case, since every dialect ignores case.
type nameSet map[string]bool

// take returns name, with a number if it is taken.
func (s nameSet) take(name string) string {
	free := name
	for n := 2; s[strings.ToLower(free)]; n++ {
		free = fmt.Sprintf("%s_%d", name, n)
	}
	s[strings.ToLower(free)] = true
	return free
}

// Script returns the table's notes and statements, as a SQL shell takes them.
func (t Table) Script() string {
	var script strings.Builder
	about := fmt.Sprintf("%s: %s, compression %s", strings.Join(t.Topics, ", "), t.Format, t.Compression)
	for _, note := range slices.Concat([]string{about}, t.Notes) {
		script.WriteString("-- " + escapeRisky(note, `\u%04X`) + "\n")
	}
	for _, statement := range t.Statements {
		script.WriteString(statement + ";\n")
	}
	return script.String()
}
