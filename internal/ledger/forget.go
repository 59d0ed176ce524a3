package ledger

import (
	"context"
	"math"
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// forgettable picks the files with nothing as new as a time. A hidden piece is not its owner's to delete, so it waits for its merge.
const forgettable = `job = ? AND newest_micros < ? AND NOT forgotten AND (NOT hidden OR EXISTS
	(SELECT 1 FROM weir_retired r WHERE r.job = weir_files.job AND r.file_commit = weir_files.commit_number AND r.file_ordinal = weir_files.ordinal))`

func forget(tx *sqldb.Tx, job string, c *Commit) error {
	if c.Path != "" {
		_, err := tx.Exec(`UPDATE weir_files SET forgotten = TRUE WHERE job = ? AND path = ?`, job, c.Path)
		return err
	}
	if _, err := tx.Exec(`UPDATE weir_files SET forgotten = TRUE WHERE `+forgettable, job, c.Before); err != nil {
		return err
	}
	// A bucket with nothing left needs no seal, which would only bring its directory back.
	_, err := tx.Exec(`DELETE FROM weir_unsealed WHERE job = ? AND (redone = 0 OR end_micros <= ?)
		AND seal_sha256 NOT IN (SELECT seal_sha256 FROM weir_files WHERE job = ? AND NOT forgotten)`, job, c.Before, job)
	return err
}

// Forgets reports whether a Forget commit on these terms would give up the file.
func (t Terms) Forgets(f File) bool {
	return f.Live() && (f.Path == t.Path && t.Path != "" || !f.Hidden && f.Newest < t.Before)
}

// Fold replaces the job's oldest commits, as far as all of their files are forgotten, with commits that keep only
// their spans and counts. It stays below the commit given, and takes a page at a time, so that the job can go on.
func (l *SQL) Fold(ctx context.Context, below int64) error {
	held := map[int64]int64{} // each cursor's first offset in a file that is still there, which a redo may have to read
	err := EachCommit(ctx, l, math.MaxInt64, func(c *Commit) {
		for _, f := range c.Files {
			for _, part := range f.Parts {
				if first, known := held[part.Cursor]; f.Live() && (!known || part.First < first) {
					held[part.Cursor] = part.First
				}
			}
		}
	})
	if err != nil {
		return err
	}
	for more := true; more; {
		err := l.Update(ctx, func(tx *Tx) error {
			page, err := readCommits(tx.Tx, tx.Job.ID, tx.Job.Folded, below-1)
			if err != nil {
				return err
			}
			awaited, err := firstAwaited(tx)
			if err != nil {
				return err
			}
			if i := slices.IndexFunc(page, func(c Commit) bool { return c.Number >= awaited || !c.foldable(tx.Job.Horizon, held) }); i >= 0 {
				page = page[:i]
			}
			if more = len(page) > 0 && page[len(page)-1].Number > tx.Job.Folded; !more {
				return nil
			}
			if err := foldPage(tx, page); err != nil {
				return err
			}
			return l.writeJob(tx.Tx, *tx.Job)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// firstAwaited returns the first commit that is still to be published or announced.
func firstAwaited(tx *Tx) (number int64, err error) {
	_, err = tx.Row(`SELECT COALESCE(MIN(commit_number), ?) FROM (SELECT commit_number FROM weir_unpublished WHERE job = ?
		UNION ALL SELECT commit_number FROM weir_unannounced WHERE job = ?) awaited`, sqldb.Args{tx.Job.LastCommit, tx.Job.ID, tx.Job.ID}, &number)
	return number, err
}

// foldable keeps a recent batch whose records were all dropped, since a redo may want them.
func (c *Commit) foldable(horizon int64, held map[int64]int64) bool {
	for _, s := range c.Spans {
		if first, known := held[s.Cursor]; known && s.Kind == Read && s.Next > first && c.Kind != Folded {
			return false
		}
	}
	if c.Kind == Batch && len(c.Files) == 0 {
		return c.At.UnixMicro() < horizon
	}
	return !slices.ContainsFunc(c.Files, func(f File) bool { return !f.Forgotten || f.Newest >= horizon })
}

// foldPage leaves what people did in place, with their notes, and an Unmerge, which an older copy of its compaction needs.
func foldPage(tx *Tx, page []Commit) error {
	tx.Job.Folded = page[len(page)-1].Number
	for len(page) > 0 {
		n := slices.IndexFunc(page, func(c Commit) bool {
			return c.Kind == Reset || c.Kind == Import || c.Kind == Apply || c.Kind == Rebuild || c.Kind == Unmerge
		})
		if n < 0 {
			n = len(page)
		}
		if n > 0 {
			if err := foldRun(tx, page[:n]); err != nil {
				return err
			}
		}
		page = page[min(n+1, len(page)):]
	}
	return nil
}

func foldRun(tx *Tx, run []Commit) error {
	first, last := run[0], run[len(run)-1]
	folded := &Commit{ID: last.ID, Number: last.Number, Kind: Folded, At: last.At, Spans: joinSpans(run), Terms: Terms{Covers: last.Number - first.Number + first.Covers}}
	for _, c := range run {
		tx.Job.FoldedFiles += int64(len(c.Files))
		if err := releaseNames(tx.Tx, tx.Job, c.Files); err != nil {
			return err
		}
	}
	if err := deleteCommits(tx.Tx, tx.Job.ID, first.Number, last.Number); err != nil {
		return err
	}
	return insertCommit(tx.Tx, tx.Job, folded)
}

func deleteCommits(tx *sqldb.Tx, job string, first, last int64) error {
	for table, column := range map[string]string{"weir_commits": "number", "weir_spans": "commit_number", "weir_files": "commit_number", "weir_retired": "commit_number"} {
		if _, err := tx.Exec(`DELETE FROM `+table+` WHERE job = ? AND `+column+` BETWEEN ? AND ?`, job, first, last); err != nil {
			return err
		}
	}
	return nil
}

// joinSpans makes one span of each stretch of a kind, and one of all of a cursor's replays, which come last.
func joinSpans(commits []Commit) []Span {
	var moves, replays []Span
	lastMove, replayOf := map[int64]int{}, map[int64]int{}
	for _, c := range commits {
		for _, s := range c.Spans {
			list, places := &moves, lastMove
			if s.Kind == Replayed {
				list, places = &replays, replayOf
			}
			i, known := places[s.Cursor]
			if !known || (*list)[i].Kind != s.Kind || s.Kind != Replayed && (*list)[i].Next != s.First {
				places[s.Cursor], *list = len(*list), append(*list, s)
				continue
			}
			joined := &(*list)[i]
			joined.First, joined.Next = min(joined.First, s.First), max(joined.Next, s.Next)
			joined.Add(s.Counts)
		}
	}
	return append(moves, replays...)
}
