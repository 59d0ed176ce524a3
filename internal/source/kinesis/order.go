package kinesis

import (
	"context"
	"slices"
	"time"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// orderPause is how often a shard that waits for its ancestors asks after them.
const orderPause = 250 * time.Millisecond

// order keeps each key's records in order when shards split and merge. It goes by
// what is committed, because a shard's ancestors may be another supplier's.
type order struct {
	progress source.Progress
	known    map[record.Partition]int64
	asked    time.Time
}

// holds reports whether the records that a reader has fetched must wait.
func (o *order) holds(ctx context.Context, r *reader) (held bool, err error) {
	child := r.listing.shards[r.partition.Number]
	if o.progress == nil || len(child.parents) == 0 || child.released.Load() || placeOf(0, r.at.Token).sequence != "" {
		return false, nil
	}
	if time.Since(o.asked) >= orderPause {
		if o.known, err = o.progress.Landed(ctx); err != nil {
			return true, err
		}
		o.asked = time.Now()
	}
	for _, n := range r.listing.ancestors(r.partition.Number) {
		end, err := r.listing.shards[n].closedAt(ctx, r.listing)
		if err != nil {
			return true, err
		}
		if r.stop != source.Endless { // the ancestor's range may stop short of its end
			end = min(end, r.ahead.records[0].Offset)
		}
		if next, followed := o.known[record.Partition{Topic: r.partition.Topic, Number: n}]; followed && next < end {
			return true, nil
		}
	}
	child.released.Store(true)
	return false, nil
}

// closedAt returns an offset above all of a closed shard's records.
func (s listedShard) closedAt(ctx context.Context, l *listing) (int64, error) {
	if end := s.end.Load(); end != 0 {
		return end, nil
	}
	return s.latest(ctx, l.floor(s.stream.clock.now()))
}

// ancestors go beyond parents, since a parent with no records waits for nobody.
func (l *listing) ancestors(n int32) []int32 {
	all := slices.Clone(l.shards[n].parents)
	for i := 0; i < len(all); i++ {
		for _, parent := range l.shards[all[i]].parents {
			if !slices.Contains(all, parent) {
				all = append(all, parent)
			}
		}
	}
	return all
}
