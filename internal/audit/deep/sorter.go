package deep

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/weir/weir/internal/spool"
)

// witness says where a hash was seen.
type witness uint8

const (
	inSource      witness = iota // a record makes this row, or is rejected with these bytes
	inSourceFrail                // it makes this row today, and may have made another under an older inferred schema
	maybeRejected                // a record has these bytes, and lies where some were rejected
	inFile                       // a live file holds this row or reject
	heldBack                     // a stored reject would make this row today
	inStray                      // a stray file holds this row
)

// entry is one sighting of a hash.
type entry struct {
	hash    uint64
	place   int64 // an offset, or a row's number
	origin  int32 // the index of a stretch, a file or a stray
	witness witness
}

const (
	entryMemory = 24
	entryBytes  = 21
	runBuffer   = 8 << 10 // for each sorted run, while they are merged
)

func (e entry) compare(f entry) int {
	if e.hash != f.hash {
		return cmp.Compare(e.hash, f.hash)
	}
	return cmp.Or(cmp.Compare(e.origin, f.origin), cmp.Compare(e.place, f.place))
}

// sorter keeps entries in the spool, in sorted runs. Unlike partitions by hash, these stay small when all rows are alike.
type sorter struct {
	spool   *spool.Spool
	limit   int
	entries []entry
	runs    [][]spool.Extent
	err     error
}

func newSorter(dir string, memory int64) *sorter {
	return &sorter{spool: spool.New(dir), limit: int(memory / entryMemory)}
}

// add keeps any error for merge.
func (s *sorter) add(e entry) {
	if s.entries = append(s.entries, e); len(s.entries) >= s.limit {
		s.flush()
	}
}

func (s *sorter) flush() {
	slices.SortFunc(s.entries, entry.compare)
	var run []spool.Extent
	var b [entryBytes]byte
	for i := 0; i < len(s.entries) && s.err == nil; i++ {
		e := s.entries[i]
		binary.LittleEndian.PutUint64(b[0:], e.hash)
		binary.LittleEndian.PutUint64(b[8:], uint64(e.place))
		binary.LittleEndian.PutUint32(b[16:], uint32(e.origin))
		b[20] = byte(e.witness)
		run, s.err = s.spool.Append(run, b[:])
	}
	s.runs, s.entries = append(s.runs, run), s.entries[:0]
}

// run is a sorted run that is being read.
type run struct {
	rest *bufio.Reader
	head entry
}

// advance returns io.EOF at the end.
func (r *run) advance() error {
	b, err := r.rest.Peek(entryBytes)
	if err != nil {
		return err
	}
	r.head = entry{binary.LittleEndian.Uint64(b), int64(binary.LittleEndian.Uint64(b[8:])), int32(binary.LittleEndian.Uint32(b[16:])), witness(b[20])}
	_, err = r.rest.Discard(entryBytes)
	return err
}

// runs is a heap.Interface.
type runs []*run

func (h runs) Len() int           { return len(h) }
func (h runs) Less(i, j int) bool { return h[i].head.compare(h[j].head) < 0 }
func (h runs) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *runs) Push(r any)        { *h = append(*h, r.(*run)) }

func (h *runs) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

// merge passes on all of the sorters' entries in order, until each fails.
func merge(sorters []*sorter, each func(entry) error) error {
	var open runs
	for _, s := range sorters {
		if s.flush(); s.err != nil {
			return s.err
		}
		s.entries = nil
		for _, extents := range s.runs {
			r := &run{rest: bufio.NewReaderSize(s.spool.Reader(extents), runBuffer)}
			if err := r.advance(); err == nil {
				heap.Push(&open, r)
			} else if !errors.Is(err, io.EOF) {
				return err
			}
		}
	}
	for len(open) > 0 {
		if err := each(open[0].head); err != nil {
			return err
		}
		switch err := open[0].advance(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return err
		}
	}
	return nil
}
