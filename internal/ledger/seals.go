package ledger

import (
	"maps"
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// Unsealed is a bucket of time that has changed since its last seal, or has had none.
type Unsealed struct {
	Key        string // stands for its SealPath
	Topic      string // one of those in it
	Start, End int64
	Rows       int64 // that have landed in it since
	Pieces     int64 // hidden files
	Redone     int64 // redos, which may have deleted files that its seal lists
	LastCommit int64
}

// sealKey stands for the job too, so that a query needs nothing else: given the job, SQLite reads all of its files.
func sealKey(job, sealPath string) string {
	if sealPath == "" {
		return ""
	}
	return nameKey(job + sealPath)
}

// noteSeals keeps track of the buckets that await a seal, and of the seals that await their command.
func noteSeals(tx *sqldb.Tx, job string, c *Commit) error {
	changed := map[string]Unsealed{}
	for _, f := range c.Files {
		if f.SealPath != "" {
			u := changed[f.SealPath]
			u.Topic, u.Start, u.End = f.Topic, f.Start, max(u.End, f.End)
			if f.Hidden {
				u.Pieces++
			}
			if c.Kind != Redo {
				u.Rows += f.Rows
			}
			changed[f.SealPath] = u
		}
	}
	for _, b := range c.Buckets {
		changed[b.SealPath] = Unsealed{Topic: b.Topic, Start: b.Start, End: b.End, Pieces: changed[b.SealPath].Pieces, Redone: 1}
	}
	if c.Kind == Sealing {
		if err := settle(tx, job, c, changed); err != nil {
			return err
		}
	}
	return sqldb.Insert(tx, `weir_unsealed (job, seal_sha256, commit_number, topic, start_micros, end_micros, row_count, pieces, redone)`,
		slices.Sorted(maps.Keys(changed)), func(path *string) sqldb.Args {
			u := changed[*path]
			return sqldb.Args{job, sealKey(job, *path), c.Number, u.Topic, u.Start, u.End, u.Rows, u.Pieces, u.Redone}
		})
}

// settle clears what a Sealing commit has dealt with. Files that landed while it was being made stay unsealed.
func settle(tx *sqldb.Tx, job string, c *Commit, changed map[string]Unsealed) error {
	for _, f := range c.Files {
		query := `UPDATE weir_unsealed SET pieces = 0` // it was only merged
		if f.Kind == Seal {
			query = `DELETE FROM weir_unsealed`
		}
		if _, err := tx.Exec(query+` WHERE job = ? AND seal_sha256 = ? AND commit_number <= ?`, job, sealKey(job, f.SealPath), c.Through); err != nil {
			return err
		}
	}
	if clear(changed); !c.Announce {
		return nil
	}
	return insertUnannounced(tx, job, slices.DeleteFunc(slices.Clone(c.Files), func(f File) bool { return f.Kind != Seal }))
}

func insertUnannounced(tx *sqldb.Tx, job string, seals []File) error {
	return sqldb.Insert(tx, `weir_unannounced (job, commit_number, ordinal)`, seals, func(f *File) sqldb.Args { return sqldb.Args{job, f.Commit, f.Ordinal} })
}

// Unsealed returns the buckets in the job's present sink that await a seal, oldest first.
func (tx *Tx) Unsealed() ([]Unsealed, error) {
	return sqldb.Select(tx.Tx, func(u *Unsealed) sqldb.Args {
		return sqldb.Args{&u.Key, &u.Topic, &u.Start, &u.End, &u.Rows, &u.Pieces, &u.Redone, &u.LastCommit}
	}, `SELECT seal_sha256, MIN(topic), MIN(start_micros), MAX(end_micros), SUM(row_count), SUM(pieces), SUM(redone), MAX(commit_number)
		FROM weir_unsealed WHERE job = ? AND commit_number >= ? GROUP BY seal_sha256 ORDER BY MAX(end_micros), seal_sha256`, tx.Job.ID, tx.Job.SinkCommit)
}

// Bucket returns every file that an unsealed bucket has had, its seals among them.
func (tx *Tx) Bucket(key string) ([]File, error) {
	return selectFiles(tx.Tx, `f.seal_sha256 = ? AND f.commit_number >= ?`, key, tx.Job.SinkCommit)
}

// Unannounced returns the seals that their command has yet to hear of, in order.
func (tx *Tx) Unannounced() ([]File, error) {
	return selectFiles(tx.Tx, `(f.job, f.commit_number, f.ordinal) IN
		(SELECT job, commit_number, ordinal FROM weir_unannounced WHERE job = ? AND commit_number >= ?)`, tx.Job.ID, tx.Job.SinkCommit)
}

// Announced records that a seal's command has succeeded.
func (tx *Tx) Announced(seal File) error {
	_, err := tx.Exec(`DELETE FROM weir_unannounced WHERE job = ? AND commit_number = ? AND ordinal = ?`, tx.Job.ID, seal.Commit, seal.Ordinal)
	return err
}
