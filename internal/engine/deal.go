package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// deal gives each partition that no lane has to the lane with least to do, and briefs every lane.
// Partitions that the run keeps do not move between lanes, so that no lane has to give up a batch.
func (e *Engine) deal(reading, working context.Context, state *ledger.State) error {
	groups := state.ByPartition()
	weights := map[record.Partition]int64{}
	for _, l := range e.lanes {
		maps.DeleteFunc(l.hand, func(p record.Partition, _ int64) bool { return !e.share.owns(p) })
	}
	for p, r := range e.ranges {
		if e.share.owns(p) && !slices.ContainsFunc(e.lanes, func(l *lane) bool { return l.hand[p] > 0 }) {
			weights[p] = weigh(r, groups[p])
		}
	}
	loads := map[*lane]int64{}
	for _, l := range e.lanes {
		for _, weight := range l.hand {
			loads[l] += weight
		}
	}
	heaviestFirst := plan.Sorted(weights)
	slices.SortStableFunc(heaviestFirst, func(p, q record.Partition) int { return cmp.Compare(weights[q], weights[p]) })
	for _, p := range heaviestFirst {
		if len(e.lanes) < e.Lanes {
			if err := e.addLane(reading, working); err != nil {
				return err
			}
		}
		lightest := slices.MinFunc(e.lanes, func(l, m *lane) int { return cmp.Compare(loads[l], loads[m]) })
		lightest.hand[p] = weights[p]
		loads[lightest] += weights[p]
		if e.To != nil {
			e.progress.total.Add(weights[p] - 1)
		}
	}
	e.brief(state)
	return nil
}

func (e *Engine) brief(state *ledger.State) {
	for _, l := range e.lanes {
		ranges := maps.Clone(e.ranges)
		maps.DeleteFunc(ranges, func(p record.Partition, _ plan.Range) bool { return l.hand[p] == 0 })
		l.brief(briefing{ranges, state.Cursors})
	}
}

// weigh is one more than the offsets that a bounded run has to read. All followed partitions weigh the same.
func weigh(r plan.Range, cursors []ledger.Cursor) int64 {
	weight := int64(1)
	for _, c := range cursors {
		if r.To != source.Endless && r.Takes(c) {
			weight += c.Unread(r.To).Len()
		}
	}
	return weight
}
