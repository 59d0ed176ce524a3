package engine

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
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
	record.Counts       // Dropped is how many more rows the old files had than were landed or rejected
	Replayed      int64 // rejects that were landed too
}

// redo lands some buckets again, in one commit that also retires their old files. No cursor moves, so runs go on beside it.
type redo struct {
	*Engine
	Redone
	supplier source.Supplier
	decoder  Decoder
	timer    Decoder // finds only event times
	builder  sink.Builder
	commit   *ledger.Commit
}

// Redo lands the buckets that hold any time from from up to to again, or if dry only plans that.
// Timer decodes nothing but event times. It halts with nothing changed if a record could be lost or doubled.
func (e *Engine) Redo(ctx context.Context, from, to int64, timer Decoder, dry bool) (Redone, error) {
	supplier, err := e.NewSupplier(source.Limits{Memory: e.LaneMemory / fetchShare, RunBytes: runBytes})
	if err != nil {
		return Redone{}, err
	}
	defer supplier.Close()
	r := &redo{Engine: e, supplier: supplier, decoder: e.NewDecoder(), timer: timer, builder: e.Sink.NewBuilder(e.LaneMemory / buildShare)}
	defer r.builder.Drop()
	err = retry.Forever(ctx, e.Log, "source, ledger or sink", func() error {
		for {
			if err := r.pass(ctx, from, to, dry); !lost(err) && !errors.Is(err, sink.ErrNewSchema) {
				return err
			}
		}
	})
	if err != nil || dry {
		return r.Redone, err
	}
	if err := r.replayRejects(ctx); err != nil {
		return r.Redone, err
	}
	return r.Redone, retry.Forever(ctx, e.Log, "source, ledger or sink", func() error { return r.reseal(ctx) })
}

// pass plans the redo from the ledger as it is now, and makes it. After an error another can start from the top.
func (r *redo) pass(ctx context.Context, from, to int64, dry bool) error {
	r.builder.Drop()
	if !dry {
		if err := r.sweep(ctx); err != nil {
			return err
		}
	}
	state, err := r.plan(ctx, from, to)
	if err != nil || dry || len(r.Plan.Rereads) == 0 {
		return err
	}
	r.commit = &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Redo, Retires: r.Plan.Old, Note: plan.Stamp(r.Plan.From) + " to " + plan.Stamp(r.Plan.To)}
	r.commit.Terms = ledger.Terms{Recipe: r.recipe, Revision: state.Redone, Buckets: emptied(r.Plan.Old)}
	for _, reread := range r.Plan.Rereads {
		if err := r.reread(ctx, reread); err != nil {
			return err
		}
	}
	output, err := r.builder.Finish()
	if err != nil {
		return err
	}
	return r.land(ctx, r.commit, output)
}

func (r *redo) plan(ctx context.Context, from, to int64) (*ledger.State, error) {
	state, err := r.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	planner := plan.RedoPlanner{Job: r.Job, State: state, From: from, To: to}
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
	} else if now.Revision != state.Revision {
		return nil, ledger.ErrConflict
	}
	logs, err := r.supplier.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	r.Redone = Redone{}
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

// reread builds one cursor's part, and notes how its counts change.
func (r *redo) reread(ctx context.Context, cursor *plan.Reread) error {
	rejected, err := r.rejectedOffsets(ctx, cursor)
	if err != nil {
		return err
	}
	var counts record.Counts
	r.supplier.Assign([]record.Partition{cursor.Partition})
	for rest := cursor.Spans; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].First == rest[n-1].Next {
			n++
		}
		err := r.read(ctx, cursor, rest[:n], func(records []record.Record) error {
			records = slices.DeleteFunc(records, func(rec record.Record) bool { return rejected[rec.Offset] })
			return r.build(ctx, cursor, records, &counts)
		})
		if err != nil {
			return err
		}
		rest = rest[n:]
	}
	counts.Dropped = cursor.OldRows - counts.Landed - counts.Rejected
	r.Add(counts)
	counts.Landed -= cursor.OldRows
	r.commit.Spans = append(r.commit.Spans, ledger.Span{Cursor: cursor.ID, Kind: ledger.Replayed, Span: cursor.Hull(), Counts: counts})
	return nil
}

// rejectedOffsets returns the records that are kept as rejects, which are a replay's to land.
func (r *redo) rejectedOffsets(ctx context.Context, cursor *plan.Reread) (map[int64]bool, error) {
	offsets := map[int64]bool{}
	for _, f := range cursor.Rejects {
		part := f.Parts.Of(cursor.ID)
		err := r.Sink.Rejects(ctx, f, func(p record.Partition, reject record.Reject) error {
			if offset := reject.Record.Offset; p == cursor.Partition && part.Holds(offset) {
				offsets[offset] = true
			}
			return nil
		})
		if errors.Is(err, fs.ErrNotExist) {
			err = r.rejectsGone(ctx, f)
		}
		if err != nil {
			return nil, err
		}
	}
	return offsets, nil
}

// read passes on the records of spans that follow each other, and halts if the log has lost any that are needed.
func (r *redo) read(ctx context.Context, cursor *plan.Reread, spans []plan.Stretch, each func([]record.Record) error) error {
	at, end := spans[0].First, spans[len(spans)-1].Next
	r.supplier.Seek(cursor.Partition, source.Position{Identity: cursor.Identity, Offset: at}, end)
	var found int64
	for at < end {
		run, err := r.supplier.Poll(ctx, longestPoll)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err // if offsets were lost, the next plan says whether they were needed
		} else if run == nil {
			continue
		}
		at = run.Span.Next
		for i := 0; len(spans) > 0; spans, found = spans[1:], 0 {
			for ; i < len(run.Records) && run.Records[i].Offset < spans[0].Next; i++ {
				found++
			}
			if at < spans[0].Next {
				break
			}
			if found < spans[0].Records {
				return halt.Errorf(halt.Mismatch, "%s: offsets %s had %d records, and compaction has left %d", cursor.Partition, spans[0].Span, spans[0].Records, found).
					Try("redo only buckets whose records Kafka still holds")
			}
		}
		if err := each(run.Records); err != nil {
			return err
		}
	}
	return nil
}

func (r *redo) build(ctx context.Context, cursor *plan.Reread, records []record.Record, counts *record.Counts) error {
	for len(records) > 0 {
		o, err := r.decoder.Decode(ctx, cursor.Partition, records)
		if err != nil {
			return err
		}
		records, o.Cursor = records[o.Counts().Read():], cursor.ID
		if err := r.choose(ctx, cursor, &o); err != nil {
			return err
		}
		if err := r.builder.Screen(ctx, cursor.Partition, &o); err != nil {
			return err
		}
		if err := r.builder.Append(cursor.Partition, &o); err != nil {
			return err
		}
		counts.Add(o.Counts())
	}
	return nil
}

// choose leaves the rows and rejects that take the old files' place. A record
// that was in an old file must be among them, and one that is in another must not.
func (r *redo) choose(ctx context.Context, cursor *plan.Reread, o *record.Outcomes) error {
	topic := r.Job.Topic(cursor.Topic)
	timing, byClock := topic.Timing(), topic.Time.From == job.WallClock
	for i, rec := range o.Rows.Records {
		w := cursor.Locate(rec.Offset, timing)
		switch {
		case w.Old && w.Kept && (w.Retimed || byClock):
			return r.entangled(cursor, rec, "the job now takes event times from elsewhere, or from the clock")
		case byClock && w.Old: // the time that it was first read is known only as far as its file's
			o.Rows.Times[i] = w.Newest
		case byClock || w.Retimed && w.Kept || !w.Retimed && !r.inRange(o.Rows.Times[i]):
			o.Drop(i)
		}
	}
	var kept []record.Reject
	for _, reject := range o.Rejects {
		w := cursor.Locate(reject.Record.Offset, timing)
		if w.Old && w.Kept {
			timed, err := r.timer.Decode(ctx, cursor.Partition, []record.Record{*reject.Record})
			if err != nil {
				return err
			}
			if w.Retimed || byClock || timed.Rows.Len() == 0 {
				return r.entangled(cursor, reject.Record, "the job now rejects it: "+reject.Reason)
			}
			w.Old = r.inRange(timed.Rows.Times[0])
		}
		if w.Old {
			kept = append(kept, reject)
		}
	}
	o.Rejects = kept
	return nil
}

func (r *redo) inRange(micros int64) bool { return r.Plan.From <= micros && micros < r.Plan.To }

func (r *redo) entangled(cursor *plan.Reread, rec *record.Record, why string) error {
	return halt.Errorf(halt.Mismatch, "%s@%d lies among records both of these buckets and of others, and nothing tells which it is in, since %s", cursor.Partition, rec.Offset, why).
		Try("widen the range to take in the others; weir locate JOB %s@%d names them", cursor.Partition, rec.Offset)
}

// rejectsGone returns a conflict if a replay has retired the file. Otherwise its owner deleted it, and its records count as never landed.
func (r *redo) rejectsGone(ctx context.Context, f ledger.File) error {
	commits, err := r.Ledger.Commits(ctx, f.Commit, f.Commit)
	if err != nil {
		return err
	}
	if len(commits) == 0 || slices.ContainsFunc(commits[0].Files, func(g ledger.File) bool { return g.Ordinal == f.Ordinal && g.Retired }) {
		return ledger.ErrConflict
	}
	r.Log.Warn("passing over a file of rejects that is gone", "file", f.Path)
	return nil
}

// reseal revises the seals of the buckets, and merges any that are complete.
func (r *redo) reseal(ctx context.Context) error {
	state, err := r.Ledger.State(ctx)
	if err != nil {
		return err
	}
	if _, err := r.list(ctx, r.supplier, state, shortestQuiet); err != nil {
		return err
	}
	return r.advance(ctx)
}

// replayRejects lands the rejects of the buckets that the job now accepts.
func (r *redo) replayRejects(ctx context.Context) error {
	counts, err := r.Replay(ctx, false, func(_ record.Partition, o *record.Outcomes) {
		for i, micros := range o.Rows.Times {
			if !r.inRange(micros) {
				o.Reject(i, "the job now accepts it, but it lay outside a redo's range; weir rejects replay lands it")
			}
		}
	})
	r.Replayed = counts.Landed
	return err
}
