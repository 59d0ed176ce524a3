// Package lines writes files that hold a row on each line.
//
// A file gathers lines into a block, and compresses each block as a gzip member
// or zstd frame of its own. So an open file holds no compressor.
package lines

import (
	"unsafe"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// blockBytes is how much text a file gathers before it compresses it.
const blockBytes = 256 << 10

var endings = map[job.Compression]string{job.Gzip: ".gz", job.Zstd: ".zst"}

// appendLine appends row i, without a line break.
type appendLine func(dst []byte, rows *record.Rows, i int) []byte

// NewJSON returns a writer of JSON Lines. c is none, gzip or zstd.
func NewJSON(c job.Compression) format.Writer { return newWriter(".jsonl", c, new(jsonRows).appendRow) }

// NewText returns a writer of each row's source value, as it was sent. c is none, gzip or zstd.
func NewText(c job.Compression) format.Writer { return newWriter(".txt", c, appendSource) }

func appendSource(dst []byte, rows *record.Rows, i int) []byte { return append(dst, rows.Values[i]...) }

type writer struct {
	extension  string
	header     func(record.Schema) []byte // the first line of each file; nil for none
	appendLine appendLine
	compressor *codec.Compressor
}

func newWriter(extension string, c job.Compression, line appendLine) *writer {
	return &writer{extension: extension + endings[c], appendLine: line, compressor: codec.New(c)}
}

func (w *writer) Extension() string { return w.extension }

func (w *writer) NewFile(schema record.Schema, s *spool.Spool) format.File {
	f := &file{writer: w, spool: s}
	if w.header != nil {
		f.block = w.header(schema)
	}
	return f
}

type file struct {
	writer  *writer
	spool   *spool.Spool
	block   []byte
	extents []spool.Extent

	textBytes, storedBytes int64 // of the finished blocks, before and after compression
}

func (f *file) Append(rows *record.Rows, indexes []int32) error {
	for _, i := range indexes {
		f.block = append(f.writer.appendLine(f.block, rows, int(i)), '\n')
		if len(f.block) >= blockBytes {
			if err := f.endBlock(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *file) endBlock() error {
	stored, err := f.writer.compressor.Compress(f.block)
	if err != nil {
		return err
	}
	f.textBytes += int64(len(f.block))
	f.storedBytes += int64(len(stored))
	f.extents, err = f.spool.Append(f.extents, stored)
	f.block = codec.Reuse(f.block)
	return err
}

// Size expects the open block to shrink as the finished ones did.
func (f *file) Size() int64 {
	return f.storedBytes + int64(len(f.block))*(f.storedBytes+1)/(f.textBytes+1)
}

func (f *file) Memory() int64 {
	return int64(int(unsafe.Sizeof(*f)) + cap(f.block) + cap(f.extents)*int(unsafe.Sizeof(spool.Extent{})))
}

func (f *file) Spill() (err error) {
	if len(f.block) > 0 {
		err = f.endBlock()
	}
	f.block = nil
	return err
}

func (f *file) Finish() ([]spool.Extent, error) {
	if len(f.extents) == 0 && len(f.block) == 0 {
		err := f.endBlock() // zero bytes are not a gzip or zstd file
		return f.extents, err
	}
	err := f.Spill()
	return f.extents, err
}
