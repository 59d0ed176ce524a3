package engine

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// survey looks for partitions that have come or gone, and tells each lane its share and the latest cursors.
func (e *Engine) survey(reading, working context.Context, supplier source.Supplier) error {
	state, err := e.Ledger.State(reading)
	if err != nil {
		return err
	}
	e.noteSuspension(state)
	logs, err := e.list(reading, supplier, state, max(e.Job.Commit.Every, shortestQuiet))
	if err != nil {
		e.brief(state) // the partitions that can still be read need news of their cursors
		return err
	}
	if e.To == nil {
		e.share.retry(time.Now())
	}
	first := !e.progress.planned.Load()
	if first {
		e.restarted = state.Started && e.To == nil
	}
	if first || e.To == nil && e.Spans == nil { // ranges and splits keep the partitions that they began with
		if state, err = e.follow(reading, supplier, state, logs, first); err != nil {
			return err
		}
	}
	e.ledgerID = state.ID
	if err := e.deal(reading, working, state); err != nil {
		return err
	}
	e.progress.planned.Store(true)
	return nil
}

// follow makes the run's ranges match the logs, and returns a state with cursors for all of them.
func (e *Engine) follow(ctx context.Context, supplier source.Supplier, state *ledger.State, logs plan.Logs, first bool) (*ledger.State, error) {
	found := maps.Clone(logs)
	for p := range e.ranges {
		if _, listed := logs[p]; !listed && e.unlisted[p.Topic] == nil {
			e.Log.Warn("a partition is no longer in the source", "partition", p)
			delete(e.ranges, p)
		}
		delete(found, p)
	}
	if e.Spans != nil {
		var err error
		if found, err = plan.LogsOf(e.Spans, logs); err != nil {
			return nil, err
		}
	}
	if err := e.setAside(state, logs, found); err != nil {
		return nil, err
	}
	if !first && len(found) == 0 {
		return state, nil
	}
	if err := e.admit(ctx, state, found, first); err != nil {
		return nil, err
	}
	ranges, err := e.resolve(ctx, supplier, found, first, state.Started)
	if err != nil {
		return nil, err
	}
	if e.isolates(state) {
		e.setAsideLosses(state, ranges, found)
	}
	if err := e.cover(ctx, ranges, found, nil); err != nil {
		return nil, err
	}
	if state, err = e.Ledger.State(ctx); err != nil {
		return nil, err
	}
	maps.Copy(e.ranges, ranges)
	e.Log.Info("reading", "job", e.Job.Name, "partitions", len(e.ranges), "new", len(found))
	return state, nil
}

// admit halts unless the ledger and the sink both fit the logs.
func (e *Engine) admit(ctx context.Context, state *ledger.State, logs plan.Logs, first bool) error {
	if err := plan.Verify(state, logs); err != nil {
		return err
	}
	if err := e.Sink.Guard(ctx, plan.Topics(logs)); err != nil || !first {
		return err
	}
	return e.Ledger.Register(ctx)
}

// resolve works out what to land of each log. Logs that appear after the job's first run are read from their start.
func (e *Engine) resolve(ctx context.Context, supplier source.Supplier, logs plan.Logs, first, started bool) (map[record.Partition]plan.Range, error) {
	if e.Spans != nil {
		return plan.RangesOf(e.Spans), nil
	}
	start, explicit := job.Position{Kind: job.Earliest}, first && e.From != nil
	if first && !started {
		start = *cmp.Or(e.From, &e.Job.Source.Start)
	}
	var starts, froms, ends plan.Marks
	starts, err := e.marks(ctx, supplier, logs, start, "the start")
	if froms = starts; err == nil && explicit && started {
		froms, err = e.marks(ctx, supplier, logs, *e.From, "--from")
	}
	if err == nil && e.To != nil {
		ends, err = e.marks(ctx, supplier, logs, *e.To, "--to")
	}
	if err != nil {
		return nil, err
	}
	ranges := make(map[record.Partition]plan.Range, len(logs))
	for p := range logs {
		r := plan.Range{Start: starts[p].Offset, To: source.Endless}
		if explicit {
			r.From = new(froms[p])
		}
		if e.To != nil {
			r.To = ends[p].Offset
		}
		ranges[p] = r
	}
	if explicit && !started && start.Kind != job.Earliest {
		e.Log.Warn("this is the job's first run, so --from takes the place of source.start: later runs land nothing below it unless given their own --from")
	}
	return ranges, nil
}

func (e *Engine) marks(ctx context.Context, supplier source.Supplier, logs plan.Logs, position job.Position, what string) (plan.Marks, error) {
	position.Offsets = maps.Clone(position.Offsets)
	maps.DeleteFunc(position.Offsets, func(p record.Partition, _ int64) bool { return e.share.stopped(p.Topic) })
	marks, err := plan.Resolve(ctx, supplier, logs, position)
	if cut := marks.Cut(); cut != "" {
		e.Log.Warn(what+" lies past the last stable offset, and is cut back to it", "partitions", cut)
	}
	return marks, err
}

// cover creates and splits cursors for the ranges, and at any cuts, in one commit. If it finds data loss it changes nothing.
func (e *Engine) cover(ctx context.Context, ranges map[record.Partition]plan.Range, logs plan.Logs, cuts map[record.Partition][]int64) error {
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Plan}
	return e.Ledger.Amend(ctx, commit, func(state *ledger.State) (bool, error) {
		commit.Cursors = nil
		var losses []error
		groups := state.ByPartition()
		for _, p := range plan.Sorted(ranges) {
			covered := ranges[p].Cover(p, logs[p].Identity, groups[p])
			if err := ranges[p].Losses(covered, logs[p]); err != nil && !e.Job.Source.SkipDataLoss {
				losses = append(losses, err)
			}
			covered = plan.CutAt(covered, slices.Sorted(slices.Values(cuts[p])))
			commit.Cursors = append(commit.Cursors, plan.Changed(groups[p], covered)...)
		}
		return len(commit.Cursors) > 0 || !state.Started, plan.Join(losses)
	})
}
