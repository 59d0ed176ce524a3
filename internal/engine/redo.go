package engine

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/source"
)

// Redone is what a redo did, or would do.
type Redone struct {
	Plan          *plan.Redo
	record.Counts        // Dropped is how many more rows the old files had than were landed or rejected
	Replayed      int64  // rejects that were landed too
	FirstReject   string // with its reason
}

// redo lands some buckets again, in one commit that also retires their old files. No cursor moves, so runs go on beside it.
type redo struct {
	*Engine
	Redone
	RedoRequest
	supplier source.Supplier
	decoder  Decoder
	builder  sink.Builder
	commit   *ledger.Commit
	topics   map[string]record.Counts // the new rows and rejects
}

// RedoRequest says what to redo.
type RedoRequest struct {
	Times  plan.Interval // the buckets that hold any from From up to To
	Layout *bucket.Layout
	Timer  Decoder // finds nothing but event times
	Dry    bool    // only count
}

// Redo lands some buckets again. It halts with nothing changed if a record could be lost or doubled.
func (e *Engine) Redo(ctx context.Context, request RedoRequest) (Redone, error) {
	supplier, err := e.NewSupplier(source.Limits{Memory: e.LaneMemory / fetchShare, RunBytes: runBytes})
	if err != nil {
		return Redone{}, err
	}
	defer supplier.Close()
	r := &redo{Engine: e, supplier: supplier, decoder: e.NewDecoder(), RedoRequest: request, builder: e.Sink.NewBuilder(e.LaneMemory / buildShare)}
	defer r.builder.Drop()
	err = retry.Forever(ctx, e.Log, "source, ledger or sink", func() error {
		for {
			if err := r.pass(ctx); !lost(err) && !errors.Is(err, sink.ErrNewSchema) {
				return err
			}
		}
	})
	if err != nil || r.Dry {
		return r.Redone, err
	}
	if err := r.replayRejects(ctx); err != nil {
		return r.Redone, err
	}
	return r.Redone, retry.Forever(ctx, e.Log, "source, ledger or sink", func() error { return r.reseal(ctx) })
}

// pass plans the redo from the ledger as it is now, and makes it. After an error another can start from the top.
func (r *redo) pass(ctx context.Context) error {
	r.builder.Drop()
	if !r.Dry {
		if err := r.sweep(ctx); err != nil {
			return err
		}
	}
	state, err := r.plan(ctx)
	if err != nil || len(r.Plan.Rereads) == 0 {
		return err
	}
	r.commit = &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Redo, Retires: r.Plan.Old, Note: plan.Stamp(r.Times.From) + " to " + plan.Stamp(r.Times.To)}
	r.commit.Terms = ledger.Terms{Recipe: r.recipe, Revision: state.Redone, Buckets: emptied(r.Plan.Old)}
	for _, reread := range r.Plan.Rereads {
		if err := r.reread(ctx, reread); err != nil {
			return err
		}
	}
	if err := r.judge(); err != nil || r.Dry {
		return err
	}
	output, err := r.builder.Finish()
	if err != nil {
		return err
	}
	return r.land(ctx, r.commit, output)
}

// judge halts rather than turn more of a topic's rows into rejects than the job allows, or all of them, as a mistyped field does.
func (r *redo) judge() error {
	for topic, n := range r.topics {
		f := r.Job.Topic(topic).Format
		if n.Rejected > 0 && (f.FailOnBadRecord || n.Landed == 0) || tooManyRejects(f, n) {
			return halt.Errorf(halt.Failed, "the job now rejects %d of the %d records of %s in these buckets, so nothing was changed; the first is %s", n.Rejected, n.Read(), topic, r.FirstReject).
				Try("see how records are read with weir sample JOB, then fix the job file, or its max_rejects or on_bad_record")
		}
	}
	return nil
}

func (r *redo) plan(ctx context.Context) (*ledger.State, error) {
	state, err := r.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	planner := plan.NewRedoPlanner(r.Job, r.Layout, state, r.Times)
	for wider := true; wider && err == nil; {
		wider = false
		err = ledger.EachCommit(ctx, r.Ledger, state.LastCommit, func(c *ledger.Commit) { wider = planner.Widen(c) || wider })
	}
	if err == nil {
		err = ledger.EachCommit(ctx, r.Ledger, state.LastCommit, planner.See)
	}
	if err != nil {
		return nil, err
	}
	// The history is read in pages, so a merge or a replay meanwhile could hide rows from the plan.
	if now, err := r.Ledger.State(ctx); err != nil {
		return nil, err
	} else if now.Revision != state.Revision || now.Folded != state.Folded {
		return nil, ledger.ErrConflict
	}
	logs, err := r.supplier.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	r.Redone = Redone{}
	r.topics = map[string]record.Counts{}
	r.Plan, err = planner.Finish(logs)
	return state, err
}

func emptied(old []ledger.File) (buckets []ledger.Emptied) {
	seen := map[string]bool{}
	for _, f := range old {
		if !f.Hidden && !seen[f.SealPath] {
			buckets, seen[f.SealPath] = append(buckets, ledger.Emptied{SealPath: f.SealPath, Topic: f.Topic, Start: f.Start, End: f.End}), true
		}
	}
	return buckets
}

// reseal revises the seals of the buckets, and merges any that are complete. Like a range's end, it does not wait for a topic to be idle.
func (r *redo) reseal(ctx context.Context) error {
	state, err := r.Ledger.State(ctx)
	if err != nil {
		return err
	}
	if _, err := r.list(ctx, r.supplier, state, 0); err != nil {
		return err
	}
	return r.advance(ctx)
}

// replayRejects lands the rejects of the buckets that the job now accepts.
func (r *redo) replayRejects(ctx context.Context) error {
	counts, err := r.Replay(ctx, false, func(p record.Partition, o *record.Outcomes) {
		for i, micros := range o.Rows.Times {
			if !r.Plan.Holds(p.Topic, micros) {
				o.Reject(i, "the job now accepts it, but it lay outside a redo's range; weir rejects replay lands it")
			}
		}
	})
	r.Replayed = counts.Landed
	return err
}
