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

const unsealedColumns = `seal_sha256, topic, start_micros, end_micros, row_count, pieces, redone, commit_number`

// fields matches unsealedColumns.
func (u *Unsealed) fields() sqldb.Args {
	return sqldb.Args{&u.Key, &u.Topic, &u.Start, &u.End, &u.Rows, &u.Pieces, &u.Redone, &u.LastCommit}
}

// Unsealed returns the buckets in the job's present sink that await a seal, oldest first.
func (tx *Tx) Unsealed() ([]Unsealed, error) {
	return sqldb.Select(tx.Tx, (*Unsealed).fields, `SELECT `+unsealedColumns+` FROM weir_unsealed
		WHERE job = ? AND commit_number >= ? ORDER BY end_micros, seal_sha256`, tx.Job.ID, tx.Job.SinkCommit)
}

// tally holds buckets by their keys.
type tally map[string]Unsealed

func (t tally) add(more Unsealed) {
	if u, known := t[more.Key]; known {
		more.Start, more.End, more.LastCommit = min(more.Start, u.Start), max(more.End, u.End), max(more.LastCommit, u.LastCommit)
		more.Rows, more.Pieces, more.Redone = more.Rows+u.Rows, more.Pieces+u.Pieces, more.Redone+u.Redone
	}
	t[more.Key] = more
}

// tallyFiles sums up files by bucket. A redo's rows are not new to theirs.
func tallyFiles(job string, files []File, redo bool) tally {
	t := tally{}
	for _, f := range files {
		u := Unsealed{Key: sealKey(job, f.SealPath), Topic: f.Topic, Start: f.Start, End: f.End, LastCommit: f.Commit}
		if f.Hidden {
			u.Pieces = 1
		}
		if !redo {
			u.Rows = f.Rows
		}
		if f.SealPath != "" {
			t.add(u)
		}
	}
	return t
}

// unseal adds a commit to the buckets that it changes. Each has one row, so that looking for those that are due
// costs the same however many commits they have had.
func unseal(tx *sqldb.Tx, job *Job, c *Commit) error {
	changed := tallyFiles(job.ID, c.Files, c.Kind == Redo)
	for _, b := range c.Buckets {
		changed.add(Unsealed{Key: sealKey(job.ID, b.SealPath), Topic: b.Topic, Start: b.Start, End: b.End, Redone: 1, LastCommit: c.Number})
	}
	stored, err := takeUnsealed(tx, job, changed)
	if err != nil {
		return err
	}
	for _, u := range stored {
		changed.add(u)
	}
	return insertUnsealed(tx, job.ID, changed)
}

// settle clears what a Sealing commit has dealt with. Files that landed while it was being made
// stay unsealed. Only batches can have brought them, since it would have lost to anything else.
func settle(tx *sqldb.Tx, job *Job, c *Commit) error {
	unseen, err := selectFiles(tx, "f.job = ? AND f.commit_number BETWEEN ? AND ?", job.ID, c.Through+1, c.Number-1)
	if err != nil {
		return err
	}
	stored, err := takeUnsealed(tx, job, tallyFiles(job.ID, c.Files, false))
	if err != nil {
		return err
	}
	since, sealed, left := tallyFiles(job.ID, unseen, false), tallyFiles(job.ID, sealsAmong(c.Files), false), tally{}
	for _, u := range stored {
		if _, done := sealed[u.Key]; !done { // it was only merged
			u.Pieces = since[u.Key].Pieces
			left.add(u)
		} else if later, changed := since[u.Key]; changed {
			left.add(later)
		}
	}
	return insertUnsealed(tx, job.ID, left)
}

// takeUnsealed deletes the buckets' rows, many at a time, and returns those that are of the present sink.
func takeUnsealed(tx *sqldb.Tx, job *Job, buckets tally) (taken []Unsealed, err error) {
	for chunk := range slices.Chunk(slices.Sorted(maps.Keys(buckets)), sqldb.RowsPerStatement) {
		from, args := ` FROM weir_unsealed WHERE job = ? AND seal_sha256 IN `+sqldb.Tuple(len(chunk)), keyArgs(job.ID, chunk)
		rows, err := sqldb.Select(tx, (*Unsealed).fields, `SELECT `+unsealedColumns+from, args...)
		if err == nil && len(rows) > 0 {
			_, err = tx.Exec(`DELETE`+from, args...)
		}
		if err != nil {
			return nil, err
		}
		taken = append(taken, rows...)
	}
	return slices.DeleteFunc(taken, func(u Unsealed) bool { return u.LastCommit < job.SinkCommit }), nil
}

func insertUnsealed(tx *sqldb.Tx, job string, buckets tally) error {
	return sqldb.Insert(tx, `weir_unsealed (`+unsealedColumns+`, job)`, slices.Sorted(maps.Keys(buckets)),
		func(key *string) sqldb.Args { return append(new(buckets[*key]).fields(), job) })
}
