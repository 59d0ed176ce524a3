package app

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/state"
)

// Rebuilt is what weir ledger rebuild did, or would do.
type Rebuilt struct {
	Executed bool   `json:"executed"`
	Needless string `json:"needless,omitempty"` // why there is nothing to rebuild

	Commits    int64      `json:"commits"`
	LastCommit *time.Time `json:"last_commit_at"`
	record.Counts
	Partitions  []Resumption `json:"partitions"`
	Unpublished int          `json:"unpublished_commits"` // those that the marker's writer was about to publish
	Replaces    int64        `json:"replaces_commits"`    // of an older copy of the ledger
	Lost        []string     `json:"lost"`                // what cannot come back
	Tables      []string     `json:"tables,omitempty"`    // of Iceberg, whose entries were lost with the ledger
}

// Resumption is where a partition carries on.
type Resumption struct {
	record.Partition
	Next int64 `json:"next"`
}

// Rebuild restores a lost or outdated ledger from the copy in the sink, or previews that.
func (a *App) Rebuild(ctx context.Context, o RunOptions) (result Rebuilt, err error) {
	source, ok := a.destination(o).(archive)
	if !ok {
		return result, halt.Errorf(halt.Usage, "only a sink of files or Iceberg keeps a copy of its ledger").
			Try("restore the database, which holds rows and offsets together; or set the offsets with weir offsets reset JOB")
	}
	held, err := a.loadState(ctx)
	if err != nil {
		return result, err
	}
	var kept *ledger.Copy
	err = reach(ctx, "read the sink "+a.Job.Sink.Name(), func(ctx context.Context) (err error) {
		kept, err = source.Recall(ctx)
		return err
	})
	if err != nil {
		return result, err
	}
	if result.Tables, err = a.restoreTablesAlone(ctx, held, o); err != nil || len(result.Tables) > 0 {
		result.Executed = err == nil && !o.DryRun
		return result, err
	}
	if result.Needless, err = a.whyNotRebuild(ctx, held, kept); err != nil || result.Needless != "" {
		return result, err
	}
	// Recall again without the deadline of a first contact, since a long history takes a while to read.
	if kept, err = source.Recall(ctx); err != nil {
		return result, err
	}
	if result, err = a.describeRebuild(held, kept); err != nil {
		return result, err
	}
	if result.Tables, err = a.restoreTables(ctx, kept.State, o); err != nil || o.DryRun {
		return result, err
	}
	restored := ledger.New(a.db, a.Job.Name, kept.Fingerprint)
	if err := restored.Restore(ctx, kept, func(tx *ledger.Tx) error { return discardStale(tx, kept) }); err != nil {
		return result, fmt.Errorf("cannot restore the ledger, and the rebuild must be run again: %w", err)
	}
	result.Executed = true
	// This commit's marker turns away the old ledger, should it come back.
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Rebuild, Note: fmt.Sprintf("from the marker of commit %d", kept.LastCommit)}
	if err := reach(ctx, "write to the ledger", func(ctx context.Context) error { return restored.Commit(ctx, commit) }); err != nil {
		return result, err
	}
	if err := a.destination(o).Publish(ctx); err != nil {
		return result, err
	}
	return result, cmp.Or(state.Purge(ctx, restored), restored.Fold(ctx, commit.Number))
}

// whyNotRebuild says why nothing needs doing, or halts if the ledger is not this sink's to replace.
func (a *App) whyNotRebuild(ctx context.Context, held *ledger.State, kept *ledger.Copy) (string, error) {
	topics := held.Topics()
	if kept == nil { // see that the job was not merely misnamed
		for _, topic := range a.Job.Source.Topics {
			topics[topic] = ""
		}
	}
	refusal := a.guard(ctx, topics)
	switch {
	case kept == nil && refusal == nil:
		return fmt.Sprintf("job %q has published nothing in %s, so a run lands nothing twice; with no ledger it starts at source.start", a.Job.Name, a.Job.Sink.Name()), nil
	case kept == nil || refusal != nil && !halt.Is(refusal):
		return "", refusal
	case held.ID == kept.ID && held.LastCommit >= kept.LastCommit && refusal == nil:
		return "the ledger has every commit that the sink has", nil
	case held.ID != kept.ID && held.Files > 0:
		return "", halt.Errorf(halt.Mismatch, "%s has another job named %q, with output of its own, which a rebuild would erase", a.db, a.Job.Name).
			Try("set ledger to a new database")
	case held.ID == kept.ID && held.SinkCommit > kept.LastCommit:
		return "", halt.Errorf(halt.Mismatch, "job %q has moved to another sink since it wrote to %s", a.Job.Name, a.Job.Sink.Name()).Try("set sink.url to that one")
	}
	return "", nil
}

func (a *App) describeRebuild(held *ledger.State, kept *ledger.Copy) (Rebuilt, error) {
	result := Rebuilt{Commits: kept.LastCommit, Counts: kept.Totals, Unpublished: len(kept.Unpublished), Replaces: held.LastCommit}
	groups := kept.ByPartition()
	for _, p := range plan.Sorted(groups) {
		result.Partitions = append(result.Partitions, Resumption{p, plan.Resumes(groups[p])})
	}
	if len(a.Job.Dedupe.Key) > 0 {
		result.Lost = append(result.Lost, "Dedupe keys: a record that repeats one from before the rebuild will land again.")
	}
	if a.Job.Aggregate.Window == job.EventWindow {
		result.Lost = append(result.Lost, "Aggregates: a window that was still open loses the records that had been read for it, and a late record can write a closed one again.")
	}
	// Going through the history shows that it is whole, before anything is erased.
	err := kept.EachCommit(func(c *ledger.Commit) error {
		result.LastCommit = new(c.At)
		return nil
	})
	return result, err
}

// discardStale keeps only the dedupe keys of an older copy, which did all land. Its groups may have been written since.
func discardStale(tx *ledger.Tx, kept *ledger.Copy) error {
	kinds := []state.Kind{state.Groups, state.Members}
	if tx.Job.ID != kept.ID || tx.Job.LastCommit >= kept.LastCommit || len(tx.Job.Fingerprint.Changed(kept.Fingerprint)) > 0 {
		kinds = append(kinds, state.Keys)
	}
	for _, kind := range kinds {
		if err := state.Discard(tx, kind); err != nil {
			return err
		}
	}
	return nil
}
