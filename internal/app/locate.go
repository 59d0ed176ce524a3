package app

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/audit/deep"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// Locate says where a record went. Without the source it says what the ledger and the rejects can.
func (a *App) Locate(ctx context.Context, p record.Partition, offset int64, o RunOptions) (*deep.Location, error) {
	state, err := a.startedState(ctx)
	if err != nil {
		return nil, err
	}
	known := slices.ContainsFunc(state.Cursors, func(c ledger.Cursor) bool { return c.Partition == p })
	if !known && !a.Job.Source.Reads(p.Topic) {
		return nil, halt.Errorf(halt.Usage, "job %q does not read the topic %s", a.Job.Name, p.Topic).Try("weir status JOB")
	}
	if err := checkSpool(o.SpoolDir); err != nil {
		return nil, err
	}
	config := a.deepConfig(state, o)
	if config.Logs, err = a.listLogs(ctx); err != nil {
		a.log.Warn("answering from the ledger and the sink alone", "error", err)
	} else if _, listed := config.Logs[p]; !listed && !known {
		return nil, halt.Errorf(halt.Usage, "neither the source nor the ledger has a partition %s", p).Try("weir status JOB")
	}
	return deep.Locate(ctx, config, p, offset)
}
