package deep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/files"
)

// readFiles checks every live file, and hashes the rows of those that there is something to compare with.
func (a *auditor) readFiles(ctx context.Context) error {
	strayRows := slices.ContainsFunc(a.strays, func(s *stray) bool { return s.rows > 0 })
	return a.share(ctx, len(a.files), func(ctx context.Context, w *worker, i int32) (err error) {
		switch f := a.files[i]; {
		case !f.Live():
			return nil
		case f.Kind == ledger.Rejects && a.planned.touches(f.Parts):
			err = a.hashRejects(ctx, w, i)
		case f.Kind == ledger.Data && a.comparesRows() && (strayRows || a.planned.touches(f.Parts)):
			err = a.eachRow(ctx, f, func(row int64, hash uint64) { w.add(entry{hash, row, i, inFile}) })
		case f.stored:
			_, err = a.openIntact(ctx, f, nil)
		}
		if err == nil && a.unlisted(a.files[i]) {
			err = damage{errors.New("is there, but readers do not see it")}
		}
		return a.settle(ctx, a.files[i], err)
	})
}

// unlisted reports whether readers should see the file and do not, as when it has been taken out of a table.
func (a *auditor) unlisted(f *file) bool {
	return f.HoldsRows() && !f.listed && !f.Hidden && f.Staged == "" && !files.Unseen(f.Path)
}

// hashRejects also notes the rows that the rejects would make today, since the source's records will make them.
func (a *auditor) hashRejects(ctx context.Context, w *worker, i int32) error {
	var p record.Partition
	var batch []record.Record
	size := 0
	flush := func() (err error) {
		if a.comparesRows() && a.Job.Source.Reads(p.Topic) {
			err = w.hash(ctx, p, batch, func(r *record.Record, hash uint64) { w.add(entry{hash, r.Offset, i, heldBack}) }, func(*record.Record) {})
		}
		batch, size = batch[:0], 0
		return err
	}
	err := a.eachReject(ctx, a.files[i], func(row int64, from record.Partition, r record.Reject) (err error) {
		w.add(entry{hashRecord(from, r.Record), row, i, inFile})
		if from != p || size > runBytes {
			err = flush()
		}
		p, batch, size = from, append(batch, *r.Record), size+r.Record.Size()+entryMemory
		return err
	})
	if err != nil {
		return err
	}
	return flush()
}

// settle records how reading a file ended. It asks the ledger again before it finds fault.
func (a *auditor) settle(ctx context.Context, f *file, outcome error) error {
	if errors.Is(outcome, fs.ErrNotExist) {
		outcome = damage{errors.New("is missing")}
	}
	if outcome != nil {
		now, err := a.lookAgain(ctx, f)
		if err != nil {
			return err
		}
		f.Retired, f.Forgotten = now.Retired, now.Forgotten
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	_, otherFormat := errors.AsType[unreadable](outcome)
	_, damaged := errors.AsType[damage](outcome)
	switch {
	case outcome == nil:
		if f.intact = true; f.stored {
			a.report.Deep.Files++
			a.report.Deep.Bytes += f.Size
		}
		return nil
	case f.Forgotten:
		a.except(forgotten, f.Parts...)
	case f.Retired:
		a.except(overtaken, f.Parts...)
	case errors.Is(outcome, files.ErrSuperseded):
		a.except(superseded, f.Parts...)
	case otherFormat && f.Commit < a.applied:
		a.except(rewritten, f.Parts...)
	case damaged:
		f.fault = outcome.Error()
	default:
		return outcome
	}
	a.unseen.addParts(f.Parts)
	return nil
}

// lookAgain returns a file as the ledger has it now.
func (a *auditor) lookAgain(ctx context.Context, f *file) (ledger.File, error) {
	commits, err := a.Ledger.Commits(ctx, f.Commit, f.Commit)
	if err != nil || len(commits) == 0 || commits[0].Kind == ledger.Folded {
		return ledger.File{Forgotten: true}, err
	}
	i := slices.IndexFunc(commits[0].Files, func(g ledger.File) bool { return g.Ordinal == f.Ordinal })
	if i < 0 {
		return f.File, nil
	}
	return commits[0].Files[i], nil
}

// fileStanding says whether the source must have the file's rows.
func (a *auditor) fileStanding(f *file) standing {
	switch {
	case !f.intact || !a.whole.covers(f.Parts):
		return standing{optional: true}
	case f.Kind == ledger.Data && (f.Recipe != a.Job.Recipe() || f.Commit < a.applied):
		return standing{true, &rewritten}
	case a.rewound.touches(f.Parts):
		return standing{true, &refilled}
	}
	return standing{}
}

func (a *auditor) judgeFiles() {
	for _, f := range a.files {
		noun := "row"
		if f.Kind == ledger.Rejects {
			noun = "reject"
		}
		if f.excuse != nil {
			a.except(*f.excuse, f.Parts...)
		}
		switch {
		case f.fault != "":
			a.blame(f, f.fault)
		case f.unmatched.Rows == 0:
		case f.Kind == ledger.Data && f.unmatched.Rows <= a.frailWithin(f.Parts):
			a.except(reshaped, f.Parts...)
		default:
			a.report.Deep.Output.add(f.unmatched)
			a.blame(f, fmt.Sprintf("has %s that the source does not, at %s", plural(f.unmatched.Rows, noun), f.spellPlaces("row")))
		}
	}
}

// frailWithin counts the source's rows that a file may hold in an older shape.
func (a *auditor) frailWithin(parts ledger.Parts) (rows int64) {
	for _, s := range a.stretches {
		if s.frail > 0 && !common(parts.Of(s.cursor).Span, s.Span).Empty() {
			rows += s.frail
		}
	}
	return rows + a.crowdedFrail
}
