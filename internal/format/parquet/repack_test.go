package parquet

import (
	"io"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/job"
)

func summaryOf(file []byte) (Summary, error) {
	return Summarize(int64(len(file)), func(n int64) ([]byte, error) { return file[int64(len(file))-n:], nil })
}

// The summary of many row groups must be that of one group with the same rows.
func TestRepackedFileHasTheSameRowsAndSummaryInOneGroup(t *testing.T) {
	s := ft.Spool(t)
	ft.Check(t, func(t *rapid.T) {
		defer s.Close()
		schema, repacker := ft.Schema().Draw(t, "schema"), NewRepacker(job.Zstd, s)
		repacker.file.writer.limits.page = smallLimits.page
		whole := newWriter(job.Snappy, smallLimits).NewFile(schema, s)
		var want []ft.Value
		for _, seed := range rapid.SliceOfN(rapid.Uint64(), 1, 4).Draw(t, "seeds") {
			rows := ft.Rows(seed, schema, rapid.SampledFrom([]int{1, 9, 400}).Draw(t, "rows"))
			f := newWriter(rapid.SampledFrom(compressions).Draw(t, "compression"), smallLimits).NewFile(schema, s)
			ft.Must(t, f.Append(rows, ft.All(rows)))
			ft.Must(t, whole.Append(rows, ft.All(rows)))
			ft.Must(t, repacker.Add(ft.Sections(ft.Finish(t, f, s))[0]))
			want = append(want, ft.Values(rows)...)
		}
		extents, err := repacker.Finish()
		ft.Must(t, err)
		merged, err := io.ReadAll(s.Reader(extents))
		ft.Must(t, err)
		ft.Compare(t, read(t, merged), want)

		one, err := summaryOf(merged)
		ft.Must(t, err)
		many, err := summaryOf(ft.Finish(t, whole, s))
		ft.Must(t, err)
		if len(one.Groups) != 1 || one.Rows != int64(len(want)) || one.Schema != many.Schema {
			t.Fatalf("the merged file has %d rows in %d groups, or another schema", one.Rows, len(one.Groups))
		}
		for i, a := range one.Columns {
			b := many.Columns[i]
			if a.Bytes, b.Bytes = 0, 0; len(a.High) > maxBoundBytes/2 || len(b.High) > maxBoundBytes/2 || a.High == nil {
				continue // a bound that was cut depends on its group
			}
			if !reflect.DeepEqual(a, b) {
				t.Fatalf("column %d is %+v in one group, and %+v in several", i, a, b)
			}
		}
	})
}

func TestRepackerRefusesAnotherSchema(t *testing.T) {
	repacker, files := NewRepacker(job.Snappy, ft.Spool(t)), ft.Sections(piece(t, ft.Fields("a:int")), piece(t, ft.Fields("a:long")))
	if ft.Must(t, repacker.Add(files[0])); repacker.Add(files[1]) == nil {
		t.Fatal("it took both")
	}
}

func FuzzSummarize(f *testing.F) {
	f.Add(ft.Write(f, NewWriter(job.Snappy), ft.Rows(1, ft.Fields("a:string d:decimal(20,2) l:list<double>"), 5)))
	f.Fuzz(func(t *testing.T, file []byte) {
		if s, err := summaryOf(file); err == nil && s.Rows < 0 {
			t.Fatalf("it has %d rows", s.Rows)
		}
	})
}
