package ledger

import (
	"context"
	"maps"
	"math"
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// versionLeap is more commits than a lost ledger can have made past its copy. Restored cursors skip
// that many versions, so that none is used twice, and what those commits staged is garbage at once.
const versionLeap = 1 << 24

// Copy is a job's ledger as of one commit, less its dedupe keys and aggregates.
type Copy struct {
	*State
	Unannounced []File
	EachCommit  func(func(*Commit) error) error // in order
}

// Restore replaces whatever the ledger has of the job with a copy. Discard runs first, on the old job if there is one.
// The job's row goes first and comes back last, so no worker sees part of it, and after a crash Restore can start again.
func (l *SQL) Restore(ctx context.Context, from *Copy, discard func(*Tx) error) error {
	err := l.db.Write(ctx, func(tx *sqldb.Tx) error {
		old, err := l.lockJob(tx)
		if err == nil && old.ID != "" {
			err = discard(&Tx{tx, &old})
		}
		if err != nil {
			return err
		}
		return l.erase(tx, old.ID, from.ID)
	})
	if err != nil {
		return err
	}
	var page []*Commit
	flush := func() error {
		defer func() { page = nil }()
		return l.db.Write(ctx, func(tx *sqldb.Tx) (err error) {
			for i := 0; i < len(page) && err == nil; i++ {
				err = restoreCommit(tx, &from.Job, page[i])
			}
			return err
		})
	}
	err = from.EachCommit(func(c *Commit) error {
		if page = append(page, c); len(page) < commitsPerPage {
			return nil
		}
		return flush()
	})
	if err == nil {
		err = flush()
	}
	if err != nil {
		return err
	}
	return l.db.Write(ctx, func(tx *sqldb.Tx) error { return l.restoreJob(tx, from) })
}

func (l *SQL) erase(tx *sqldb.Tx, ids ...string) error {
	for _, id := range ids {
		for _, table := range []string{"weir_cursors", "weir_unpublished", "weir_names", "weir_schemas", "weir_unsealed", "weir_unannounced"} {
			if _, err := tx.Exec(`DELETE FROM `+table+` WHERE job = ?`, id); err != nil {
				return err
			}
		}
		if err := deleteCommits(tx, id, 0, math.MaxInt64); err != nil {
			return err
		}
	}
	_, err := tx.Exec(`DELETE FROM weir_jobs WHERE name = ?`, l.name)
	return err
}

func restoreCommit(tx *sqldb.Tx, job *Job, c *Commit) error {
	if c.Kind == Folded { // a copy can be older in its first commits than in its later ones
		if err := deleteCommits(tx, job.ID, c.Number-c.Covers, c.Number); err != nil {
			return err
		}
		if _, err := tx.Exec(`UPDATE weir_files SET forgotten = TRUE WHERE job = ?`, job.ID); err != nil {
			return err
		}
	}
	if err := takeNames(tx, job.ID, c.Files, true); err != nil {
		return err
	}
	c.Announce = false // the copy says which seals are still to be announced
	return insertCommit(tx, job, c)
}

func (l *SQL) restoreJob(tx *sqldb.Tx, from *Copy) error {
	job, cursors := from.Job, slices.Clone(from.Cursors)
	for i := range cursors {
		cursors[i].Version += versionLeap
	}
	if err := insertCursors(tx, job.ID, cursors); err != nil {
		return err
	}
	if err := insertSchemas(tx, job.ID, &Commit{Number: job.LastCommit, Schemas: slices.Collect(maps.Values(from.Schemas))}); err != nil {
		return err
	}
	for _, c := range from.Unpublished {
		if err := insertUnpublished(tx, job.ID, c.Number); err != nil {
			return err
		}
	}
	seals := slices.DeleteFunc(slices.Clone(from.Unannounced), func(f File) bool { return f.Commit > job.LastCommit }) // they were read after the state
	if err := insertUnannounced(tx, job.ID, seals); err != nil {
		return err
	}
	job.Folded = 0 // the next fold starts from the top, since the copy may have commits that were folded
	if _, err := tx.Row(`SELECT ? - COUNT(*) FROM weir_files WHERE job = ?`, sqldb.Args{job.Files, job.ID}, &job.FoldedFiles); err != nil {
		return err
	}
	return l.insertJob(tx, job)
}
