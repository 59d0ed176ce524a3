package batch

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/weir/weir/internal/record"
)

// MaxRunRecords is the most records that one walk returns.
const MaxRunRecords = 4096

var (
	errMalformed = errors.New("a record in it is malformed")
	errRunFull   = errors.New("the run is full")
)

// Unreadable reports a batch that has the right checksum and still cannot be read.
type Unreadable struct {
	Span  record.Span
	Cause error
}

func (e *Unreadable) Error() string {
	return fmt.Sprintf("the batch at offsets %s cannot be read: %v", e.Span, e.Cause)
}

// openBatch is the batch that a set is being walked through.
type openBatch struct {
	stored           // nil between batches
	body      []byte // unread records: in the reply, in the window, or parked
	more      bool   // body is not all that is left of the batch
	read      int32  // records, whether or not they were delivered
	nextDelta int64  // the least offset delta that the next record may have
}

// Walker turns sets into runs of records. It owns the memory that runs are made of.
type Walker struct {
	window   window
	runBytes int

	records []record.Record
	headers []record.Header
	bytes   int // of the keys and values in records
}

// NewWalker returns a walker whose runs end with the record that takes their
// keys and values past runBytes. Between runs it keeps about memory bytes at most.
func NewWalker(runBytes, memory int) *Walker {
	return &Walker{runBytes: runBytes, window: newWindow(runBytes, memory)}
}

// SetParking sets how many decompressed bytes a set may keep while others are
// walked. When those are used up, its batch is decompressed again.
func (w *Walker) SetParking(bytes int) { w.window.parking = bytes }

// Release ends the life of the last run, and lets go of what only it needed.
func (w *Walker) Release() {
	clear(w.records)
	clear(w.headers)
	w.records, w.headers, w.bytes = w.records[:0], w.headers[:0], 0
	w.window.rewind()
}

// Forget lets go of the batch that a set has open, which will not be walked again.
func (w *Walker) Forget(s *Set) {
	if w.window.owner == &s.open {
		w.window.owner = nil
		w.window.closeStream()
	}
}

// Walk returns up to most of the set's next committed records, and moves s.At
// past them and whatever else it can. They are valid until the next Walk or
// Release. Those returned with an error, an *Unreadable, come before the fault.
func (w *Walker) Walk(s *Set, most int) ([]record.Record, error) {
	w.Release()
	s.atRecord = false
	err := w.walk(s, min(most, MaxRunRecords))
	if s.Done() {
		w.Forget(s)
	}
	if err == nil || errors.Is(err, errRunFull) {
		return w.records, nil
	}
	return w.records, &Unreadable{record.Span{First: s.open.first(), Next: s.open.next()}, err}
}

func (w *Walker) walk(s *Set, most int) error {
	for !s.Done() {
		var err error
		switch {
		case s.open.stored != nil:
			err = w.walkBatch(s, most)
		case len(s.data) > 0:
			err = s.openNext()
		default:
			s.At = s.End
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// openNext opens the next batch, or passes it if it has nothing to deliver.
func (s *Set) openNext() error {
	b := s.data[:s.data.size()]
	s.data, s.open = s.data[len(b):], openBatch{stored: b}
	committed, err := s.committed(b)
	switch {
	case err != nil:
		return err
	case !committed || b.next() <= s.At.Offset:
		s.pass(b)
		s.open = openBatch{}
	case b.codec() == codecNone:
		s.open.body = b.payload()
	default:
		s.open.more = true
	}
	return nil
}

// walkBatch takes records until the open batch, the set or the run ends.
func (w *Walker) walkBatch(s *Set, most int) error {
	b := &s.open
	for len(b.body) > 0 || b.more {
		if w.takePlain(s, most); s.Done() {
			return nil
		} else if len(b.body) == 0 && !b.more {
			break
		}
		f := fields{data: b.body}
		size := f.varint()
		var err error
		if f.failed() || size < 0 || size > int64(len(b.body)-f.at) {
			err = w.extend(b, f, size)
		} else {
			f.data = b.body[:f.at+int(size)]
			err = w.take(s, &f, most)
		}
		if err != nil || s.Done() {
			return err
		}
	}
	if b.read != b.count() {
		return fmt.Errorf("it declares %d records and holds %d", b.count(), b.read)
	}
	w.Forget(s) // the next batch may not use the window
	s.pass(b.stored)
	s.open = openBatch{}
	return nil
}

// extend gets more of a record that is not all in b.body. f has read its size, or failed to.
func (w *Walker) extend(b *openBatch, f fields, size int64) error {
	need := len(b.body) + 1
	switch {
	case !b.more || size < 0 || f.failed() && len(b.body) >= binary.MaxVarintLen64:
		return errMalformed
	case size > MaxBytes:
		return tooLarge("a record in it", size)
	case !f.failed():
		need = f.at + int(size)
	}
	return w.window.fill(b, need, len(w.records) == 0)
}

// take consumes the record that f holds, and adds it to the run unless it comes before s.At.
func (w *Walker) take(s *Set, f *fields, most int) error {
	b := &s.open
	timeDelta, delta := f.deltas()
	if f.failed() || delta < b.nextDelta || delta > int64(b.int32At(lastDeltaAt)) {
		return errMalformed
	}
	switch offset := b.first() + delta; {
	case offset >= s.End.Offset:
		s.At = s.End
	case offset < s.At.Offset:
	case len(w.records) >= most || w.bytes > w.runBytes || len(w.headers) > MaxHeaders:
		s.atRecord = true
		return errRunFull
	default:
		if err := w.add(f, offset, b.timestamp(timeDelta)); err != nil {
			return err
		}
		s.At = Place{offset + 1, b.epoch()}
	}
	b.body, b.read, b.nextDelta = b.body[len(f.data):], b.read+1, delta+1
	return nil
}

func (b stored) timestamp(delta int64) int64 {
	if b.has(logAppendTimeBit) {
		return b.int64At(maxTimestampAt)
	}
	return b.int64At(firstTimestampAt) + delta
}

func (w *Walker) add(f *fields, offset, timestamp int64) error {
	key, value, count := f.bytes(), f.bytes(), f.varint()
	if count > MaxHeaders {
		return fmt.Errorf("a record in it has %d headers, over the limit of %d", count, MaxHeaders)
	}
	var headers []record.Header
	if count > 0 {
		for range count {
			w.headers = append(w.headers, record.Header{Key: f.bytes(), Value: f.bytes()})
		}
		end := len(w.headers)
		headers = w.headers[end-int(count) : end : end]
	}
	if count < 0 || f.at != len(f.data) {
		return errMalformed
	}
	w.records = append(w.records, record.Record{Offset: offset, Timestamp: timestamp, Key: key, Value: value, Headers: headers})
	w.bytes += len(key) + len(value)
	return nil
}
