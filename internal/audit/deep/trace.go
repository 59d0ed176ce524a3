package deep

import (
	"context"
	"slices"
	"strings"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
)

// trace follows a record from the span in which it was read.
func (l *locator) trace(ctx context.Context, at passage) (Fate, error) {
	switch {
	case at.commit.Kind == ledger.Folded && len(l.candidates(at, ledger.Data)) == 0:
		return Fate{Outcome: Forgotten, Reason: "it was read, and weir forget has given up its files"}, nil
	case at.Read() == 0:
		return Fate{Outcome: NoRecord, Reason: whyNoRecord}, nil
	case at.commit.Number < l.SinkCommit:
		return Fate{Outcome: Read, Reason: "it went to the job's earlier sink"}, nil
	}
	if fate, rejected, err := l.amongRejects(ctx, at); rejected || err != nil {
		return fate, err
	}
	if l.Job.Program != "" {
		return l.guess(at, "only the job's program can read it again"), nil
	}
	seen, err := l.reread(ctx, at)
	switch {
	case err != nil:
		return Fate{}, err
	case seen.doubt != "":
		return l.guess(at, seen.doubt), nil
	case !seen.found:
		return Fate{Outcome: NoRecord, Reason: whyNoRecord}, nil
	case seen.isRow && l.comparesRows():
		return l.amongRows(ctx, at, seen)
	case !l.sameRecipe(at):
		return l.guess(at, "the job file has changed since"), nil
	case seen.isRow:
		return l.beyondFiles(at), nil
	case seen.rejected:
		return l.guess(at, "the job rejects it, but no live file of rejects has it"), nil
	case seen.tombstone:
		return Fate{Outcome: Dropped, Reason: "it is a tombstone"}, nil
	}
	return Fate{Outcome: Dropped, Reason: "by the filter, or as a header or an empty row"}, nil
}

const whyNoRecord = "it is a transaction's marker, an aborted record, or one that compaction removed before it was read"

func (l *locator) sameRecipe(at passage) bool {
	return at.commit.Recipe == l.Job.Recipe() && !l.redone.holds(at.Cursor, l.offset)
}

// candidates returns the files of a kind that may hold the record.
func (l *locator) candidates(at passage, kind ledger.FileKind) []*file {
	return slices.DeleteFunc(slices.Clone(l.files), func(f *file) bool { return f.Kind != kind || !f.mayHold(at.Cursor, l.offset) })
}

// guess says what the ledger alone can.
func (l *locator) guess(at passage, doubt string) Fate {
	fate, candidates := Fate{Outcome: Read, Reason: doubt}, l.candidates(at, ledger.Data)
	for _, f := range candidates {
		fate.Files = append(fate.Files, f.place(0))
	}
	given := func(f *file) bool { return f.Forgotten }
	switch {
	case len(candidates) > 0 && !slices.ContainsFunc(candidates, func(f *file) bool { return !given(f) }):
		fate.Outcome = Forgotten
	case l.comparesRows() && len(candidates) == 0 && slices.ContainsFunc(l.candidates(at, ledger.Rejects), given):
		fate.Outcome = Forgotten
	case l.amended.holds(at.Cursor, l.offset): // the span's counts are out of date
	case at.Landed == at.Len():
		fate.Outcome, fate.Exact = Landed, len(candidates) == 1
	case at.Dropped == at.Len():
		fate.Outcome = Dropped
	}
	if !l.comparesRows() && fate.Outcome != Dropped {
		fate.Table = l.table(at)
		fate.Reason = strings.Trim(l.destination()+"; "+doubt, "; ")
	}
	return fate
}

// beyondFiles deals with a record that makes a row for a sink in which it cannot be looked for.
func (l *locator) beyondFiles(at passage) Fate {
	if l.mayBeDuplicate(at) {
		return l.guess(at, "it may have been dropped as a duplicate")
	}
	return Fate{Outcome: Landed, Table: l.table(at), Reason: l.destination()}
}

func (l *locator) mayBeDuplicate(at passage) bool {
	return len(l.Job.Dedupe.Key) > 0 && (at.Dropped > 0 || l.amended.holds(at.Cursor, l.offset))
}

// table returns the one that a commit wrote the topic's rows to, if any.
func (l *locator) table(at passage) string {
	for _, f := range at.commit.Files {
		if (f.Kind == ledger.Appended || f.Kind == ledger.Merged) && f.Topic == l.partition.Topic && l.Job.Sink.Kind == job.Tables {
			return f.Path
		}
	}
	return ""
}

func (l *locator) destination() string {
	switch {
	case l.Job.Aggregate.Window != "":
		return "rows go into an aggregate"
	case l.Job.Sink.Kind == job.Handler:
		return "a program handles the records"
	case l.Job.Sink.Kind == job.Console:
		return "rows are printed"
	case len(l.Job.Sink.Key) > 0:
		return "a later record of its key may have replaced its row"
	}
	return ""
}
