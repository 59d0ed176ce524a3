package engine

import (
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// lossesToBench is how many times running a lane loses a cursor before it leaves it to the winner.
const lossesToBench = 2

// track is a cursor as the ledger has it, and how far the lane has read beyond that.
type track struct {
	ledger.Cursor
	next            int64
	token           string
	newest, opening int64
	spans           []ledger.Span // read since the last batch was cut

	losses  int       // moves by others since the lane last moved it
	movedAt time.Time // when the lane saw the last of those
}

func (t *track) benched() bool { return t.losses >= lossesToBench }

func (t *track) rewind() {
	t.next, t.token, t.newest, t.opening, t.spans = t.Next, t.Token, t.Newest, t.Opening, nil
}

// tracks holds a lane's place in each of its partitions, and keeps its supplier there.
type tracks struct {
	supplier source.Supplier
	patience time.Duration // a benched cursor that is still for this long has lost its worker

	ranges  map[record.Partition]plan.Range
	all     map[record.Partition][]*track // in order
	byID    map[int64]*track
	current map[record.Partition]*track // the one being read, where there is one
	left    []record.Partition          // those that it has lost, and may still have in the batch
	limits  map[int64]int64             // while a batch is read again: where it ends, by cursor

	rests map[string]rest // the topics that wait for something to decode them with

	done   *atomic.Int64 // the run's count of offsets read
	unread int64         // the offsets that a bounded lane has to go, or -1 before it has counted them
}

func newTracks(supplier source.Supplier, done *atomic.Int64, patience time.Duration) *tracks {
	return &tracks{
		supplier: supplier, patience: patience, done: done, unread: -1,
		rests: map[string]rest{}, all: map[record.Partition][]*track{}, byID: map[int64]*track{}, current: map[record.Partition]*track{},
	}
}

// update takes in a view of the ledger, which may be older than the lane's own.
// It reports whether the batch holds records of a cursor that another has moved.
func (ts *tracks) update(ranges map[record.Partition]plan.Range, cursors []ledger.Cursor, now time.Time) (spoiled bool) {
	moved := map[record.Partition]bool{}
	before := ts.ranges
	ts.ranges = ranges
	for p := range before {
		if _, ours := ranges[p]; !ours {
			ts.left = append(ts.left, p)
		}
	}
	for _, c := range cursors {
		if _, ours := ranges[c.Partition]; !ours {
			continue
		}
		switch t := ts.byID[c.ID]; {
		case t == nil:
			ts.insert(c)
		case c.Version > t.Version:
			moved[c.Partition], spoiled = true, spoiled || len(t.spans) > 0
			t.Cursor, t.losses, t.movedAt = c, t.losses+1, now
			if _, held := before[c.Partition]; !held { // it was another's to move
				t.losses = 0
			}
			t.rewind()
		case t.benched() && now.Sub(t.movedAt) > ts.patience:
			t.losses = 0
		}
	}
	var seek []record.Partition
	for p := range ts.all {
		if moved[p] || ts.pick(p) != ts.current[p] {
			seek = append(seek, p)
		}
	}
	if len(seek) > 0 {
		ts.seek(seek...)
	}
	return spoiled
}

func (ts *tracks) insert(c ledger.Cursor) {
	t := &track{Cursor: c, next: c.Next, token: c.Token, newest: c.Newest, opening: c.Opening}
	i, _ := slices.BinarySearchFunc(ts.all[c.Partition], t, func(t, u *track) int { return t.Compare(u.Cursor) })
	ts.all[c.Partition], ts.byID[c.ID] = slices.Insert(ts.all[c.Partition], i, t), t
}

// pick returns the partition's lowest track that has something to read, or nil.
func (ts *tracks) pick(p record.Partition) *track {
	r, ours := ts.ranges[p]
	for _, t := range ts.all[p] {
		if ours && !ts.rests[p.Topic].resting && r.Takes(t.Cursor) && t.next < ts.limit(t) && !t.benched() {
			return t
		}
	}
	return nil
}

func (ts *tracks) stop(t *track) int64 { return min(t.End, ts.ranges[t.Partition].To) }

// limit is where reading stops for now.
func (ts *tracks) limit(t *track) int64 {
	if ts.confined() {
		return min(ts.stop(t), ts.limits[t.ID])
	}
	return ts.stop(t)
}

func (ts *tracks) confined() bool { return ts.limits != nil }

// confine keeps reading within limits, or with nil lets it go on.
func (ts *tracks) confine(limits map[int64]int64) {
	ts.limits = limits
	ts.reset(func(*track) {})
}

// seek puts the supplier where the partitions' tracks are.
func (ts *tracks) seek(partitions ...record.Partition) {
	for _, p := range partitions {
		if ts.current[p] = ts.pick(p); ts.current[p] == nil {
			delete(ts.current, p)
		}
	}
	ts.supplier.Assign(slices.Collect(maps.Keys(ts.current)))
	for _, p := range partitions {
		if t := ts.current[p]; t != nil {
			ts.supplier.Seek(p, source.Position{Identity: t.Identity, Offset: t.next, Token: t.token}, ts.limit(t))
		}
	}
	ts.recount()
}

// recount tells the run how many offsets have been read since the last count, by this lane or by other workers.
func (ts *tracks) recount() {
	var unread int64
	for p, r := range ts.ranges {
		for _, t := range ts.all[p] {
			if r.To != source.Endless && r.Takes(t.Cursor) {
				unread += ts.stop(t) - t.next
			}
		}
	}
	if ts.unread >= 0 {
		ts.done.Add(ts.unread - unread)
	}
	ts.unread = unread
}

// reading returns the track that the partition's runs belong to, or nil.
func (ts *tracks) reading(p record.Partition) *track { return ts.current[p] }

// advance adds a span to the batch.
func (ts *tracks) advance(p record.Partition, span ledger.Span, token string) {
	t := ts.current[p]
	if last := len(t.spans) - 1; last >= 0 && t.spans[last].Kind == span.Kind {
		t.spans[last].Next = span.Next
		t.spans[last].Add(span.Counts)
	} else {
		span.Cursor, span.First = t.ID, t.next
		t.spans = append(t.spans, span)
	}
	if ts.ranges[p].To != source.Endless {
		ts.done.Add(span.Next - t.next)
		ts.unread -= span.Next - t.next
	}
	if len(ts.rests) > 0 && !ts.rests[p.Topic].resting && span.Read() > 0 {
		delete(ts.rests, p.Topic)
	}
	if t.next, t.token = span.Next, token; t.next == ts.limit(t) {
		ts.seek(p)
	}
}

// skip records that the log has lost everything below an offset, and carries on from there.
func (ts *tracks) skip(p record.Partition, earliest int64) {
	lost := record.Span{Next: min(earliest, ts.limit(ts.current[p]))}
	ts.advance(p, ledger.Span{Kind: ledger.Lost, Span: lost}, "")
	ts.seek(p)
}

// cut ends the batch, and returns its spans with its cursors as they shall be.
func (ts *tracks) cut() (cursors []ledger.Cursor, spans []ledger.Span) {
	for _, p := range plan.Sorted(ts.all) {
		for _, t := range ts.all[p] {
			if len(t.spans) > 0 {
				c := t.Cursor
				c.Next, c.Token, c.Newest, c.Opening = t.next, t.token, t.newest, t.opening
				cursors, spans, t.spans = append(cursors, c), append(spans, t.spans...), nil
			}
		}
	}
	return cursors, spans
}

// landed notes that the ledger has swapped the cursors that cut returned.
func (ts *tracks) landed(cursors []ledger.Cursor) {
	for _, c := range cursors {
		t := ts.byID[c.ID]
		c.Version++
		t.Cursor, t.losses = c, 0
	}
}

// rewind goes back to what the ledger holds.
func (ts *tracks) rewind() { ts.reset((*track).rewind) }

// unbench takes up the cursors that were left to other workers.
func (ts *tracks) unbench() { ts.reset(func(t *track) { t.losses = 0 }) }

func (ts *tracks) reset(change func(*track)) {
	for _, group := range ts.all {
		for _, t := range group {
			change(t)
		}
	}
	ts.seek(slices.Collect(maps.Keys(ts.all))...)
}

// idle reports whether there is nothing to read.
func (ts *tracks) idle() bool { return len(ts.current) == 0 && !ts.resting() }

// stranded reports whether the batch holds records of a partition that is no longer the lane's.
func (ts *tracks) stranded() bool {
	for _, p := range ts.left {
		if _, ours := ts.ranges[p]; !ours && slices.ContainsFunc(ts.all[p], func(t *track) bool { return len(t.spans) > 0 }) {
			return true
		}
	}
	ts.left = nil
	return false
}

// committed reports whether the ledger has all of the lane's ranges.
func (ts *tracks) committed() bool {
	if !ts.idle() {
		return false
	}
	for p, r := range ts.ranges {
		if slices.ContainsFunc(ts.all[p], func(t *track) bool { return r.Takes(t.Cursor) }) {
			return false
		}
	}
	return true
}
