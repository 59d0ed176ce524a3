package format_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/format"
	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/format/lines"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// kind is a format in one compression.
type kind struct {
	name   string
	writer format.Writer
	codec  format.Codec
}

func (k kind) String() string { return k.name }

func (k kind) is(name string) bool { return strings.Contains(k.name, name) }

func (k kind) write(t rapid.TB, s *spool.Spool, rows *record.Rows) []byte {
	f := k.writer.NewFile(rows.Schema, s)
	ft.Must(t, f.Append(rows, ft.All(rows)))
	return ft.Finish(t, f, s)
}

var lineCompressions = []job.Compression{job.Uncompressed, job.Gzip, job.Zstd}

func everyKind() []kind {
	kinds := []kind{{"parquet-snappy", parquet.NewWriter(job.Snappy), parquet.NewCodec(job.Snappy)}}
	for _, c := range lineCompressions {
		kinds = append(kinds,
			kind{"parquet-" + string(c), parquet.NewWriter(c), parquet.NewCodec(c)},
			kind{"jsonl-" + string(c), lines.NewJSON(c), lines.NewJSONCodec(c)},
			kind{"text-" + string(c), lines.NewText(c), lines.NewTextCodec(c)},
			kind{"csv-" + string(c), lines.CSV{}.NewWriter(c), lines.CSV{}.NewCodec(c)},
			kind{"tsv-" + string(c), lines.CSV{Tabs: true}.NewWriter(c), lines.CSV{Tabs: true}.NewCodec(c)})
	}
	return kinds
}

// checkWithColumns tests a property of each kind that holds columns.
func checkWithColumns(t *testing.T, property func(*rapid.T, kind, *spool.Spool)) {
	s := ft.Spool(t)
	for _, k := range everyKind() {
		if !k.is("text") {
			t.Run(k.name, func(t *testing.T) {
				ft.Check(t, func(t *rapid.T) {
					defer s.Close()
					property(t, k, s)
				})
			})
		}
	}
}

func TestHashesOutliveGrowthAndJoining(t *testing.T) {
	checkWithColumns(t, func(t *rapid.T, k kind, s *spool.Spool) {
		wide, count := ft.Schema().Draw(t, "schema"), 0
		var pieces, widened [][]byte
		for _, seed := range rapid.SliceOfN(rapid.Uint64(), 1, 3).Draw(t, "seeds") {
			rows := ft.Rows(seed, ft.Narrow(seed, wide), int(seed%12))
			pieces, widened = append(pieces, k.write(t, s, rows)), append(widened, k.write(t, s, ft.Reshape(rows, wide)))
			count += rows.Len()
		}
		want := ft.Hashes(t, k.codec, pieces...)
		if len(want) != count {
			t.Fatalf("%d hashes for %d rows", len(want), count)
		}
		if !slices.Equal(ft.Hashes(t, k.codec, widened...), want) {
			t.Fatal("null columns, or their order, changed the hashes")
		}
		if !slices.Equal(ft.Hashes(t, k.codec, ft.Join(t, k.codec, pieces...)), want) {
			t.Fatal("joining changed the hashes")
		}
	})
}

func TestHashesAreEqualOnlyForEqualRows(t *testing.T) {
	checkWithColumns(t, func(t *rapid.T, k kind, s *spool.Spool) {
		schema := ft.Schema().Filter(func(schema record.Schema) bool { // JSON does not tell {"k":null} from {}
			return k.is("parquet") || !strings.Contains(record.Type{Kind: record.Struct, Fields: schema}.String(), "map")
		}).Draw(t, "schema")
		rows := ft.Rows(rapid.Uint64().Draw(t, "seed"), schema, 40)
		values, hashes := ft.Values(rows), ft.Hashes(t, k.codec, k.write(t, s, rows))
		for i := range values {
			if first := slices.Index(hashes, hashes[i]); first != slices.Index(values, values[i]) {
				t.Fatalf("rows %d and %d are\n%s and\n%s", first, i, values[first], values[i])
			}
		}
	})
}

func TestHashesTellColumnsApart(t *testing.T) {
	rows := ft.NewRows(ft.Fields("a:long b:long"), 4)
	for i, v := range []int64{1, 2, 2, 1, 1, 0, 0, 1} {
		if v == 0 {
			rows.Columns[i%2].AppendNull()
		} else {
			rows.Columns[i%2].AppendInt(v)
		}
	}
	for _, k := range everyKind() {
		if !k.is("text") {
			hashes := slices.Sorted(slices.Values(ft.Hashes(t, k.codec, ft.Write(t, k.writer, rows))))
			if n := len(slices.Compact(hashes)); n != 4 {
				t.Errorf("%s: %d distinct hashes of 4 rows", k, n)
			}
		}
	}
}

func TestLongPiecesJoin(t *testing.T) {
	first, second, both := ft.Events(0, 2000), ft.Events(2000, 2000), ft.Events(0, 4000)
	for _, k := range everyKind() {
		joined := ft.Join(t, k.codec, ft.Write(t, k.writer, first), ft.Write(t, k.writer, second))
		if got := ft.Hashes(t, k.codec, joined); len(got) != 4000 || !slices.Equal(got, ft.Hashes(t, k.codec, ft.Write(t, k.writer, both))) {
			t.Errorf("%s: the %d joined rows are not those written", k, len(got))
		}
	}
}

var errFull = errors.New("the disk is full")

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errFull }

func (fullDisk) ReadAt([]byte, int64) (int, error) { return 0, errFull }

func TestCodecsPassOnErrors(t *testing.T) {
	for _, k := range everyKind() {
		if err := k.codec.Join(fullDisk{}, ft.Sections(ft.Write(t, k.writer, ft.Events(0, 3)))); !errors.Is(err, errFull) {
			t.Errorf("%s: writing gave %v", k, err)
		}
		if err := k.codec.Hashes(io.NewSectionReader(fullDisk{}, 0, 100), func(uint64) {}); !errors.Is(err, errFull) {
			t.Errorf("%s: reading gave %v", k, err)
		}
	}
}

func TestAFileThatIsCutShortIsRefused(t *testing.T) {
	for _, k := range everyKind() {
		whole := ft.Write(t, k.writer, ft.Events(0, 3))
		for n := 1; n < len(whole); n += 7 {
			if k.is("none") && !k.is("parquet") && whole[n-1] == '\n' {
				continue // fewer lines are a file too
			}
			files := ft.Sections(whole, whole[:n])
			if err := k.codec.Join(io.Discard, files); err == nil || !strings.Contains(err.Error(), "file 2 of 2") {
				t.Fatalf("%s: joining %d of %d bytes gave %v", k, n, len(whole), err)
			}
			if k.codec.Hashes(files[1], func(uint64) {}) == nil {
				t.Fatalf("%s: hashed %d of %d bytes", k, n, len(whole))
			}
		}
	}
}

var grown = ft.Fields("n:long st:struct<a:string,b:boolean> ls:list<struct<c:decimal(9,2),d:map<double>>>")

// FuzzCodecs wants no panic, and that whatever can be hashed and joined keeps its hashes.
func FuzzCodecs(f *testing.F) {
	var sound [][]byte
	kinds := everyKind()
	for i, k := range kinds {
		older, newer := ft.Rows(1, ft.Fields("st:struct<a:string> ls:list<struct<d:map<double>>>"), 4), ft.Rows(2, grown, 4)
		if k.is("text") {
			older, newer = ft.Events(0, 2), ft.Events(2, 2)
		}
		f.Add(uint8(i), ft.Write(f, k.writer, older))
		sound = append(sound, ft.Write(f, k.writer, newer))
	}
	f.Fuzz(func(t *testing.T, i uint8, data []byte) {
		k, other := kinds[int(i)%len(kinds)], sound[int(i)%len(kinds)]
		var joined bytes.Buffer
		files := ft.Sections(data, other)
		joinErr, hashErr := k.codec.Join(&joined, files), k.codec.Hashes(files[0], func(uint64) {})
		if joinErr == nil && hashErr == nil && !slices.Equal(ft.Hashes(t, k.codec, joined.Bytes()), ft.Hashes(t, k.codec, data, other)) {
			t.Error("joining changed the hashes")
		}
	})
}

func BenchmarkCodecs(b *testing.B) {
	rows := ft.Events(0, 20_000)
	for _, k := range everyKind() {
		data := ft.Write(b, k.writer, rows)
		for name, run := range map[string]func() error{
			"join":   func() error { return k.codec.Join(io.Discard, ft.Sections(data)) },
			"hashes": func() error { return k.codec.Hashes(ft.Sections(data)[0], func(uint64) {}) },
		} {
			b.Run(k.name+"/"+name, func(b *testing.B) {
				b.SetBytes(int64(len(data)))
				b.ReportAllocs()
				for b.Loop() {
					ft.Must(b, run())
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows.Len()), "ns/row")
			})
		}
	}
}
