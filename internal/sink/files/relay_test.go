package files

import (
	"bytes"
	"errors"
	"io"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
	ft "github.com/weir/weir/internal/format/formattest"
	"github.com/weir/weir/internal/format/lines"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// byParity reuses its memory, as real routers do.
type byParity struct{ groups [2]bucket.Group }

func (r *byParity) Route(rows *record.Rows) []bucket.Group {
	r.groups = [2]bucket.Group{{Bucket: bucket.Bucket{Dir: "even"}, Indexes: r.groups[0].Indexes[:0]}, {Bucket: bucket.Bucket{Dir: "odd"}, Indexes: r.groups[1].Indexes[:0]}}
	for i := range rows.Len() {
		r.groups[i%2].Indexes = append(r.groups[i%2].Indexes, int32(i))
	}
	return r.groups[:]
}

// build lands 12 MB of events on so many cores, and reports whether any were relayed.
func build(t *testing.T, cores int, kind job.FileFormat, w format.Writer, budget int64) (files [][]byte, relayed bool, err error) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
	s := &Sink{Config: Config{Job: &job.Job{Sink: job.Sink{Format: kind, MaxFileSize: 1 << 30}, Default: job.Topic{Time: job.Time{From: job.KafkaClock}}}, SpoolDir: t.TempDir()}}
	b := s.NewBuilderOf(budget, w, func(string) Router { return new(byParity) }).(*builder)
	defer b.Drop()
	for first := 0; first < 40_000; first += 500 {
		rows := ft.Events(first, 500)
		nested := ft.Rows(uint64(first), ft.Fields("n:list<struct<a:decimal(9,2),b:map<double>>>"), 500)
		rows.Schema, rows.Columns = slices.Concat(rows.Schema, nested.Schema), append(rows.Columns, nested.Columns...)
		if err := b.Append(record.Partition{}, &record.Outcomes{Rows: rows}); err != nil {
			return nil, relayed, err
		}
		relayed = relayed || b.relay.sent != nil
		for i, c := range rows.Columns { // the decoder's next run overwrites them
			clear(c.Ints)
			clear(c.Data)
			c.Truncate(0)
			clear(rows.Values[i])
		}
	}
	out, err := b.Finish()
	if err != nil {
		return nil, relayed, err
	}
	defer out.Close(true)
	for _, f := range out.(*output).files {
		content, err := io.ReadAll(out.(*output).spool.Reader(f.extents))
		ft.Must(t, err)
		files = append(files, content)
	}
	slices.SortFunc(files, bytes.Compare)
	return files, relayed, nil
}

func TestRelayedFilesEqualTheLanesOwn(t *testing.T) {
	writers := map[job.FileFormat]func(job.Compression) format.Writer{job.JSONLines: lines.NewJSON, job.Text: lines.NewText, job.Parquet: parquet.NewWriter}
	for kind, newWriter := range writers {
		want, relayedAlone, err := build(t, 1, kind, newWriter(job.Uncompressed), 64<<20)
		ft.Must(t, err)
		got, relayed, err := build(t, 2, kind, newWriter(job.Uncompressed), 64<<20)
		ft.Must(t, err)
		if relayedAlone || !relayed || len(got) != 2 || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Errorf("%s: the %d files differ, or relaying was %v on one core and %v on two", kind, len(got), relayedAlone, relayed)
		}
	}
	if _, relayed, err := build(t, 2, job.JSONLines, lines.NewJSON(job.Uncompressed), 1<<20); relayed || err != nil {
		t.Errorf("with no memory for copies, relayed is %v, and the error %v", relayed, err)
	}
	if n := busyBuilders.Load(); n != 0 {
		t.Errorf("%d builders still count as busy", n)
	}
}

// brittle makes files that break once they hold 4 MB.
type brittle struct {
	format.Writer
	breaks func() error
}

type brittleFile struct {
	format.File
	breaks func() error
}

func (w brittle) NewFile(schema record.Schema, s *spool.Spool) format.File {
	return brittleFile{w.Writer.NewFile(schema, s), w.breaks}
}

func (f brittleFile) Append(rows *record.Rows, indexes []int32) error {
	if f.Size() > 4<<20 {
		return f.breaks()
	}
	return f.File.Append(rows, indexes)
}

func TestARelaysFaultsReachTheLane(t *testing.T) {
	full := errors.New("the disk is full")
	if _, relayed, err := build(t, 2, job.JSONLines, brittle{lines.NewJSON(job.Uncompressed), func() error { return full }}, 64<<20); !relayed || !errors.Is(err, full) {
		t.Errorf("relayed is %v, and the error %v", relayed, err)
	}
	defer func() {
		if cause, _ := recover().(string); !strings.Contains(cause, "a bug") || !strings.Contains(cause, "deliverAll") {
			t.Errorf("the lane's panic is %q", cause)
		}
	}()
	_, _, _ = build(t, 2, job.JSONLines, brittle{lines.NewJSON(job.Uncompressed), func() error { panic("a bug") }}, 64<<20)
}
