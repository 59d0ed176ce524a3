package files

import (
	"bytes"
	"context"
	"encoding/json"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/spool"
)

const rejectsExtension = ".rejects"

// rejectsFiles gathers all of a batch's rejects.
type rejectsFiles struct {
	files []rejectsFile
	size  int64
}

type rejectsFile struct {
	extents    []spool.Extent
	rows, size int64
	parts      ledger.Parts
}

func (fs *rejectsFiles) append(s *spool.Spool, p record.Partition, o *record.Outcomes) error {
	for _, reject := range o.Rejects {
		text, err := json.Marshal(sink.Store(p, reject))
		if err != nil {
			return err
		}
		if len(fs.files) == 0 || fs.files[len(fs.files)-1].size >= sink.MaxRejectsBytes {
			fs.files = append(fs.files, rejectsFile{})
		}
		f := &fs.files[len(fs.files)-1]
		if f.extents, err = s.Append(f.extents, append(text, '\n')); err != nil {
			return err
		}
		f.rows++
		f.parts = f.parts.With(ledger.Part{Cursor: o.Cursor, Span: record.Span{First: reject.Record.Offset, Next: reject.Record.Offset + 1}, Rows: 1})
		f.size += int64(len(text)) + 1
		fs.size += int64(len(text)) + 1
	}
	return nil
}

// Rejects implements sink.Sink.
func (s *Sink) Rejects(ctx context.Context, f ledger.File, each func(record.Partition, record.Reject) error) error {
	content, err := s.Store.Read(ctx, f.Path)
	if err != nil {
		return err
	}
	var sum ledger.Checksum
	if _, _ = sum.Write(content); sum.CRC32C != f.CRC32C {
		return halt.Errorf(halt.Mismatch, "%s/%s has changed since it was committed", s.Root, f.Path).Try("put the original back")
	}
	for text := range bytes.Lines(content) {
		var line sink.StoredReject
		if err := json.Unmarshal(text, &line); err != nil {
			return halt.Errorf(halt.Failed, "%s/%s: %w", s.Root, f.Path, err)
		}
		if err := each(line.Partition, line.Reject()); err != nil {
			return err
		}
	}
	return nil
}
