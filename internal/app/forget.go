package app

import (
	"context"
	"time"

	"github.com/weir/weir/internal/ledger"
)

// Forgotten is what weir forget gave up, or would.
type Forgotten struct {
	Executed bool      `json:"executed"`
	Before   time.Time `json:"before"`
	Files    int64     `json:"files"`
	Bytes    int64     `json:"bytes"`
	Rows     int64     `json:"rows"`
	Rejects  int64     `json:"rejects"` // they can no longer be replayed

	// Straddling counts the files that stay although their buckets start earlier, since they hold later records.
	Straddling int64 `json:"straddling_files"`
}

// archive is a sink that keeps a copy of the ledger.
type archive interface {
	Recall(context.Context) (*ledger.Copy, error)
	Abridge(context.Context) error
}

// Forget tells the ledger that the files with nothing as new as before may be deleted, or previews that.
func (a *App) Forget(ctx context.Context, before time.Time, note string, execute bool) (Forgotten, error) {
	result := Forgotten{Before: before}
	state, err := a.startedState(ctx)
	if err != nil {
		return result, err
	}
	err = ledger.EachCommit(ctx, a.Ledger, state.LastCommit, func(c *ledger.Commit) {
		for _, f := range c.Files {
			result.count(f)
		}
	})
	if err != nil || !execute {
		return result, err
	}
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Forget, Note: note, Terms: ledger.Terms{Before: before.UnixMicro()}}
	if err := reach(ctx, "confirm it in the ledger", func(ctx context.Context) error { return a.Ledger.Commit(ctx, commit) }); err != nil {
		return result, err
	}
	result.Executed = true
	// The marker must move past the commits before they are folded, since the guard looks for its own.
	destination := a.destination(RunOptions{})
	if err := reach(ctx, "write to the sink "+a.Job.Sink.Name(), destination.Publish); err != nil {
		return result, err
	}
	if err := ledger.New(a.db, a.Job.Name, a.Job.Fingerprint()).Fold(ctx, commit.Number); err != nil {
		return result, err
	}
	if copied, ok := destination.(archive); ok {
		err = copied.Abridge(ctx)
	}
	return result, err
}

func (r *Forgotten) count(f ledger.File) {
	before := r.Before.UnixMicro()
	if !ledger.Forgets(f, before) {
		if f.Live() && !f.Hidden && f.HoldsRows() && f.End != 0 && f.Start < before {
			r.Straddling++
		}
		return
	}
	if f.Kind == ledger.Seal {
		return
	}
	if f.Staged != "" {
		r.Files, r.Bytes = r.Files+1, r.Bytes+f.Size
	}
	if f.Kind == ledger.Rejects {
		r.Rejects += f.Rows
	} else {
		r.Rows += f.Rows
	}
}
