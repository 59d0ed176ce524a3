package sim_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	lateness   = 10 * time.Second
	longestRun = 12 // offsets
)

var identity = source.Identity{Cluster: "cluster", TopicID: "topic"}

// entry is a record, with the truth about it. Its serial number is its place in world.entries, and its field n.
type entry struct {
	record.Partition
	record.Record
	serial int
	time   time.Time
	key    int // the serial number of the entry that it repeats, or its own
	bad    bool
	late   bool
}

// log is one partition. Its offsets have gaps.
type log struct {
	entries []*entry
	end     int64
}

func (l *log) within(s record.Span) []*entry {
	find := func(offset int64) int {
		i, _ := slices.BinarySearchFunc(l.entries, offset, func(e *entry, offset int64) int { return int(e.Offset - offset) })
		return i
	}
	return l.entries[find(s.First):find(s.Next)]
}

func (w *world) partitions() []record.Partition {
	return slices.SortedFunc(maps.Keys(w.logs), record.Partition.Compare)
}

func (w *world) produce(p record.Partition) {
	l, now := w.logs[p], time.Now()
	if w.chance(0.1) {
		l.end++
	}
	e := &entry{Partition: p, serial: len(w.entries), key: len(w.entries), time: now.Add(time.Millisecond - w.upTo(lateness)).Truncate(time.Millisecond)}
	if e.late = w.chance(0.02); e.late {
		e.time = e.time.Add(-w.upTo(80 * time.Second)).Truncate(time.Millisecond)
	}
	if n := len(w.entries); n > 0 && w.chance(0.2) {
		e.key = w.entries[n-1-w.rand.IntN(min(n, 5))].key
	}
	// A new field appears now and then, as a number in some partitions and as text in the others.
	extra := fmt.Sprintf(`"f%d":%s`, e.serial/150, []string{`1`, `"one"`}[p.Number%2])
	e.Record = record.Record{Offset: l.end, Timestamp: now.UnixMilli(), Value: fmt.Appendf(nil, `{"n":%d,"k":%d,"t":%d,%s}`, e.serial, e.key, e.time.UnixMilli(), extra)}
	if e.bad = w.chance(0.02); e.bad {
		e.Value = e.Value[:9]
	} else if w.chance(0.02) {
		e.Value = nil
	}
	w.entries, l.entries, l.end = append(w.entries, e), append(l.entries, e), l.end+1
	w.fates = append(w.fates, fate{})
}

// supplier implements source.Supplier.
type supplier struct {
	*process
	unread map[record.Partition]record.Span
}

func (p *process) newSupplier(source.Limits) (source.Supplier, error) {
	return &supplier{p, map[record.Partition]record.Span{}}, nil
}

func (s *supplier) Bounds(context.Context) (map[record.Partition]source.Bounds, error) {
	bounds := map[record.Partition]source.Bounds{}
	return bounds, s.ask(theSource, "Bounds", func() error {
		for p, l := range s.logs {
			bounds[p] = source.Bounds{Identity: identity, Latest: l.end, Written: l.end}
		}
		return nil
	})
}

func (s *supplier) OffsetsAt(_ context.Context, partitions []record.Partition, t time.Time) (map[record.Partition]int64, error) {
	offsets := map[record.Partition]int64{}
	return offsets, s.ask(theSource, "OffsetsAt", func() error {
		for _, p := range partitions {
			if i := slices.IndexFunc(s.logs[p].entries, func(e *entry) bool { return e.Timestamp >= t.UnixMilli() }); i >= 0 {
				offsets[p] = s.logs[p].entries[i].Offset
			}
		}
		return nil
	})
}

func (s *supplier) Assign(partitions []record.Partition) {
	maps.DeleteFunc(s.unread, func(p record.Partition, _ record.Span) bool { return !slices.Contains(partitions, p) })
}

func (s *supplier) Seek(p record.Partition, from source.Position, stop int64) {
	s.unread[p] = record.Span{First: from.Offset, Next: stop}
}

// Poll returns a run of the partition whose next record is oldest.
func (s *supplier) Poll(_ context.Context, wait time.Duration) (*source.Run, error) {
	var run *source.Run
	oldest := len(s.entries)
	for p, span := range s.unread {
		ahead := s.logs[p].within(record.Span{First: span.First, Next: source.Endless})
		if !span.Empty() && len(ahead) > 0 && ahead[0].serial < oldest {
			span.Next = min(span.Next, span.First+longestRun, s.logs[p].end)
			run, oldest = &source.Run{Partition: p, Span: span}, ahead[0].serial
		}
	}
	var err error
	if run != nil {
		err = s.ask(theSource, fmt.Sprint("Poll ", run.Partition, run.Span), func() error { return nil })
	}
	if run == nil || err != nil {
		time.Sleep(wait)
		return nil, err
	}
	for _, e := range s.logs[run.Partition].within(run.Span) {
		run.Records = append(run.Records, e.Record)
	}
	s.unread[run.Partition] = record.Span{First: run.Span.Next, Next: s.unread[run.Partition].Next}
	return run, nil
}

func (s *supplier) Close() {}
