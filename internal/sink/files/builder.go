package files

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/spool"
)

// These end a batch early, so that one commit stays a modest transaction.
const (
	maxFiles = 10_000
	maxParts = 100_000
)

// builder implements sink.Builder, with one file a bucket for all of a lane's partitions.
type builder struct {
	sink      *Sink
	writer    format.Writer
	newRouter func(topic string) Router
	routers   map[string]Router
	budget    int64
	run       parcel // the one at hand
	relay     relay
	batch
}

type batch struct {
	spool        *spool.Spool
	files        []*openFile
	byKey        map[fileKey]*openFile
	versions     sink.Versions
	rejects      rejectsFiles
	size, memory int64 // summed over files
	parts        int
	cramped      bool // spilling freed too little memory
}

// NewBuilder implements sink.Sink.
func (s *Sink) NewBuilder(memory int64) sink.Builder {
	return s.NewBuilderOf(memory, s.NewWriter(), s.NewRouter)
}

// NewBuilderOf returns a builder with a writer and routers of its own.
func (s *Sink) NewBuilderOf(memory int64, writer format.Writer, newRouter func(topic string) Router) sink.Builder {
	b := &builder{sink: s, writer: writer, newRouter: newRouter, routers: map[string]Router{}, budget: memory}
	b.start()
	return b
}

func (b *builder) start() {
	b.batch = batch{spool: spool.NewBatch(b.sink.SpoolDir), byKey: map[fileKey]*openFile{}, versions: sink.Versions{}}
}

func (b *builder) Screen(_ context.Context, p record.Partition, outcomes *record.Outcomes) error {
	return b.versions.Admit(p.Topic, outcomes.Rows)
}

func (b *builder) Append(p record.Partition, outcomes *record.Outcomes) error {
	rows := outcomes.Rows
	if len(outcomes.Rejects) > 0 {
		if err := b.await(0); err != nil {
			return err
		}
	}
	if err := b.rejects.append(b.spool, p, outcomes); err != nil || rows.Len() == 0 {
		return err
	}
	b.versions[p.Topic] = rows.Version
	b.run = parcel{rows: rows, deliveries: b.run.deliveries[:0]}
	for _, group := range b.router(p.Topic).Route(rows) {
		if group.Indexes = outcomes.Standing(group.Indexes); len(group.Indexes) == 0 {
			continue
		}
		f := b.file(fileKey{p.Topic, group.Bucket}, rows.Schema)
		b.parts -= len(f.parts)
		f.note(outcomes, group.Indexes)
		b.parts += len(f.parts)
		b.run.deliveries = append(b.run.deliveries, delivery{file: f, indexes: group.Indexes})
	}
	err := b.write(&b.run)
	clear(b.run.deliveries)
	if err != nil {
		return err
	}
	return b.spill()
}

func (b *builder) write(run *parcel) error {
	settings := &b.sink.Job.Sink
	values := len(run.rows.Schema) == 0 || settings.Format == job.Text
	busy := run.rows.Len() >= minRelayedRows && b.size >= minRelayedBatch && settings.MaxFileSize >= minRelayedFile
	if b.relay.wanted(busy) && run.copySize(values)*maxParcels <= b.budget/relayShare {
		err := b.await(maxParcels - 1)
		if err == nil {
			b.relay.send(run, values)
		}
		return err
	}
	if err := b.await(0); err != nil {
		return err
	}
	run.deliver()
	return b.account(run)
}

// await takes in relayed runs until so many are left.
func (b *builder) await(left int) (err error) {
	for b.relay.away > left && err == nil {
		err = b.account(b.relay.receive())
	}
	return err
}

func (b *builder) account(delivered *parcel) error {
	if delivered.err != nil {
		return delivered.err
	}
	for _, d := range delivered.deliveries {
		b.count(d.file, d.size, d.memory)
		if d.size >= b.sink.Job.Sink.MaxFileSize && b.byKey[d.file.fileKey] == d.file {
			delete(b.byKey, d.file.fileKey) // its bucket's next rows start another
		}
	}
	return nil
}

func (b *builder) router(topic string) Router {
	router, ok := b.routers[topic]
	if !ok {
		router = b.newRouter(topic)
		b.routers[topic] = router
	}
	return router
}

func (b *builder) file(key fileKey, schema record.Schema) *openFile {
	f, ok := b.byKey[key]
	if !ok {
		f = &openFile{fileKey: key, File: b.writer.NewFile(schema, b.spool), oldest: math.MaxInt64}
		b.byKey[key] = f
		b.files = append(b.files, f)
		b.count(f, f.Size(), f.Memory())
	}
	return f
}

// count keeps the batch's sums true after one file has changed.
func (b *builder) count(f *openFile, size, memory int64) {
	b.size, b.memory = b.size+size-f.size, b.memory+memory-f.memory
	f.size, f.memory = size, memory
}

// spill brings memory down to half the budget once it is over, largest files first.
func (b *builder) spill() error {
	if b.memory <= b.budget {
		return nil
	}
	if err := b.await(0); err != nil {
		return err
	}
	slices.SortFunc(b.files, func(x, y *openFile) int { return cmp.Compare(y.memory, x.memory) })
	for _, f := range b.files {
		if b.memory <= b.budget/2 {
			break
		}
		if err := f.Spill(); err != nil {
			return err
		}
		b.count(f, f.Size(), f.Memory())
	}
	b.cramped = b.memory > b.budget*3/4
	return nil
}

func (b *builder) Full(bytes int64) bool {
	return b.size+b.rejects.size >= bytes || len(b.files) >= maxFiles || b.parts >= maxParts || b.cramped
}

func (b *builder) Finish() (sink.Output, error) {
	if err := b.await(0); err != nil {
		return nil, err
	}
	b.relay.stop()
	out := &output{sink: b.sink, spool: b.spool}
	for _, f := range b.files {
		extents, err := f.Finish()
		if err != nil {
			return nil, err
		}
		f.File = nil // its memory can go while the others finish
		out.add(b.sink.describe(f), f.bucket, extents)
	}
	for _, f := range b.rejects.files {
		out.add(ledger.File{Kind: ledger.Rejects, Rows: f.rows, Detail: ledger.Detail{Parts: f.parts, Recipe: b.sink.recipe}}, bucket.Bucket{Dir: rejectsDir}, f.extents)
	}
	b.start()
	return out, nil
}

func (b *builder) Drop() {
	b.relay.stop()
	b.spool.Close()
	b.start()
}
