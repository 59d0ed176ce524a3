// Package spool keeps a batch's output on local disk until it is uploaded.
//
// All of a batch's files share one spool, each as a list of extents. So a batch
// takes one descriptor however many files it has, and a format can write parts
// as they fill up and put them in order at the end.
package spool

import (
	"errors"
	"fmt"
	"io"
	"os"
)

// bufferSize is how much a spool gathers for one write. A batch that is smaller never touches the disk.
const bufferSize = 256 << 10

// Extent is a stretch of a spool.
type Extent struct{ Offset, Length int64 }

// Spool is an append-only scratch file. Readers may run together once writing has ended.
type Spool struct {
	dir     string
	file    *os.File
	flushed int64
	buffer  []byte

	batch  bool // see NewBatch
	failed bool // the disk may be full, so the file is not to be kept
}

// New returns an empty spool that overflows into dir.
func New(dir string) *Spool { return &Spool{dir: dir} }

// Append copies data into the spool, and adds its place to extents.
func (s *Spool) Append(extents []Extent, data []byte) ([]Extent, error) {
	offset := s.flushed + int64(len(s.buffer))
	if len(s.buffer)+len(data) <= bufferSize {
		s.buffer = append(s.buffer, data...)
	} else if err := s.flush(data); err != nil {
		s.failed = true
		return extents, fmt.Errorf("spool in %s: %w", s.dir, err)
	}
	if last := len(extents) - 1; last >= 0 && extents[last].Offset+extents[last].Length == offset {
		extents[last].Length += int64(len(data))
		return extents, nil
	}
	return append(extents, Extent{offset, int64(len(data))}), nil
}

// flush writes the buffer and then data to the file.
func (s *Spool) flush(data []byte) error {
	if s.file == nil {
		file, err := s.acquire()
		if err != nil {
			return err
		}
		s.file = file
	}
	for _, part := range [...][]byte{s.buffer, data} {
		if _, err := s.file.WriteAt(part, s.flushed); err != nil {
			return err
		}
		s.flushed += int64(len(part))
	}
	s.buffer = s.buffer[:0]
	return nil
}

// openUnnamed returns a file with no name, so that a killed process leaves nothing behind.
func openUnnamed(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "weir-spool-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// Check reports whether spools can be made in dir, which it creates if need be.
func Check(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := openUnnamed(dir)
	if err != nil {
		return err
	}
	return file.Close()
}

// Reader returns the extents' bytes, one after another.
func (s *Spool) Reader(extents []Extent) io.Reader { return &reader{spool: s, extents: extents} }

// Keep copies content into the spool, and returns a reader of the copy.
func (s *Spool) Keep(content io.Reader) (*io.SectionReader, error) {
	start := s.flushed + int64(len(s.buffer))
	length, err := io.Copy(appender{s}, content)
	return io.NewSectionReader(s, start, length), err
}

type appender struct{ *Spool }

func (a appender) Write(data []byte) (int, error) {
	_, err := a.Append(nil, data)
	return len(data), err
}

// ReadAt implements io.ReaderAt.
func (s *Spool) ReadAt(p []byte, offset int64) (int, error) {
	held := Extent{offset, max(min(int64(len(p)), s.flushed+int64(len(s.buffer))-offset), 0)}
	if held.Length == 0 && len(p) > 0 {
		return 0, io.EOF
	}
	return s.Reader([]Extent{held}).Read(p)
}

// Close frees the spool's memory and disk.
func (s *Spool) Close() {
	if s.file != nil {
		s.retire()
	}
	*s = Spool{dir: s.dir, batch: s.batch}
}

type reader struct {
	spool   *Spool
	extents []Extent
	done    int64 // bytes already read of extents[0]
}

// Read fills p across extents, so that small extents do not become small writes.
func (r *reader) Read(p []byte) (int, error) {
	total := 0
	for total < len(p) {
		if len(r.extents) == 0 {
			return total, io.EOF
		}
		extent := r.extents[0]
		want := min(int64(len(p)-total), extent.Length-r.done)
		n, err := r.spool.readSome(p[total:total+int(want)], extent.Offset+r.done)
		total += n
		if err != nil {
			return total, fmt.Errorf("spool in %s: %w", r.spool.dir, err)
		}
		if r.done += int64(n); r.done == extent.Length {
			r.extents, r.done = r.extents[1:], 0
		}
	}
	return total, nil
}

// readSome reads from the file or from the buffer, whichever holds offset.
func (s *Spool) readSome(p []byte, offset int64) (int, error) {
	if offset >= s.flushed {
		return copy(p, s.buffer[offset-s.flushed:]), nil
	}
	return s.file.ReadAt(p[:min(int64(len(p)), s.flushed-offset)], offset)
}
