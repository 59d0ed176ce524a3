// Package console prints each batch's rows once it has committed. That is not
// exactly once: a crash between the two loses the printout.
package console

import (
	"context"
	"io"
	"sync"
	"text/tabwriter"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sink/rejects"
	"github.com/weir/weir/internal/spool"
)

// Sink implements sink.Sink.
type Sink struct {
	sink.Immediate
	rejects.Shelf
	Job       string
	NewWriter func() format.Writer
	Align     bool // tabs become aligned columns
	Out       io.Writer
	SpoolDir  string
}

// Guard implements sink.Sink. Nothing that was printed can be looked at again.
func (*Sink) Guard(context.Context, map[string]string) error { return nil }

// Probe implements sink.Sink.
func (*Sink) Probe(context.Context) error { return nil }

// NewBuilder implements sink.Sink.
func (s *Sink) NewBuilder(memory int64) sink.Builder {
	b := &builder{writer: s.NewWriter(), budget: memory / 2}
	b.start(s)
	return b
}

type builder struct {
	writer  format.Writer
	budget  int64
	indexes []int32
	*batch
}

type batch struct {
	sink     *Sink
	spool    *spool.Spool
	files    []format.File
	byTopic  map[string]format.File
	versions sink.Versions
	extents  [][]spool.Extent
	rejects  rejects.Batch
	rows     int64
}

func (b *builder) start(s *Sink) {
	b.batch = &batch{sink: s, spool: spool.New(s.SpoolDir), byTopic: map[string]format.File{}, versions: sink.Versions{}}
}

func (b *builder) Screen(_ context.Context, p record.Partition, o *record.Outcomes) error {
	return b.versions.Admit(p.Topic, o.Rows)
}

func (b *builder) Append(p record.Partition, o *record.Outcomes) error {
	b.rejects.Add(p, o.Rejects)
	b.indexes = b.indexes[:0]
	for i := range int32(o.Rows.Len()) {
		b.indexes = append(b.indexes, i)
	}
	if b.indexes = o.Standing(b.indexes); len(b.indexes) == 0 {
		return nil
	}
	if b.byTopic[p.Topic] == nil {
		b.byTopic[p.Topic], b.versions[p.Topic] = b.writer.NewFile(o.Rows.Schema, b.spool), o.Rows.Version
		b.files = append(b.files, b.byTopic[p.Topic])
	}
	b.rows += int64(len(b.indexes))
	return b.byTopic[p.Topic].Append(o.Rows, b.indexes)
}

// Full keeps a batch within memory, since aligning it holds all of it.
func (b *builder) Full(bytes int64) bool {
	size := b.rejects.Size
	for _, f := range b.files {
		size += f.Size()
	}
	return size >= min(bytes, b.budget)
}

func (b *builder) Finish() (sink.Output, error) {
	done := b.batch
	for _, f := range done.files {
		extents, err := f.Finish()
		if err != nil {
			return nil, err
		}
		done.extents = append(done.extents, extents)
	}
	b.start(b.sink)
	return done, nil
}

func (b *builder) Drop() {
	b.spool.Close()
	b.start(b.sink)
}

func (b *batch) Stage(_ context.Context, c *ledger.Commit) error {
	if b.rejects.Stage(b.sink.Job, c); b.rows > 0 {
		c.Files = append(c.Files, ledger.File{Kind: ledger.Printed, Rows: b.rows})
	}
	return nil
}

// printing keeps batches whole on the one standard output, whichever jobs they are of.
var printing sync.Mutex

func (b *batch) Close(landed bool) error {
	defer b.spool.Close()
	printing.Lock()
	defer printing.Unlock()
	for i := 0; landed && i < len(b.extents); i++ {
		if err := b.sink.print(b.spool.Reader(b.extents[i])); err != nil {
			return halt.Errorf(halt.Failed, "a batch is committed, but could not be printed: %w", err)
		}
	}
	return nil
}

func (s *Sink) print(text io.Reader) error {
	if !s.Align {
		_, err := io.Copy(s.Out, text)
		return err
	}
	columns := tabwriter.NewWriter(s.Out, 0, 0, 2, ' ', 0)
	if _, err := io.Copy(columns, text); err != nil {
		return err
	}
	if _, err := io.WriteString(columns, "\n"); err != nil {
		return err
	}
	return columns.Flush()
}
