package aggregate

import (
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/state"
)

const (
	tallyBytes = 112
	maxGroups  = 50_000 // keeps a commit a modest transaction
	maxMembers = 100_000
)

// share is what a batch adds to one stream of results.
type share struct {
	*shape
	scope   state.Scope // as it was when the batch began
	groups  map[string]*group
	records int64
}

func (s *share) sorted() []*group {
	return slices.SortedFunc(maps.Values(s.groups), func(g, h *group) int { return strings.Compare(g.key, h.key) })
}

// builder implements sink.Builder. Its inner one takes the rejects.
type builder struct {
	sink.Builder
	sink   *Sink
	budget int64

	shares          map[string]*share // by stream
	size            int64
	groups, members int
	key, scratch    []byte
}

// NewBuilder implements sink.Sink.
func (s *Sink) NewBuilder(memory int64) sink.Builder {
	// A share is held again, merged and then as rows, while it commits and the next is built.
	return &builder{Builder: s.Sink.NewBuilder(memory / 2), sink: s, budget: memory / 4, shares: map[string]*share{}}
}

func (b *builder) Screen(ctx context.Context, p record.Partition, o *record.Outcomes) error {
	if o.Counts().Landed == 0 {
		return nil
	}
	s, err := b.share(ctx, StreamOf(b.sink.Job, p.Topic), b.sink.operandsOf(o.Rows))
	if err != nil || s.scope.Floor == 0 {
		return err
	}
	for i, t := range o.Rows.Times {
		if start := windowStart(t, s.Length, s.zone); start < s.scope.Floor && o.Stands(i) {
			o.Reject(i, fmt.Sprintf("too late for its window: that of %s is closed", time.UnixMicro(start).UTC().Format(time.RFC3339)))
		}
	}
	return nil
}

func (b *builder) share(ctx context.Context, stream string, read operands) (*share, error) {
	s := b.shares[stream]
	if s == nil {
		s = &share{shape: new(shape), scope: state.Scope{Name: stream}, groups: map[string]*group{}}
		if err := b.lookUp(ctx, s); err != nil {
			return nil, err
		}
	}
	held, err := s.held.admit(read)
	if err != nil {
		return nil, err
	}
	if s.schema == nil || !reflect.DeepEqual(held, s.held) {
		s.shape = b.sink.newShape(stream, held)
	}
	if b.sink.final() && s.Window == job.BatchWindow { // Finish appends its results, and cannot wait for their table
		if err := b.Builder.Screen(ctx, record.Partition{Topic: stream}, s.results(nil)); err != nil {
			return nil, err
		}
	}
	b.shares[stream] = s
	return s, nil
}

func (b *builder) lookUp(ctx context.Context, s *share) error {
	if b.sink.Job.Aggregate.Window == job.BatchWindow {
		return nil
	}
	return b.sink.Ledger.View(ctx, func(tx *ledger.Tx) (err error) {
		if s.scope, err = state.Find(tx, state.Groups, s.scope.Name); err == nil {
			s.held, err = operandsIn(s.scope)
		}
		return err
	})
}

func (b *builder) Append(p record.Partition, o *record.Outcomes) error {
	s, rows := b.shares[StreamOf(b.sink.Job, p.Topic)], o.Rows
	for i := range rows.Len() {
		if !o.Stands(i) {
			continue
		}
		b.key = s.appendKey(b.key[:0], rows, i)
		g := s.groups[string(b.key)]
		if g == nil {
			g = s.newGroup(string(b.key))
			s.groups[g.key], b.groups, b.size = g, b.groups+1, b.size+int64(len(g.key)+(1+len(g.tallies))*tallyBytes)
		}
		for n := range s.measures {
			m := &s.measures[n]
			grown := g.tallies[n].add(m, p, rows, i, &b.scratch)
			if b.size += int64(grown); grown > 0 && m.Function == job.CountDistinct {
				b.members++
			}
		}
		s.records++
	}
	return b.Builder.Append(p, &record.Outcomes{Rows: new(record.Rows), Rejects: o.Rejects, Cursor: o.Cursor})
}

func (b *builder) Full(bytes int64) bool {
	groups, members := maxGroups, maxMembers
	if b.sink.Job.Aggregate.Window == job.BatchWindow { // it has no state to write
		groups, members = math.MaxInt, math.MaxInt
	}
	return b.size >= min(bytes, b.budget) || b.groups >= groups || b.members >= members || b.Builder.Full(bytes)
}

func (b *builder) Finish() (_ sink.Output, err error) {
	out := &output{sink: b.sink, memory: b.budget}
	for _, stream := range slices.Sorted(maps.Keys(b.shares)) {
		s := b.shares[stream]
		if s.records == 0 {
			continue
		}
		if out.shares = append(out.shares, s); b.sink.final() && s.Window == job.BatchWindow {
			if err := b.Builder.Append(record.Partition{Topic: stream}, s.results(s.sorted())); err != nil {
				return nil, err
			}
		}
	}
	b.forget()
	out.Output, err = b.Builder.Finish()
	return out, err
}

func (b *builder) Drop() {
	b.Builder.Drop()
	b.forget()
}

func (b *builder) forget() { b.shares, b.size, b.groups, b.members = map[string]*share{}, 0, 0, 0 }
