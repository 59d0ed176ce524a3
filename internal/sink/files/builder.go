package files

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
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

// fileKey tells a batch's files apart. Topics never share one, since their columns may differ.
type fileKey struct {
	topic  string
	bucket bucket.Bucket
}

type openFile struct {
	fileKey
	format.File
	rows           int64
	parts          ledger.Parts
	oldest, newest int64
}

// note counts the rows at the given indexes, and where and when they are from.
func (f *openFile) note(o *record.Outcomes, indexes []int32) {
	f.rows += int64(len(indexes))
	for _, i := range indexes {
		f.oldest, f.newest = min(f.oldest, o.Rows.Times[i]), max(f.newest, o.Rows.Times[i])
	}
	if records := o.Rows.Records; len(records) > 0 { // an aggregate's results have none
		span := record.Span{First: records[indexes[0]].Offset, Next: records[indexes[len(indexes)-1]].Offset + 1}
		f.parts = f.parts.With(ledger.Part{Cursor: o.Cursor, Span: span, Rows: int64(len(indexes))})
	}
}

// builder implements sink.Builder, with one file a bucket for all of a lane's partitions.
type builder struct {
	sink      *Sink
	writer    format.Writer
	newRouter func(topic string) Router
	routers   map[string]Router
	budget    int64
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
	b.batch = batch{spool: spool.New(b.sink.SpoolDir), byKey: map[fileKey]*openFile{}, versions: sink.Versions{}}
}

func (b *builder) Screen(_ context.Context, p record.Partition, outcomes *record.Outcomes) error {
	return b.versions.Admit(p.Topic, outcomes.Rows)
}

func (b *builder) Append(p record.Partition, outcomes *record.Outcomes) error {
	rows := outcomes.Rows
	if err := b.rejects.append(b.spool, p, outcomes); err != nil || rows.Len() == 0 {
		return err
	}
	b.versions[p.Topic] = rows.Version
	for _, group := range b.router(p.Topic).Route(rows) {
		if group.Indexes = outcomes.Standing(group.Indexes); len(group.Indexes) == 0 {
			continue
		}
		f := b.file(fileKey{p.Topic, group.Bucket}, rows.Schema)
		b.parts -= len(f.parts)
		f.note(outcomes, group.Indexes)
		b.parts += len(f.parts)
		if err := b.change(f, func() error { return f.Append(rows, group.Indexes) }); err != nil {
			return err
		}
		if f.Size() >= b.sink.Job.Sink.MaxFileSize {
			delete(b.byKey, f.fileKey) // its bucket's next rows start another
		}
	}
	return b.spill()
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
		b.size += f.Size()
		b.memory += f.Memory()
	}
	return f
}

// change keeps the batch's sums true across something done to one file.
func (b *builder) change(f *openFile, do func() error) error {
	size, memory := f.Size(), f.Memory()
	err := do()
	b.size += f.Size() - size
	b.memory += f.Memory() - memory
	return err
}

// spill brings memory down to half the budget once it is over, largest files first.
func (b *builder) spill() error {
	if b.memory <= b.budget {
		return nil
	}
	slices.SortFunc(b.files, func(x, y *openFile) int { return cmp.Compare(y.Memory(), x.Memory()) })
	for _, f := range b.files {
		if b.memory <= b.budget/2 {
			break
		}
		if err := b.change(f, f.Spill); err != nil {
			return err
		}
	}
	b.cramped = b.memory > b.budget*3/4
	return nil
}

func (b *builder) Full(bytes int64) bool {
	return b.size+b.rejects.size >= bytes || len(b.files) >= maxFiles || b.parts >= maxParts || b.cramped
}

func (b *builder) Finish() (sink.Output, error) {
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

// describe returns what the ledger keeps of a file of rows, less its names.
func (s *Sink) describe(f *openFile) ledger.File {
	topic := s.Job.Topic(f.topic)
	file := ledger.File{Kind: ledger.Data, Topic: f.topic, Rows: f.rows, Newest: f.newest}
	file.Parts, file.Recipe, file.Timing, file.Compression = f.parts, s.recipe, topic.Timing(), string(s.Job.Sink.Compression)
	if s.Layout == nil {
		return file
	}
	file.Start, _ = s.Layout.Bounds(f.oldest, topic.Time.Zone)
	if _, file.End = s.Layout.Bounds(f.newest, topic.Time.Zone); file.End != 0 {
		file.SealPath, file.Hidden = s.Layout.SealPath(f.bucket), s.Job.Sink.Sealed
	}
	return file
}

func (b *builder) Drop() {
	b.spool.Close()
	b.start()
}
