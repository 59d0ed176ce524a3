package lines

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/format/digest"
	"github.com/weir/weir/internal/job"
)

var (
	errNoHeader = errors.New("the file has no header")
	errEnough   = errors.New("enough has been read")
)

// NewCodec returns the Codec of NewWriter's files.
func (f CSV) NewCodec(c job.Compression) format.Codec { return csvCodec{c, f.delimiter()} }

type csvCodec struct {
	compression job.Compression
	delimiter   byte
}

// Joinable finds no clash, since the files hold no types.
func (csvCodec) Joinable(files []*io.SectionReader) (int, error) { return len(files), nil }

// Join moves fields as they are spelled. It compresses them again, since each file's first block starts with its header.
func (c csvCodec) Join(dst io.Writer, files []*io.SectionReader) error {
	r := newLineReader(c.compression, splitRows)
	header, err := c.joinHeaders(r, files)
	if err != nil {
		return err
	}
	out := blockWriter{dst: dst, compressor: codec.New(c.compression)}
	out.block = append(bytes.Join(header, []byte{c.delimiter}), '\n')
	for n, file := range files {
		sources := make([]int, len(header))
		err := c.each(r, file, func(names [][]byte) error {
			for _, pair := range format.Align(header, names, nameOf) {
				sources[pair.Old] = pair.New
			}
			return nil
		}, func(fields [][]byte) error {
			out.block = c.appendFields(out.block, fields, sources)
			return out.endBlockAt(blockBytes)
		})
		if err != nil {
			return format.InFile(n, files, err)
		}
	}
	return out.endBlockAt(1)
}

func nameOf(field []byte) string { return string(field) }

func (c csvCodec) joinHeaders(r *lineReader, files []*io.SectionReader) (header [][]byte, _ error) {
	for n, file := range files {
		err := c.each(r, file, func(names [][]byte) error {
			var joined [][]byte
			for _, pair := range format.Align(header, names, nameOf) {
				if pair.Old >= 0 {
					joined = append(joined, header[pair.Old])
				} else {
					joined = append(joined, slices.Clone(names[pair.New]))
				}
			}
			header = joined
			return errEnough
		}, nil)
		if !errors.Is(err, errEnough) {
			return nil, format.InFile(n, files, err)
		}
	}
	return header, nil
}

// appendFields appends a line of the fields at the given indexes, with a null for each -1.
func (c csvCodec) appendFields(dst []byte, fields [][]byte, sources []int) []byte {
	for _, i := range sources {
		if i >= 0 {
			dst = append(dst, fields[i]...)
		}
		dst = append(dst, c.delimiter)
	}
	dst[len(dst)-1] = '\n'
	return dst
}

func (c csvCodec) Hashes(file *io.SectionReader, each func(uint64)) error {
	var hasher fieldHasher
	var columns []uint64
	return c.each(newLineReader(c.compression, splitRows), file, func(names [][]byte) error {
		for _, name := range names {
			columns = append(columns, digest.Of(name))
		}
		return nil
	}, func(fields [][]byte) error {
		sum := uint64(0)
		for i, field := range fields {
			if len(field) > 0 {
				sum += digest.Chain(columns[i], hasher.hash(field))
			}
		}
		each(sum)
		return nil
	})
}

// each passes on the fields of a file's header, and then those of each row, with their quotes.
func (c csvCodec) each(r *lineReader, file *io.SectionReader, header, row func(fields [][]byte) error) error {
	var fields [][]byte
	columns := 0
	err := r.each(fromStart(file), func(line []byte) error {
		switch fields = splitFields(fields[:0], line, c.delimiter); columns {
		case 0:
			columns = len(fields)
			return header(fields)
		case len(fields):
			return row(fields)
		default:
			return fmt.Errorf("it has %d fields, and the header has %d", len(fields), columns)
		}
	})
	if err == nil && columns == 0 {
		return errNoHeader
	}
	return err
}

// blockWriter compresses text a block at a time.
type blockWriter struct {
	dst        io.Writer
	compressor *codec.Compressor
	block      []byte
}

// endBlockAt writes the block if it has that many bytes.
func (w *blockWriter) endBlockAt(size int) error {
	if len(w.block) < size {
		return nil
	}
	stored, err := w.compressor.Compress(w.block)
	if err == nil {
		_, err = w.dst.Write(stored)
	}
	w.block = codec.Reuse(w.block)
	return err
}
