package ledger

import (
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// recentCommits is how far back RecentSeals looks, so that its cost does not grow with the job's age.
const recentCommits = 20_000

// RecentSeals returns the latest seal of each bucket that the last n commits with seals have sealed, by its key.
func (tx *Tx) RecentSeals(n int) (map[string]File, error) {
	numbers, err := sqldb.Select(tx.Tx, func(number *int64) sqldb.Args { return sqldb.Args{number} },
		`SELECT number FROM weir_commits c WHERE job = ? AND number >= ? AND kind = ? AND EXISTS
		(SELECT 1 FROM weir_files f WHERE f.job = c.job AND f.commit_number = c.number AND f.kind = ?) ORDER BY number DESC LIMIT ?`,
		tx.Job.ID, max(tx.Job.SinkCommit, tx.Job.LastCommit-recentCommits), string(Sealing), string(Seal), n)
	seals := map[string]File{}
	if err != nil || len(numbers) == 0 {
		return seals, err
	}
	args := sqldb.Args{tx.Job.ID, string(Seal)}
	for _, number := range numbers {
		args = append(args, number)
	}
	files, err := selectFiles(tx.Tx, `f.job = ? AND f.kind = ? AND NOT f.forgotten AND f.commit_number IN `+sqldb.Tuple(len(numbers)), args...)
	for _, f := range files {
		seals[sealKey(tx.Job.ID, f.SealPath)] = f
	}
	return seals, err
}

// SealedRows returns the rows that the latest seal of each of the buckets counts, if it has had one.
func (tx *Tx) SealedRows(keys []string) (map[string]int64, error) {
	rows := map[string]int64{}
	for chunk := range slices.Chunk(keys, sqldb.RowsPerStatement) {
		args := sqldb.Args{string(Seal), tx.Job.SinkCommit}
		for _, key := range chunk {
			args = append(args, key)
		}
		files, err := selectFiles(tx.Tx, `f.kind = ? AND f.commit_number >= ? AND f.seal_sha256 IN `+sqldb.Tuple(len(chunk)), args...)
		if err != nil {
			return nil, err
		}
		for _, f := range files {
			rows[sealKey(tx.Job.ID, f.SealPath)] = f.Rows
		}
	}
	return rows, nil
}
