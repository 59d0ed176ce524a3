package deep

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"regexp"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/digest"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// hasher finds the hashes that records would have in a file. One goroutine uses it.
type hasher struct {
	*Config
	decoder engine.Decoder
	writer  format.Writer // nil if rows go to no file, and then their hashes are 0
	indexes []int32
	hashes  []uint64
	written bytes.Buffer
}

// hash decodes the records, writes their rows as the sink would, and reads that back.
func (h *hasher) hash(ctx context.Context, p record.Partition, records []record.Record, row func(*record.Record, uint64), reject func(*record.Record)) error {
	for len(records) > 0 {
		outcomes, err := h.decoder.Decode(ctx, p, records)
		if err != nil {
			return err
		}
		for _, r := range outcomes.Rejects {
			reject(r.Record)
		}
		if h.writer == nil {
			for _, r := range outcomes.Rows.Records {
				row(r, 0)
			}
		} else if outcomes.Rows.Len() > 0 {
			if err := h.hashRows(outcomes.Rows, row); err != nil {
				return fmt.Errorf("%s: the rows from offset %d: %w", p, records[0].Offset, err)
			}
		}
		records = records[outcomes.Counts().Read():]
	}
	return nil
}

func (h *hasher) hashRows(rows *record.Rows, each func(*record.Record, uint64)) error {
	if err := h.write(rows); err != nil {
		return err
	}
	h.hashes = h.hashes[:0]
	file := bytes.NewReader(h.written.Bytes())
	if err := h.WriterCodec.Hashes(io.NewSectionReader(file, 0, file.Size()), func(hash uint64) { h.hashes = append(h.hashes, hash) }); err != nil {
		return err
	}
	rest := h.hashes
	for i, r := range rows.Records {
		lines := 1
		if h.Job.Sink.Format == job.Text {
			lines += bytes.Count(rows.Values[i], []byte("\n"))
		}
		if len(rest) < lines {
			return fmt.Errorf("%d were written, and only %d read back", rows.Len(), len(h.hashes))
		}
		for _, hash := range rest[:lines] {
			each(r, hash)
		}
		rest = rest[lines:]
	}
	return nil
}

func (h *hasher) write(rows *record.Rows) error {
	for len(h.indexes) < rows.Len() {
		h.indexes = append(h.indexes, int32(len(h.indexes)))
	}
	s := spool.New(h.SpoolDir)
	defer s.Close()
	file := h.writer.NewFile(rows.Schema, s)
	if err := file.Append(rows, h.indexes[:rows.Len()]); err != nil {
		return err
	}
	extents, err := file.Finish()
	if err != nil {
		return err
	}
	h.written.Reset()
	_, err = h.written.ReadFrom(s.Reader(extents))
	return err
}

// hashRecord hashes a record's place and all of its bytes, as a stored reject keeps them.
func hashRecord(p record.Partition, r *record.Record) uint64 {
	hash := digest.Of([]byte(p.Topic))
	for _, part := range [...]uint64{uint64(p.Number), uint64(r.Offset), uint64(r.Timestamp), digest.Of(r.Key), digest.Of(r.Value)} {
		hash = digest.Chain(hash, part)
	}
	for _, header := range r.Headers {
		hash = digest.Chain(hash, digest.Chain(digest.Of(header.Key), digest.Of(header.Value)))
	}
	return hash
}

// untyped matches JSON that may hold a list or an object with nothing in it to give it a type. That is
// rescued until another record does, and lanes take up a new schema at different times, so its row is not certain.
var untyped = regexp.MustCompile(`\[\s*(\]|null)|\{\s*(\}|"(\\.|[^"\\])*"\s*:\s*null)`)

func isFrail(value []byte) bool { return untyped.Match(value) }
