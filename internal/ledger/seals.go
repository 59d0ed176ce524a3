package ledger

import (
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// sealKey stands for the job too, so that a query needs nothing else: given the job, SQLite reads all of its files.
func sealKey(job, sealPath string) string {
	if sealPath == "" {
		return ""
	}
	return nameKey(job + sealPath)
}

// noteSeals keeps track of the buckets that await a seal, and of the seals that await their command.
func noteSeals(tx *sqldb.Tx, job *Job, c *Commit) error {
	if c.Kind != Sealing {
		return unseal(tx, job, c)
	}
	if err := settle(tx, job, c); err != nil || !c.Announce {
		return err
	}
	return insertUnannounced(tx, job.ID, sealsAmong(c.Files))
}

func sealsAmong(files []File) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return f.Kind != Seal })
}

func insertUnannounced(tx *sqldb.Tx, job string, seals []File) error {
	return sqldb.Insert(tx, `weir_unannounced (job, commit_number, ordinal)`, seals, func(f *File) sqldb.Args { return sqldb.Args{job, f.Commit, f.Ordinal} })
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
