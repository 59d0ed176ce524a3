package codec

import (
	"errors"
	"io"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/weir/weir/internal/job"
)

// maxZstdWindow is the most that the zstd command accepts unasked.
const maxZstdWindow = 128 << 20

// Decompressor reads one series of gzip members or zstd frames after another, for one goroutine.
type Decompressor struct {
	compression job.Compression
	gzip        gzip.Reader
	zstd        *zstd.Decoder
}

// NewDecompressor returns a Decompressor. compression is none, gzip or zstd.
func NewDecompressor(compression job.Compression) *Decompressor {
	return &Decompressor{compression: compression}
}

// Open returns what stored holds, which can be read until the next call.
func (d *Decompressor) Open(stored io.Reader) (_ io.Reader, err error) {
	switch d.compression {
	case job.Gzip:
		if err = d.gzip.Reset(stored); errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		return &d.gzip, err
	case job.Zstd:
		if d.zstd == nil { // with a concurrency of 1 it starts no goroutine, and needs no Close
			d.zstd, err = zstd.NewReader(stored, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
			return d.zstd, err
		}
		return d.zstd, d.zstd.Reset(stored)
	default:
		return stored, nil
	}
}
