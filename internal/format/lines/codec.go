package lines

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/format/digest"
	"github.com/weir/weir/internal/job"
)

// maxLineBytes is above the largest record with every byte escaped.
const maxLineBytes = 1 << 30

var errCutShort = errors.New("the file ends in the middle of a line")

// NewJSONCodec returns the Codec of NewJSON's files.
func NewJSONCodec(c job.Compression) format.Codec { return jsonCodec{textCodec{c}} }

// NewTextCodec returns the Codec of NewText's files.
func NewTextCodec(c job.Compression) format.Codec { return textCodec{c} }

type textCodec struct{ compression job.Compression }

func (textCodec) Joinable(files []*io.SectionReader) (int, error) { return len(files), nil }

// Join copies the files as they are stored. It reads them too, since a damaged one would hide all after it.
func (c textCodec) Join(dst io.Writer, files []*io.SectionReader) error {
	r := newLineReader(c.compression, splitLines)
	for n, file := range files {
		if err := r.each(io.TeeReader(fromStart(file), dst), func([]byte) error { return nil }); err != nil {
			return format.InFile(n, files, err)
		}
	}
	return nil
}

func (c textCodec) Hashes(file *io.SectionReader, each func(uint64)) error {
	return newLineReader(c.compression, splitLines).each(fromStart(file), func(line []byte) error {
		each(digest.Of(line))
		return nil
	})
}

type jsonCodec struct{ textCodec }

func (c jsonCodec) Hashes(file *io.SectionReader, each func(uint64)) error {
	var hasher jsonHasher
	return newLineReader(c.compression, splitLines).each(fromStart(file), func(line []byte) error {
		hash, err := hasher.hash(line)
		if err == nil {
			each(hash)
		}
		return err
	})
}

func fromStart(file *io.SectionReader) io.Reader { return io.NewSectionReader(file, 0, file.Size()) }

// lineReader reads the lines of one file after another.
type lineReader struct {
	decompressor *codec.Decompressor
	split        bufio.SplitFunc
	buffer       []byte
}

func newLineReader(c job.Compression, split bufio.SplitFunc) *lineReader {
	return &lineReader{codec.NewDecompressor(c), split, make([]byte, 64<<10)}
}

// each passes on every line without its line break, until do fails.
func (r *lineReader) each(stored io.Reader, do func(line []byte) error) error {
	text, err := r.decompressor.Open(stored)
	if err != nil {
		return err
	}
	lines := bufio.NewScanner(text)
	lines.Buffer(r.buffer, maxLineBytes)
	lines.Split(r.split)
	for n := 1; lines.Scan(); n++ {
		if err := do(lines.Bytes()); err != nil {
			return fmt.Errorf("line %d: %w", n, err)
		}
	}
	return lines.Err()
}

func splitLines(text []byte, atEnd bool) (int, []byte, error) {
	return lineUpTo(bytes.IndexByte(text, '\n'), text, atEnd)
}

// lineUpTo answers a bufio.Scanner, given where text's first line ends, or -1.
func lineUpTo(end int, text []byte, atEnd bool) (int, []byte, error) {
	switch {
	case end >= 0:
		return end + 1, text[:end], nil
	case atEnd && len(text) > 0:
		return 0, nil, errCutShort
	default:
		return 0, nil, nil
	}
}
