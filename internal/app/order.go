package app

import (
	"context"
	"fmt"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// ordinary reports whether a run moves every followed cursor alike, so that one partition can wait for another.
func (o RunOptions) ordinary() bool {
	return o.From == nil && o.Spans == nil && (o.To == nil || len(o.To.Offsets) == 0)
}

func (a *App) orderedSupplier(limits source.Limits) (source.Supplier, error) {
	limits.Progress = committed{a.Ledger}
	return a.NewSupplier(limits)
}

// committed is a job's progress as its ledger has it.
type committed struct{ ledger ledger.Ledger }

func (c committed) Landed(ctx context.Context) (map[record.Partition]int64, error) {
	state, err := c.ledger.State(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot read the ledger: %w", err)
	}
	next := map[record.Partition]int64{}
	for p, cursors := range state.ByPartition() {
		next[p] = plan.Resumes(cursors)
	}
	return next, nil
}
