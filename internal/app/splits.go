package app

import (
	"context"
	"strings"

	"github.com/weir/weir/internal/engine"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
)

// Plan cuts a range into n splits, or for 0 into one a partition, and gives each its cursors.
func (a *App) Plan(ctx context.Context, o RunOptions, n int) ([]plan.Split, error) {
	state, err := a.readState(ctx)
	if err != nil {
		return nil, err
	}
	if o.From != nil {
		if err := a.refuseExpired(ctx, state, o); err != nil {
			return nil, err
		}
	}
	v, err := a.viewSource(ctx)
	if err != nil {
		return nil, err
	}
	defer v.Close()
	return engine.New(a.engineConfig(o)).Split(ctx, v, n)
}

// CheckSplits halts unless the splits were planned for this job as it now is, in this ledger.
func (a *App) CheckSplits(ctx context.Context, o RunOptions, splits []plan.Split) error {
	state, err := atStart(ctx, a.log, o, "ledger", func() (*ledger.State, error) { return a.readState(ctx) })
	if err != nil {
		return err
	}
	for _, s := range splits {
		if s.Job != a.Job.Name {
			return halt.Errorf(halt.Usage, "split %d was planned for job %q, and this is job %q", s.Number, s.Job, a.Job.Name).
				Try("set name in the job file, which is otherwise named after the file")
		}
		if s.Ledger != state.ID {
			return halt.Errorf(halt.Mismatch, "split %d was planned in another ledger than %s", s.Number, a.db).
				Try("set ledger to one MySQL or PostgreSQL database, for weir plan and for every split: a SQLite file cannot be shared between hosts")
		}
	}
	// A job that has written nothing may change its sink, but a task's ./lake would go with its container.
	if changed := state.Fingerprint.Changed(a.Job.Fingerprint()); len(splits) > 0 && len(changed) > 0 {
		return halt.Errorf(halt.Mismatch, "the splits were planned with another %s", strings.Join(changed, ", ")).
			Try("give weir plan and every split the same job file, with a sink that is not a relative path")
	}
	return nil
}
