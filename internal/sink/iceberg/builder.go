package iceberg

import (
	"bytes"
	"context"
	"encoding/binary"
	"path"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/spool"
)

// note is kept in a file's footer, so that any worker can add the file to its table.
type note struct {
	Table     string  `json:"table_uuid"`
	Spec      int     `json:"spec_id"`
	Partition []value `json:"partition"`
}

// builder implements sink.Builder. It is also the router and the writer of the file sink's builder that it wraps.
type builder struct {
	sink.Builder
	format.Writer
	sink    *Sink
	routes  map[string]*routes // by topic, for this batch
	current *routes            // during Append

	// Scratch space.
	rows      record.Rows
	times     record.Column
	sources   []*record.Column
	key, last []byte
	used      []*partition
	groups    []bucket.Group
}

// routes is the partitions that a batch has met of one binding.
type routes struct {
	*binding
	byKey map[string]*partition
}

type partition struct {
	bucket  bucket.Bucket
	indexes []int32 // in the run at hand
}

// NewBuilder implements sink.Sink.
func (s *Sink) NewBuilder(memory int64) sink.Builder {
	b := &builder{Writer: s.NewWriter(), sink: s, routes: map[string]*routes{}, times: record.Column{Type: eventTime.Type}}
	b.Builder = s.NewBuilderOf(memory, b, func(string) files.Router { return b })
	return b
}

// Screen binds a topic's rows to their table once a batch, so that a change to the table holds from the next.
func (b *builder) Screen(ctx context.Context, p record.Partition, outcomes *record.Outcomes) error {
	rows := outcomes.Rows
	// An aggregate screens its results' columns before it has the rows.
	if err := b.Builder.Screen(ctx, p, outcomes); err != nil || len(rows.Schema) == 0 || rows.Len() == 0 && b.sink.Job.Aggregate.Window == "" {
		return err
	}
	if r := b.routes[p.Topic]; r != nil && len(r.given) == len(rows.Schema) && (&r.given[0] == &rows.Schema[0] || reflect.DeepEqual(r.given, rows.Schema)) {
		return nil
	}
	bound, err := b.sink.prepare(ctx, p.Topic, rows.Schema)
	if err == nil {
		b.routes[p.Topic] = &routes{bound, map[string]*partition{}}
	}
	return err
}

func (b *builder) Append(p record.Partition, outcomes *record.Outcomes) error {
	rows := outcomes.Rows
	if b.current = b.routes[p.Topic]; rows.Len() == 0 || len(b.current.columns) == len(rows.Columns) {
		return b.Builder.Append(p, outcomes)
	}
	for b.times.Ints = rows.Times; len(b.times.Valid) < rows.Len(); {
		b.times.Valid = append(b.times.Valid, true)
	}
	b.times.Valid = b.times.Valid[:rows.Len()]
	columns := append(append(b.rows.Columns[:0], rows.Columns...), &b.times)
	b.rows = *rows
	b.rows.Schema, b.rows.Columns, outcomes.Rows = b.current.columns, columns, &b.rows
	defer func() { outcomes.Rows = rows }()
	return b.Builder.Append(p, outcomes)
}

// Route implements files.Router.
func (b *builder) Route(rows *record.Rows) []bucket.Group {
	slicers := b.current.slicers
	b.sources, b.used, b.groups = b.sources[:0], b.used[:0], b.groups[:0]
	for i := range slicers {
		b.sources = append(b.sources, slicers[i].column(rows.Columns))
	}
	var p *partition
	for row := range rows.Len() {
		b.key, b.last = b.last[:0], b.key
		for i := range slicers {
			if v := slicers[i].valueAt(b.sources[i], row); v.Known {
				b.key = binary.AppendVarint(binary.AppendUvarint(b.key, uint64(len(v.Bytes))+1), v.Number)
				b.key = append(b.key, v.Bytes...)
			} else {
				b.key = append(b.key, 0)
			}
		}
		if p == nil || !bytes.Equal(b.key, b.last) {
			p = b.partitionOf(rows, row)
		}
		if p.indexes = append(p.indexes, int32(row)); len(p.indexes) == 1 {
			b.used = append(b.used, p)
		}
	}
	for _, p := range b.used {
		b.groups, p.indexes = append(b.groups, bucket.Group{Bucket: p.bucket, Indexes: p.indexes}), p.indexes[:0]
	}
	return b.groups
}

func (b *builder) partitionOf(rows *record.Rows, row int) *partition {
	r := b.current
	p := r.byKey[string(b.key)]
	if p == nil {
		p = &partition{bucket: bucket.Bucket{Dir: r.dataDir}}
		for i, v := range r.valuesAt(rows, row) {
			p.bucket.Dir = path.Join(p.bucket.Dir, r.slicers[i].level(v))
		}
		r.byKey[string(b.key)] = p
	}
	return p
}

func (b *binding) valuesAt(rows *record.Rows, row int) []value {
	values := make([]value, len(b.slicers))
	for i, s := range b.slicers {
		values[i] = s.valueAt(s.column(rows.Columns), row)
	}
	return values
}

// NewFile implements format.Writer.
func (b *builder) NewFile(schema record.Schema, s *spool.Spool) format.File {
	return &file{b.Writer.NewFile(schema, s), b.current.binding}
}

// file takes its labels from its first row.
type file struct {
	format.File
	unlabelled *binding
}

func (f *file) Append(rows *record.Rows, indexes []int32) error {
	if b := f.unlabelled; b != nil {
		text, err := json.Marshal(note{b.uuid, b.spec.ID, b.valuesAt(rows, int(indexes[0]))})
		if err != nil {
			return err
		}
		parquet.Label(f.File, parquet.Labels{FieldIDs: b.ids, Note: string(text)})
		f.unlabelled = nil
	}
	return f.File.Append(rows, indexes)
}

func (b *builder) Finish() (sink.Output, error) {
	clear(b.routes)
	return b.Builder.Finish()
}

func (b *builder) Drop() {
	clear(b.routes)
	b.Builder.Drop()
}
