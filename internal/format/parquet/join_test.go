package parquet

import (
	"bytes"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
	"pgregory.net/rapid"

	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

func TestGrownPiecesReadBackAsOneFile(t *testing.T) {
	s := ft.Spool(t)
	ft.Check(t, func(t *rapid.T) {
		defer s.Close()
		wide := ft.Schema().Draw(t, "schema")
		var pieces [][]byte
		var want []ft.Value
		seeds := rapid.SliceOfN(rapid.Uint64(), 1, 4).Draw(t, "seeds")
		for i, seed := range seeds {
			schema := wide
			if i < len(seeds)-1 {
				schema = ft.Narrow(seed, wide)
			}
			rows := ft.Rows(seed, schema, rapid.SampledFrom([]int{0, 1, 9, 400}).Draw(t, "rows"))
			f := newWriter(rapid.SampledFrom(compressions).Draw(t, "compression"), smallLimits).NewFile(schema, s)
			ft.Must(t, f.Append(rows, ft.All(rows)))
			pieces, want = append(pieces, ft.Finish(t, f, s)), append(want, ft.Values(ft.Reshape(rows, wide))...)
		}
		ft.Compare(t, read(t, ft.Join(t, NewCodec(job.Snappy), pieces...)), want)
	})
}

func TestJoiningOneFileChangesNoByte(t *testing.T) {
	s := ft.Spool(t)
	ft.Check(t, func(t *rapid.T) {
		defer s.Close()
		seed := rapid.Uint64().Draw(t, "seed")
		for _, file := range ft.Scatter(t, seed, newWriter(job.Snappy, smallLimits), s, ft.Rows(seed, ft.Schema().Draw(t, "schema"), 300)) {
			if !bytes.Equal(ft.Join(t, NewCodec(job.Snappy), file.Data), file.Data) {
				t.Fatal("the file changed")
			}
		}
	})
}

func TestNullsFillSeveralPages(t *testing.T) {
	wide := ft.Fields("a:boolean l:list<int>")
	rows := ft.Rows(1, wide[:1], defaultLimits.page+1)
	joined := ft.Join(t, NewCodec(job.Snappy), ft.Write(t, NewWriter(job.Snappy), rows), piece(t, wide))
	ft.Compare(t, read(t, joined)[:rows.Len()], ft.Values(ft.Reshape(rows, wide)))
}

func piece(t testing.TB, schema record.Schema) []byte {
	return ft.Write(t, NewWriter(job.Snappy), ft.Rows(1, schema, 5))
}

// withIDs numbers a file's fields, depth first.
func withIDs(t *testing.T, data []byte, ids ...int32) []byte {
	footer := open(t, data).Metadata()
	for i, id := range ids {
		footer.Schema[i+1].FieldID = id
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), footer)
	ft.Must(t, err)
	pages := data[:len(data)-8-int(le.Uint32(data[len(data)-8:]))]
	return slices.Concat(pages, encoded, le.AppendUint32(nil, uint32(len(encoded))), []byte(magic))
}

func TestFieldIDsAreKept(t *testing.T) {
	older, newer := withIDs(t, piece(t, ft.Fields("s:struct<a:int>")), 1, 2), withIDs(t, piece(t, ft.Fields("n:int s:struct<b:int>")), 4, 1, 3)
	got := map[string]int32{}
	for _, e := range []meta.SchemaElement(open(t, ft.Join(t, NewCodec(job.Snappy), older, newer)).Metadata().Schema[1:]) {
		got[e.Name] = e.FieldID
	}
	if len(got) != 4 || got["s"] != 1 || got["a"] != 2 || got["b"] != 3 || got["n"] != 4 {
		t.Errorf("the ids are %v", got)
	}
}

func TestClashingPiecesAreNotJoinable(t *testing.T) {
	of := func(fields string) []byte { return piece(t, ft.Fields(fields)) }
	for name, pair := range map[string][2][]byte{
		"storage":  {of("v:int"), of("v:long")},
		"meaning":  {of("v:long"), of("v:timestamp")},
		"scale":    {of("v:decimal(9,2)"), of("v:decimal(9,3)")},
		"shape":    {of("v:list<int>"), of("v:map<int>")},
		"nested":   {of("v:list<struct<a:int>>"), of("v:list<struct<b:int,a:struct<c:int>>>")},
		"case":     {of("V:int"), of("v:int")},
		"new id":   {withIDs(t, of("v:int"), 1), withIDs(t, of("v:int"), 2)},
		"new name": {withIDs(t, of("u:int"), 1), withIDs(t, of("v:int"), 1)},
	} {
		c, files := NewCodec(job.Snappy), ft.Sections(pair[0], pair[0], pair[1], pair[0])
		if n, err := c.Joinable(files); n != 2 || err != nil {
			t.Errorf("%s: %d are joinable: %v", name, n, err)
		}
		if err := c.Join(io.Discard, files); err == nil || !strings.Contains(err.Error(), "file 3 of 4: it cannot join those before it: column") {
			t.Errorf("%s: joining gave %v", name, err)
		}
	}
}

func TestJoinableBoundsTheFooter(t *testing.T) {
	c := fileCodec{job.Snappy, 100_000}
	files := slices.Repeat([][]byte{ft.Write(t, NewWriter(job.Snappy), ft.Events(0, 50))}, 200)
	n, err := c.Joinable(ft.Sections(files...))
	ft.Must(t, err)
	joined := ft.Join(t, c, files[:n]...)
	if size := int64(le.Uint32(joined[len(joined)-8:])); size > c.maxFooter || size < c.maxFooter*2/3 {
		t.Errorf("%d files make a footer of %d bytes", n, size)
	}
}

func TestNoChangedByteChangesRowsUnnoticed(t *testing.T) {
	c, wide := NewCodec(job.Snappy), piece(t, ft.Fields("n:long l:list<struct<a:string,b:int>>"))
	data := piece(t, ft.Fields("l:list<struct<a:string>>"))
	want := ft.Hashes(t, c, data, wide)
	for i := range data {
		for bit := range 8 {
			data[i] ^= 1 << bit
			var joined bytes.Buffer
			var got []uint64
			// A flaw that Join copies is still there for a reader to find.
			if c.Join(&joined, ft.Sections(data, wide)) == nil &&
				c.Hashes(ft.Sections(joined.Bytes())[0], func(hash uint64) { got = append(got, hash) }) == nil && !slices.Equal(got, want) {
				t.Errorf("bit %d of byte %d changed the rows", bit, i)
			}
			data[i] ^= 1 << bit
		}
	}
}

func BenchmarkJoinManyPieces(b *testing.B) {
	files := slices.Repeat([][]byte{ft.Write(b, NewWriter(job.Snappy), ft.Events(0, 2500))}, 10_000)
	b.SetBytes(int64(len(files) * len(files[0])))
	for b.Loop() {
		ft.Must(b, NewCodec(job.Snappy).Join(io.Discard, ft.Sections(files...)))
	}
}
