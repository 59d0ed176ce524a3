package ledger

import (
	"errors"

	"github.com/weir/weir/internal/sqldb"
)

// retire records the files that a commit replaces. It copies what publishing and the audit
// need of them, since their own commits may be folded away first.
func retire(tx *sqldb.Tx, job string, c *Commit) error {
	ordinal := 0
	err := sqldb.Insert(tx, `weir_retired (job, commit_number, ordinal, file_commit, file_ordinal, kind, staged_path, path, size, row_count)`,
		c.Retires, func(f *File) sqldb.Args {
			ordinal++
			return sqldb.Args{job, c.Number, ordinal, f.Commit, f.Ordinal, string(f.Kind), f.Staged, f.Path, f.Size, f.Rows}
		})
	if _, twice := errors.AsType[*sqldb.Refusal](tx.AsRefusal(err)); twice {
		return ErrConflict
	}
	return err
}

// unmerge has a compaction retire its own files in place of its sources, so that it still balances and changes nothing.
func unmerge(tx *sqldb.Tx, job string, number int64) error {
	merged, err := selectFiles(tx, "f.job = ? AND f.commit_number = ?", job, number)
	if err != nil {
		return err
	}
	if _, err := tx.Exec(`DELETE FROM weir_retired WHERE job = ? AND commit_number = ?`, job, number); err != nil {
		return err
	}
	return retire(tx, job, &Commit{Number: number, Retires: merged})
}

// Undone reports whether the commit is a compaction that an Unmerge has taken back.
func (c *Commit) Undone() bool { return len(c.Retires) > 0 && c.Retires[0].Commit == c.Number }

func readRetires(tx *sqldb.Tx, job string, first, last int64) (map[int64][]File, error) {
	return readParts(tx, job, first, last, "file_commit, file_ordinal, TRUE, kind, staged_path, path, size, row_count FROM weir_retired", func(f *File) sqldb.Args {
		return sqldb.Args{&f.Commit, &f.Ordinal, &f.Retired, &f.Kind, &f.Staged, &f.Path, &f.Size, &f.Rows}
	})
}
