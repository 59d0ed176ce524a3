package engine

import (
	"context"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// Split cuts the run's range into n splits, or for 0 into one a partition, and makes a cursor
// for each piece. So the splits share none, and seals wait for all of them. It lands nothing.
func (e *Engine) Split(ctx context.Context, supplier source.Supplier, n int) ([]plan.Split, error) {
	state, err := e.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	logs, err := supplier.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	if err := e.admit(ctx, state, logs, true); err != nil {
		return nil, err
	}
	ranges, err := e.resolve(ctx, supplier, logs, true, state.Started)
	if err != nil {
		return nil, err
	}
	groups, spans := state.ByPartition(), map[record.Partition][]record.Span{}
	for p, r := range ranges {
		spans[p] = r.Unread(r.Cover(p, logs[p].Identity, groups[p]))
	}
	splits, cuts := plan.Cut(spans, n), map[record.Partition][]int64{}
	for _, split := range splits {
		for _, piece := range split.Pieces {
			if piece.First > spans[piece.Partition][0].First {
				cuts[piece.Partition] = append(cuts[piece.Partition], piece.First)
			}
		}
	}
	if err := e.cover(ctx, ranges, logs, cuts); err != nil {
		return nil, err
	}
	if state, err = e.Ledger.State(ctx); err != nil {
		return nil, err
	}
	for i := range splits {
		splits[i].Job, splits[i].Ledger = e.Job.Name, state.ID
	}
	return splits, nil
}
