// Package parquet writes Parquet files, in the forms that old readers know too.
//
// Each column gathers PLAIN values until it has a page. Only then does it find
// their bounds, look them up in its dictionary, compress them and hand the page
// to the spool. A file's extents put those pages in order, so a row group of any
// size costs only its open pages and dictionaries in memory.
package parquet

import (
	"bytes"
	"hash/crc32"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// limits say when each part of a file ends.
type limits struct {
	page       int   // PLAIN bytes and levels
	dictionary int64 // PLAIN bytes that it has or is heading for; the chunk's later pages go without
	group      int64 // stored bytes

	// spilledGroup ends a row group that has lost its dictionaries to Spill, so that new ones can start.
	spilledGroup int64
}

var defaultLimits = limits{page: 60 << 10, dictionary: 1 << 20, group: 128 << 20, spilledGroup: 16 << 20}

var codecs = map[job.Compression]meta.CompressionCodec{
	job.Uncompressed: meta.Uncompressed, job.Snappy: meta.Snappy, job.Gzip: meta.Gzip, job.Zstd: meta.Zstd,
}

type writer struct {
	limits     limits
	codec      meta.CompressionCodec
	compressor *codec.Compressor

	// Scratch space, shared by all files.
	present []int32  // the rows of a run that are not null
	entries []places // those of a run's lists and maps, by depth
	recent  recentArrays
	ids     []uint32 // a page's dictionary indexes
	body    []byte   // a page before compression
	header  meta.PageHeader
	encoded bytes.Buffer
	encoder *thrift.Encoder // writes to encoded
}

// NewWriter returns a writer of Parquet files whose pages are compressed with c.
func NewWriter(c job.Compression) format.Writer { return newWriter(c, defaultLimits) }

func newWriter(c job.Compression, l limits) *writer {
	w := &writer{limits: l, codec: codecs[c], compressor: codec.New(c)}
	w.encoder = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&w.encoded))
	return w
}

func (w *writer) Extension() string { return ".parquet" }

func (w *writer) NewFile(schema record.Schema, s *spool.Spool) format.File {
	return newFile(w, schema, s)
}

// pages are finished pages, in the spool.
type pages struct {
	extents              []spool.Extent
	uncompressed, stored int64 // bytes, with their headers
	rests                int   // how many of the next are not worth compressing
}

// A page of random ids, which snappy shrinks by under a sixteenth, still takes it a twentieth of a job's time.
// So the next few go as they are. Small pages say too little of those to come.
const (
	futileShare   = 16
	restingPages  = 15
	minJudgedPage = 16 << 10
)

func (w *writer) compress(dst *pages, body []byte) ([]byte, error) {
	if dst.rests > 0 {
		dst.rests--
		return w.compressor.AsSnappy(body), nil
	}
	stored, err := w.compressor.Compress(body)
	if w.codec == meta.Snappy && len(body) >= minJudgedPage && len(stored) > len(body)-len(body)/futileShare {
		dst.rests = restingPages
	}
	return stored, err
}

// writePage compresses body, completes its header, and adds both to dst.
func (w *writer) writePage(s *spool.Spool, dst *pages, header meta.PageHeader, body []byte) error {
	stored, err := w.compress(dst, body)
	if err != nil {
		return err
	}
	describePage(&header, body, stored)
	encoded, err := w.encodeHeader(header)
	if err != nil {
		return err
	}
	dst.uncompressed += int64(len(encoded) + len(body))
	dst.stored += int64(len(encoded) + len(stored))
	if dst.extents, err = s.Append(dst.extents, encoded); err != nil {
		return err
	}
	dst.extents, err = s.Append(dst.extents, stored)
	return err
}

// describePage gives a header its sizes and checksum.
func describePage(header *meta.PageHeader, body, stored []byte) {
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(body)), int32(len(stored))
	header.CRC = int32(crc32.ChecksumIEEE(stored))
}

// encodeHeader returns bytes that are valid until the next call.
func (w *writer) encodeHeader(header meta.PageHeader) ([]byte, error) {
	w.header = header // encoding a local would move it to the heap
	w.encoded.Reset()
	err := w.encoder.Encode(&w.header)
	return w.encoded.Bytes(), err
}
