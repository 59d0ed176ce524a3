package app

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// ResetOptions say where a job shall carry on.
type ResetOptions struct {
	To              job.Position
	Only            []string // each TOPIC/N or TOPIC; none for every partition
	Note            string   // kept for the audit
	AllowDuplicates bool
	Execute         bool
}

// Reset is what a reset did, or would do.
type Reset struct {
	Executed   bool        `json:"executed"`
	Partitions []plan.Move `json:"partitions"`
}

// Rewinds reports whether any record may land a second time.
func (r Reset) Rewinds() bool {
	return slices.ContainsFunc(r.Partitions, func(m plan.Move) bool { return m.Rewound > 0 })
}

// Reset moves the job's offsets, or previews that. Workers may be running: they follow it.
func (a *App) Reset(ctx context.Context, o ResetOptions) (Reset, error) {
	if err := checkNote(o.Note); err != nil {
		return Reset{}, err
	}
	state, err := a.readState(ctx)
	if err != nil {
		return Reset{}, err
	}
	logs, marks, err := a.resetTargets(ctx, o)
	if err != nil {
		return Reset{}, err
	}
	if err := a.guard(ctx, plan.Topics(logs)); err != nil {
		return Reset{}, err
	}
	if !o.Execute {
		return Reset{Partitions: plan.ResetAll(&ledger.Commit{}, state, logs, marks)}, nil
	}
	if err := reach(ctx, "write to the ledger", a.Ledger.Register); err != nil {
		return Reset{}, err
	}
	var reset Reset
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Reset, Note: o.Note}
	err = reach(ctx, "confirm the reset in the ledger", func(ctx context.Context) error {
		return a.Ledger.Amend(ctx, commit, func(state *ledger.State) (bool, error) {
			if reset.Partitions = plan.ResetAll(commit, state, logs, marks); reset.Rewinds() && !o.AllowDuplicates {
				return false, halt.Errorf(halt.Usage, "the reset goes back, so records could land twice; nothing was changed").
					Try("add --allow-duplicates; or, to land only what is missing, use weir run JOB --from POSITION")
			}
			return true, nil
		})
	})
	reset.Executed = err == nil
	return reset, err
}

// resetTargets returns all of the logs, and the position in the chosen ones.
func (a *App) resetTargets(ctx context.Context, o ResetOptions) (plan.Logs, plan.Marks, error) {
	v, err := a.viewSource(ctx)
	if err != nil {
		return nil, nil, err
	}
	defer v.Close()
	logs, err := choose(v.logs, o.Only)
	if err != nil {
		return nil, nil, err
	}
	marks, err := plan.Resolve(ctx, v, logs, o.To)
	if err != nil {
		return nil, nil, err
	}
	if cut := marks.Cut(); cut != "" {
		a.log.Warn("--to lies past the last stable offset, and is cut back to it", "partitions", cut)
	}
	for _, p := range plan.Sorted(logs) {
		if gone := (record.Span{First: marks[p].Offset, Next: logs[p].Earliest}); !gone.Empty() {
			return nil, nil, halt.Errorf(halt.Mismatch, "%s: offsets %s are no longer in the log", p, gone).Try("--to earliest")
		}
	}
	return v.logs, marks, nil
}

func choose(logs plan.Logs, names []string) (plan.Logs, error) {
	if len(names) == 0 {
		return logs, nil
	}
	chosen := map[record.Partition]source.Bounds{}
	for _, name := range names {
		found := false
		for p, log := range logs {
			if name == p.Topic || name == p.String() {
				chosen[p], found = log, true
			}
		}
		if !found {
			return nil, halt.Errorf(halt.Usage, "the job reads no partition %q", name).
				Try("write --partition TOPIC/N or --partition TOPIC; weir status JOB lists them")
		}
	}
	return chosen, nil
}
