package ledger

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"

	"github.com/weir/weir/internal/sqldb"
)

// NextNumbers implements Ledger.
func (l *SQL) NextNumbers(ctx context.Context, names []string) (map[string]int64, error) {
	var counters map[string]int64
	err := l.db.Read(ctx, func(tx *sqldb.Tx) error {
		job, err := l.readJob(tx)
		if err == nil {
			counters, err = readCounters(tx, job.ID, names)
		}
		return err
	})
	numbers := make(map[string]int64, len(names))
	for _, name := range names {
		numbers[name] = counters[nameKey(name)]
	}
	return numbers, err
}

// readCounters returns, by key, the counters of those names that have one. It asks for many
// at a time, since a round trip for each of a backfill's files can outlast the transaction.
func readCounters(tx *sqldb.Tx, job string, names []string) (map[string]int64, error) {
	type row struct {
		key  string
		next int64
	}
	counters := map[string]int64{}
	for chunk := range slices.Chunk(names, sqldb.RowsPerStatement) {
		args := sqldb.Args{job}
		for _, name := range chunk {
			args = append(args, nameKey(name))
		}
		rows, err := sqldb.Select(tx, func(r *row) sqldb.Args { return sqldb.Args{&r.key, &r.next} },
			`SELECT name_sha256, next_number FROM weir_names WHERE job = ? AND name_sha256 IN `+sqldb.Tuple(len(chunk)), args...)
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			counters[r.key] = r.next
		}
	}
	return counters, nil
}

// takeNames moves each fixed name's counter past its file. Counters only rise, so no name is given twice.
// History is not refused, since it can hold a name again once that was forgotten.
func takeNames(tx *sqldb.Tx, job string, files []File, history bool) error {
	files = slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !f.Fixed })
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Bucket
	}
	counters, err := readCounters(tx, job, names)
	if err != nil {
		return err
	}
	stored := slices.Sorted(maps.Keys(counters))
	for _, f := range files {
		key := nameKey(f.Bucket)
		if f.Number < counters[key] && !history {
			return ErrNameTaken
		}
		counters[key] = max(counters[key], f.Number+1)
	}
	if err := deleteCounters(tx, job, stored); err != nil {
		return err
	}
	return sqldb.Insert(tx, `weir_names (job, name_sha256, next_number)`, slices.Sorted(maps.Keys(counters)),
		func(key *string) sqldb.Args { return sqldb.Args{job, *key, counters[*key]} })
}

func deleteCounters(tx *sqldb.Tx, job string, keys []string) error {
	for chunk := range slices.Chunk(keys, sqldb.RowsPerStatement) {
		if _, err := tx.Exec(`DELETE FROM weir_names WHERE job = ? AND name_sha256 IN `+sqldb.Tuple(len(chunk)), keyArgs(job, chunk)...); err != nil {
			return err
		}
	}
	return nil
}

// keyArgs are the parameters of a query for some of a job's keys.
func keyArgs(job string, keys []string) sqldb.Args {
	args := sqldb.Args{job}
	for _, key := range keys {
		args = append(args, key)
	}
	return args
}

// nameKey stands for a path, which can be longer than an index allows.
func nameKey(name string) string {
	sum := sha256.Sum256([]byte(name))
	return hex.EncodeToString(sum[:])
}

// releaseNames drops the counters of buckets that are past the job's horizon, unless they have given later names.
func releaseNames(tx *sqldb.Tx, job *Job, forgotten []File) error {
	for _, f := range forgotten {
		if f.Fixed && f.End != 0 && f.End <= job.Horizon {
			if _, err := tx.Exec(`DELETE FROM weir_names WHERE job = ? AND name_sha256 = ? AND next_number = ?`, job.ID, nameKey(f.Bucket), f.Number+1); err != nil {
				return err
			}
		}
	}
	return nil
}
