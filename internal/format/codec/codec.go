// Package codec compresses blocks that each stand alone: Parquet pages, gzip
// members and zstd frames. No state passes from one block to the next, so any
// number of open files can share one Compressor.
package codec

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/weir/weir/internal/job"
)

const (
	// zstdWindow covers a whole block, at a tenth of the default window's memory.
	zstdWindow = 256 << 10

	// maxReused is the largest buffer that Reuse keeps.
	maxReused = 1 << 20
)

// Compressor compresses blocks for one goroutine.
type Compressor struct {
	compression job.Compression
	gzip        *gzip.Writer
	zstd        *zstd.Encoder
	out         []byte
}

// New returns a Compressor, which takes its memory when it is first used.
func New(compression job.Compression) *Compressor { return &Compressor{compression: compression} }

// Compress returns block's compressed form, which is valid until the next call or until block changes.
func (c *Compressor) Compress(block []byte) (out []byte, err error) {
	switch c.compression {
	case job.Uncompressed:
		return block, nil
	case job.Snappy:
		out = s2.EncodeSnappy(slices.Grow(c.out, s2.MaxEncodedLen(len(block))), block)
	case job.Gzip:
		out, err = c.gzipMember(block)
	case job.Zstd:
		out, err = c.zstdFrame(block)
	default:
		err = fmt.Errorf("unknown compression %q", c.compression)
	}
	c.out = Reuse(out)
	return out, err
}

// AsSnappy is Compress for a block that snappy would hardly shrink. It only marks the bytes as they are.
func (c *Compressor) AsSnappy(block []byte) []byte {
	const longLiteral = 63 << 2 // the tag of one whose length takes four bytes
	out := append(binary.AppendUvarint(c.out, uint64(len(block))), longLiteral)
	out = append(binary.LittleEndian.AppendUint32(out, uint32(len(block)-1)), block...)
	c.out = Reuse(out)
	return out
}

func (c *Compressor) gzipMember(block []byte) ([]byte, error) {
	if c.gzip == nil {
		c.gzip = gzip.NewWriter(nil)
	}
	out := bytes.NewBuffer(c.out)
	c.gzip.Reset(out)
	if _, err := c.gzip.Write(block); err != nil {
		return nil, err
	}
	err := c.gzip.Close()
	member := out.Bytes()
	*out = bytes.Buffer{} // the gzip writer still points here, and must not keep a huge member alive
	return member, err
}

func (c *Compressor) zstdFrame(block []byte) (frame []byte, err error) {
	if c.zstd == nil {
		c.zstd, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(zstdWindow),
			zstd.WithLowerEncoderMem(true), zstd.WithZeroFrames(true))
		if err != nil {
			return nil, err
		}
	}
	return c.zstd.EncodeAll(block, c.out), nil
}

// Reuse empties a buffer for the next block, or lets it go if a rare large value has grown it.
func Reuse[E any](buffer []E) []E {
	if cap(buffer) > maxReused {
		return nil
	}
	return buffer[:0]
}
