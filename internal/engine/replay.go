package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/source"
)

// replay reads rejects again. Its commits retire whole files of them, and write
// those that still fail to new ones. No cursor moves, so runs go on beside it.
type replay struct {
	*Engine
	dry     bool
	decoder Decoder
	builder sink.Builder
	trial   sink.Builder // screens a file to count its outcomes, and is then dropped
	vetoes  []sink.Veto

	state    *ledger.State
	commit   *ledger.Commit
	result   record.Counts
	obstacle string // why some record is still rejected, which its stored reason may not say
}

// Replay lands the rejects that the job now accepts, or if dry only counts them.
// The result's Rejected is how many are left.
func (e *Engine) Replay(ctx context.Context, dry bool, vetoes ...sink.Veto) (record.Counts, error) {
	before := e.Progress().Counts
	r := &replay{Engine: e, dry: dry, vetoes: vetoes, decoder: e.NewDecoder(), builder: e.Sink.NewBuilder(e.LaneMemory / buildShare), trial: e.Sink.NewBuilder(e.LaneMemory / buildShare)}
	defer r.builder.Drop()
	defer r.trial.Drop()
	err := retry.Forever(ctx, e.Log, "ledger, sink or registry", func() error {
		for {
			err := r.pass(ctx)
			if why, again := errors.AsType[*sink.Reread](err); again && why.Veto != nil {
				r.vetoes = append(r.vetoes, why.Veto)
			}
			if !lost(err) && !errors.Is(err, sink.ErrNewSchema) {
				return err
			}
		}
	})
	if r.result.Rejected > 0 {
		e.Log.Warn("some records are still rejected", "example", r.obstacle)
	}
	if !dry {
		committed := e.Progress().Counts
		r.result.Landed, r.result.Dropped = committed.Landed-before.Landed, committed.Dropped-before.Dropped
	}
	return r.result, err
}

// pass goes through all of the files. After an error another can start from the top.
func (r *replay) pass(ctx context.Context) (err error) {
	r.builder.Drop()
	r.result = record.Counts{}
	if !r.dry {
		if err := r.sweep(ctx); err != nil {
			return err
		}
	}
	if r.state, err = r.Ledger.State(ctx); err != nil {
		return err
	}
	r.begin(r.state.Revision)
	err = ledger.EachRejectsFile(ctx, r.Ledger, r.state, func(origin *ledger.Commit, f ledger.File) error { return r.take(ctx, origin, f) })
	if err != nil || r.dry {
		return err
	}
	if err := r.flush(ctx); err != nil {
		return err
	}
	return r.sweep(ctx)
}

func (r *replay) begin(revision int64) {
	r.commit = &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Replay, Terms: ledger.Terms{Revision: revision, Recipe: r.recipe}}
}

// rejected is a run of rejects from one span.
type rejected struct {
	source.Run
	cursor  int64
	reasons []string
}

// take adds a file to the commit, if any of its records has another outcome now.
func (r *replay) take(ctx context.Context, origin *ledger.Commit, f ledger.File) error {
	runs, err := r.load(ctx, origin, f)
	if errors.Is(err, fs.ErrNotExist) {
		r.Log.Warn("passing over a file of rejects that is gone", "file", f.Path)
		return nil
	}
	var counts record.Counts
	if err == nil {
		r.trial.Drop()
		err = r.decode(ctx, runs, r.trial, func(run *rejected, o *record.Outcomes) error {
			if counts.Add(o.Counts()); len(o.Rejects) > 0 {
				r.obstacle = fmt.Sprintf("%s@%d: %s", run.Partition, o.Rejects[0].Record.Offset, o.Rejects[0].Reason)
			}
			return nil
		})
	}
	if r.result.Add(counts); err != nil || r.dry || counts.Rejected == f.Rows {
		return err
	}
	if slices.ContainsFunc(runs, r.overlaps) {
		if err := r.flush(ctx); err != nil {
			return err
		}
	}
	if err := r.decode(ctx, runs, r.builder, r.append); err != nil {
		return err
	}
	r.commit.Retires = append(r.commit.Retires, f)
	if r.builder.Full(r.Job.Commit.Bytes) || len(r.commit.Retires) == maxRetires {
		return r.flush(ctx)
	}
	return nil
}

// overlaps reports whether the commit has the same offsets under another cursor, as a recreated
// topic does. A reject names no cursor, so a later replay could not tell them apart.
func (r *replay) overlaps(run *rejected) bool {
	return slices.ContainsFunc(r.commit.Spans, func(s ledger.Span) bool {
		return s.Cursor != run.cursor && s.First < run.Span.Next && run.Span.First < s.Next && r.reads(s, run.Partition)
	})
}

func (r *replay) reads(s ledger.Span, p record.Partition) bool {
	return slices.ContainsFunc(r.state.Cursors, func(c ledger.Cursor) bool { return c.ID == s.Cursor && c.Partition == p })
}

// maxRetires keeps a replay's commit a modest transaction.
const maxRetires = 1000

func (r *replay) load(ctx context.Context, origin *ledger.Commit, f ledger.File) (runs []*rejected, err error) {
	var last *rejected
	err = r.Sink.Rejects(ctx, f, func(p record.Partition, reject record.Reject) error {
		offset := reject.Record.Offset
		if last == nil || last.Partition != p || !last.Span.Holds(offset) {
			span, ok := r.spanOf(origin, p, offset)
			if !ok {
				return halt.Errorf(halt.Mismatch, "%s holds %s@%d, which its commit did not read", f.Path, p, offset).Try("weir audit JOB")
			}
			last = &rejected{Run: source.Run{Partition: p, Span: span.Span}, cursor: span.Cursor}
			runs = append(runs, last)
		}
		last.Records, last.reasons = append(last.Records, *reject.Record), append(last.reasons, reject.Reason)
		return nil
	})
	return runs, err
}

func (r *replay) spanOf(c *ledger.Commit, p record.Partition, offset int64) (ledger.Span, bool) {
	for _, span := range c.Spans {
		if span.Holds(offset) && r.reads(span, p) {
			return span, true
		}
	}
	return ledger.Span{}, false
}

func (r *replay) decode(ctx context.Context, runs []*rejected, b sink.Builder, each func(*rejected, *record.Outcomes) error) error {
	for _, run := range runs {
		for rest := run.Records; len(rest) > 0; {
			outcomes, err := r.outcomes(ctx, run, rest)
			if outcomes.Cursor = run.cursor; err == nil {
				err = screen(ctx, b, r.vetoes, run.Partition, &outcomes)
			}
			if err == nil {
				err = each(run, &outcomes)
			}
			if err != nil {
				return err
			}
			rest = rest[outcomes.Counts().Read():]
		}
	}
	return nil
}

// outcomes leaves the rejects of a topic that the job no longer reads as they were.
func (r *replay) outcomes(ctx context.Context, run *rejected, records []record.Record) (record.Outcomes, error) {
	if r.Job.Source.Reads(run.Partition.Topic) {
		return r.decoder.Decode(ctx, run.Partition, records)
	}
	same := record.Outcomes{Rows: new(record.Rows)}
	for i, reason := range run.reasons {
		same.Rejects = append(same.Rejects, record.Reject{Record: &run.Records[i], Reason: reason})
	}
	return same, nil
}

// append builds a run's output, and notes how the counts of its span change.
func (r *replay) append(run *rejected, outcomes *record.Outcomes) error {
	spans := &r.commit.Spans
	i := slices.IndexFunc(*spans, func(s ledger.Span) bool { return s.Cursor == run.cursor && s.Span == run.Span })
	if i < 0 {
		i, *spans = len(*spans), append(*spans, ledger.Span{Cursor: run.cursor, Kind: ledger.Replayed, Span: run.Span})
	}
	change := outcomes.Counts()
	change.Rejected -= change.Read()
	(*spans)[i].Add(change)
	return r.builder.Append(run.Partition, outcomes)
}

func (r *replay) flush(ctx context.Context) error {
	if len(r.commit.Retires) == 0 {
		return nil
	}
	output, err := r.builder.Finish()
	if err == nil {
		err = r.land(ctx, r.commit, output)
	}
	r.begin(r.commit.Number)
	return err
}
