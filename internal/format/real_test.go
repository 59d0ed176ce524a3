//go:build services

package format_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/format"
	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/format/lines"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/test/effort"
)

const (
	// textual are the scalars that JSON spells without base64 or embedding.
	textual = "b:boolean i:int l:long f:float d:double s:string day:date t:timestamp " +
		"d1:decimal(1,0) d9:decimal(9,2) d18:decimal(18,18) d19:decimal(19,4) d38:decimal(38,10)"
	nested = "ll:list<list<long>> m:map<string> st:struct<a:int,b:struct<c:double,e:list<date>>> " +
		"ls:list<struct<a:decimal(9,2),b:timestamp>> one:list<struct<a:boolean>> mm:map<map<list<float>>>"
)

var everyReader = []reader{duckDB, pyArrow, spark, hive}

func TestRealReaders(t *testing.T) {
	r := &readings{t: t, dir: t.TempDir()}
	everyType := ft.Fields(textual + " " + nested + " raw:bytes doc:json")
	for seed, c := range append([]job.Compression{job.Snappy}, lineCompressions...) {
		r.parquet("every-type-"+string(c), c, ft.Rows(uint64(seed), everyType, 2000), everyReader...)
	}
	r.parquet("no-rows", job.Snappy, ft.NewRows(everyType, 0), everyReader...)
	r.parquet("awkward", job.Snappy, awkward(), everyReader...)
	r.parquet("huge-value", job.Snappy, hugeValue(), everyReader...)
	r.parquet("events", job.Snappy, ft.Events(0, 10_000), everyReader...)

	r.json("awkward", job.Uncompressed, awkward(), duckDB, spark)
	r.json("textual", job.Uncompressed, ft.Rows(1, ft.Fields(textual+" "+nested), 1000), duckDB, spark)
	r.json("bytes", job.Uncompressed, ft.Rows(1, ft.Fields("raw:bytes"), 100), spark)
	events := ft.Events(0, effort.Pick(2500, 10_000)) // either half fills a block of lines
	for _, c := range lineCompressions {
		r.json("events-"+string(c), c, events, duckDB, pyArrow, spark)
		r.text("events-"+string(c), c, events, duckDB, pyArrow, spark)
		r.delimited("events-"+string(c), lines.CSV{}.NewWriter(c), events, duckDB, pyArrow, spark)
	}
	flat := ft.Rows(1, ft.Fields(textual+" s2:string s3:string doc:json"), 1000)
	r.delimited("flat-commas", lines.CSV{}.NewWriter(job.Uncompressed), flat, duckDB, pyArrow)
	r.delimited("flat-tabs", lines.CSV{Tabs: true}.NewWriter(job.Gzip), flat, duckDB, pyArrow)
	for _, c := range flat.Columns {
		if c.Type.Kind == record.String {
			c.Data = bytes.ReplaceAll(c.Data, []byte{0}, []byte{1}) // Spark's CSV parser drops some zero bytes
		}
	}
	r.delimited("no-zeros-commas", lines.CSV{}.NewWriter(job.Uncompressed), flat, spark)
	r.delimited("no-zeros-tabs", lines.CSV{Tabs: true}.NewWriter(job.Gzip), flat, spark)
	r.delimited("nested", lines.CSV{}.NewWriter(job.Uncompressed), ft.Rows(1, ft.Fields(nested), 300), duckDB, spark)
	r.lookUps(ft.Fields(textual), duckDB, 3)
	r.lookUps(ft.Fields(textual), spark, effort.Pick(1, 3))

	for _, k := range everyKind() {
		switch {
		case k.is("parquet-snappy"):
			r.joined(k, ft.Rows(1, everyType, 300), everyReader...)
		case k.is("parquet-zstd") || k.is("jsonl-gzip"):
			r.joined(k, ft.Rows(2, ft.Fields(textual+" "+nested), 300), duckDB, spark)
		case k.is("jsonl-zstd") || k.is("csv-gzip") || k.is("tsv-zstd"):
			r.joined(k, ft.Events(0, 300), duckDB, pyArrow, spark)
		}
	}
	r.check()
}

// write saves rows as a file alone in its folder. It spills half way, so that
// chunks mix dictionary and plain pages, and a large first half is a row group.
func (r *readings) write(folder string, w format.Writer, rows *record.Rows) string {
	s, all := ft.Spool(r.t), ft.All(rows)
	f := w.NewFile(rows.Schema, s)
	ft.Must(r.t, f.Append(rows, all[:len(all)/2]))
	ft.Must(r.t, f.Spill())
	ft.Must(r.t, f.Append(rows, all[len(all)/2:]))
	return r.save(filepath.Join(folder, "rows"+w.Extension()), ft.Finish(r.t, f, s))
}

func (r *readings) parquet(name string, c job.Compression, rows *record.Rows, readers ...reader) {
	name = "parquet/" + name
	path := r.write(name, parquet.NewWriter(c), rows)
	for _, reader := range readers {
		r.expect(name, request{Reader: reader, Path: path}, table{rows.Schema, ft.Values(rows)})
	}
}

func (r *readings) json(name string, c job.Compression, rows *record.Rows, readers ...reader) {
	name = "jsonl/" + name
	path, types := r.write(name, lines.NewJSON(c), rows), r.write(name, parquet.NewWriter(job.Snappy), rows)
	for _, reader := range readers {
		r.expect(name, request{Reader: reader, Path: path, TypedLike: types}, table{rows.Schema, ft.Values(rows)})
	}
}

func (r *readings) text(name string, c job.Compression, rows *record.Rows, readers ...reader) {
	name = "text/" + name
	path, want := r.write(name, lines.NewText(c), rows), table{schema: ft.Fields("value:string")}
	for _, value := range rows.Values {
		want.rows = append(want.rows, ft.Nested([]ft.Value{ft.Bytes(value)}))
	}
	for _, reader := range readers {
		r.expect(name, request{Reader: reader, Path: path}, want)
	}
}

// delimited reads a folder that holds the rows twice, in two files, so a header that is taken for a row shows.
func (r *readings) delimited(name string, w format.Writer, rows *record.Rows, readers ...reader) {
	name = "delimited/" + name
	path, types := r.write(name, w, rows), r.write(name+"-types", parquet.NewWriter(job.Snappy), rows)
	r.save(filepath.Join(name, "again"+w.Extension()), ft.Write(r.t, w, rows))
	for _, reader := range readers {
		r.expect(name, request{Reader: reader, Path: path, TypedLike: types}, table{rows.Schema, slices.Repeat(ft.Values(rows), 2)})
	}
}

// joined reads one file made of pieces that lack some of the last one's columns and fields.
func (r *readings) joined(k kind, rows *record.Rows, readers ...reader) {
	var pieces [][]byte
	want := table{schema: rows.Schema}
	for _, schema := range []record.Schema{ft.Narrow(1, rows.Schema), ft.Narrow(2, rows.Schema), ft.Narrow(3, rows.Schema), rows.Schema} {
		piece := ft.Reshape(rows, schema)
		pieces, want.rows = append(pieces, ft.Write(r.t, k.writer, piece)), append(want.rows, ft.Values(ft.Reshape(piece, rows.Schema))...)
	}
	name := "joined/" + k.name
	path := r.save(filepath.Join(name, "rows"+k.writer.Extension()), ft.Join(r.t, k.codec, pieces...))
	types := r.write(name+"-types", parquet.NewWriter(job.Snappy), rows)
	for _, reader := range readers {
		r.expect(name, request{Reader: reader, Path: path, TypedLike: types}, want)
	}
}

// lookUps searches small files for up to three values of each column. A reader that skips a file by wrong statistics counts too few.
func (r *readings) lookUps(schema record.Schema, reader reader, values int) {
	var files []*record.Rows
	for seed := range uint64(4) {
		files = append(files, ft.Rows(seed, schema, 8))
		r.save(fmt.Sprintf("look-ups/%d.parquet", seed), ft.Write(r.t, parquet.NewWriter(job.Snappy), files[seed]))
	}
	var conditions []string
	want := table{schema: ft.Fields("found:long")}
	for n, field := range schema {
		literals := literalsOf(files, n)
		for _, literal := range []string{literals[0], literals[len(literals)/2], literals[len(literals)-1]}[:values] {
			others := slices.DeleteFunc(slices.Clone(literals), func(other string) bool { return other == literal })
			conditions = append(conditions, field.Name+" = "+literal)
			want.rows = append(want.rows, ft.Nested([]ft.Value{ft.Int(int64(len(literals) - len(others)))}))
		}
	}
	r.expect("look-ups", request{Reader: reader, Path: filepath.Join(r.dir, "look-ups"), Where: conditions}, want)
}

// literalsOf spells a column's values in SQL that DuckDB and Spark share, sorted as text.
func literalsOf(files []*record.Rows, column int) (literals []string) {
	for _, rows := range files {
		c := rows.Columns[column]
		for i, valid := range c.Valid {
			if valid {
				literals = append(literals, literal(c, i))
			}
		}
	}
	slices.Sort(literals)
	return literals
}

func literal(c *record.Column, i int) string {
	if c.Type.Kind == record.String {
		return fmt.Sprintf("text_of(unhex('%x'))", c.Bytes(i))
	}
	text := string(record.AppendText(nil, c, i))
	if text == "-0" { // which equals 0
		text = "0"
	}
	return fmt.Sprintf("cast('%s' as %s)", text, strings.Replace(c.Type.String(), "long", "bigint", 1))
}

// awkward holds neighbours that a double cannot tell apart, [[1],[],null,[2,null]],
// and {} before {"a":1} as a struct, and before keys that differ only in case as a map.
func awkward() *record.Rows {
	rows := ft.NewRows(ft.Fields("n:long l:list<list<long>> s:struct<a:long> m:map<long>"), 2)
	n, l, s, m := rows.Columns[0], rows.Columns[1], rows.Columns[2], rows.Columns[3]
	n.AppendInt(1 << 53)
	n.AppendInt(1<<53 + 1)

	inner := l.Children[0]
	inner.Children[0].AppendInt(1)
	inner.EndNested()
	inner.EndNested()
	inner.AppendNull()
	inner.Children[0].AppendInt(2)
	inner.Children[0].AppendNull()
	inner.EndNested()
	l.EndNested()
	l.AppendNull()

	s.Children[0].AppendNull()
	s.EndNested()
	s.Children[0].AppendInt(1)
	s.EndNested()

	m.EndNested()
	for i, key := range []string{"UserId", "userid"} {
		m.Children[0].AppendBytes([]byte(key))
		m.Children[1].AppendInt(int64(i))
	}
	m.EndNested()
	return rows
}

// hugeValue starts with 20 MB that do not compress.
func hugeValue() *record.Rows {
	rows, huge := ft.NewRows(ft.Fields("v:bytes"), 400), make([]byte, 20<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(huge) // never fails
	rows.Columns[0].AppendBytes(huge)
	for i := range rows.Len() - 1 {
		rows.Columns[0].AppendBytes(huge[:i%3])
	}
	return rows
}
