package files

import (
	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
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
	size, memory   int64 // as last counted in the batch's sums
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
