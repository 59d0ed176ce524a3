package ledger

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
	"github.com/weir/weir/internal/sqldb"
)

// Cursor is a span of one partition that is being worked through: offsets from
// First to Next are accounted for, and those from Next to End are not yet.
type Cursor struct {
	ID      int64 `json:"id"` // 0 until a commit creates the cursor
	Version int64 `json:"version"`
	record.Partition
	source.Identity
	First int64  `json:"first"`
	Next  int64  `json:"next"`
	End   int64  `json:"end"` // source.Endless for a partition's one open cursor
	Token string `json:"token"`

	// Newest is the latest event time that has landed from it, in UTC microseconds, or 0.
	Newest int64 `json:"newest_micros"`

	// Opening is the event time of its first row, or 0.
	Opening int64 `json:"opening_micros"`

	// Followed marks the open cursor and the pieces cut from it, all of which a
	// continuous run lands. The other cursors are backfills.
	Followed bool `json:"followed"`

	// Retired marks a cursor that a reset replaced. It is kept for the audit alone.
	Retired bool `json:"retired"`
}

// Open reports whether the cursor has no end.
func (c Cursor) Open() bool { return c.End == source.Endless }

// Unread is the part of the cursor below limit that is still to be landed.
func (c Cursor) Unread(limit int64) record.Span {
	return record.Span{First: c.Next, Next: max(c.Next, min(c.End, limit))}
}

// Position is where reading carries on.
func (c Cursor) Position() source.Position {
	return source.Position{Identity: c.Identity, Offset: c.Next, Token: c.Token}
}

// Compare orders cursors by partition, then by their place in it.
func (c Cursor) Compare(d Cursor) int {
	return cmp.Or(c.Partition.Compare(d.Partition), cmp.Compare(c.First, d.First), cmp.Compare(c.End, d.End))
}

func (c Cursor) storedEnd() sql.NullInt64 { return sql.NullInt64{Int64: c.End, Valid: !c.Open()} }

func readCursors(tx *sqldb.Tx, job string) ([]Cursor, error) {
	cursors, err := sqldb.Select(tx, func(c *Cursor) sqldb.Args {
		return sqldb.Args{&c.ID, &c.Version, &c.Topic, &c.Number, &c.Cluster, &c.TopicID,
			&c.First, &c.Next, &c.End, &c.Token, &c.Newest, &c.Opening, &c.Followed, &c.Retired}
	}, `SELECT id, version, topic, partition_number, cluster_id, topic_id,
		first_offset, next_offset, COALESCE(end_offset, ?), token, newest_micros, opening_micros, followed, retired
		FROM weir_cursors WHERE job = ?`, int64(source.Endless), job)
	slices.SortFunc(cursors, Cursor.Compare)
	return cursors, err
}

// swapCursors replaces each cursor that still has the version given, and creates those with no id.
func swapCursors(tx *sqldb.Tx, job *Job, commit *Commit) error {
	starts, err := commit.starts()
	if err != nil {
		return err
	}
	var created []Cursor
	for _, c := range commit.Cursors {
		if c.ID == 0 {
			job.LastCursor++
			c.ID, c.Version = job.LastCursor, 1
			created = append(created, c)
			continue
		}
		start, known := starts[c.ID]
		swapped, err := tx.Exec(`UPDATE weir_cursors SET version = version + 1,
			cluster_id = ?, topic_id = ?, next_offset = ?, end_offset = ?, token = ?, newest_micros = ?, opening_micros = ?, retired = ?
			WHERE job = ? AND id = ? AND version = ? AND next_offset = COALESCE(?, next_offset)`,
			c.Cluster, c.TopicID, c.Next, c.storedEnd(), c.Token, c.Newest, c.Opening, c.Retired, job.ID, c.ID, c.Version, sql.NullInt64{Int64: start, Valid: known})
		if err != nil {
			return err
		}
		if swapped != 1 {
			return whyNotSwapped(tx, job.ID, c)
		}
	}
	return insertCursors(tx, job.ID, created)
}

func insertCursors(tx *sqldb.Tx, job string, cursors []Cursor) error {
	return sqldb.Insert(tx, `weir_cursors (job, id, version, topic, partition_number, cluster_id, topic_id,
		first_offset, next_offset, end_offset, token, newest_micros, opening_micros, followed, retired)`, cursors, func(c *Cursor) sqldb.Args {
		return sqldb.Args{job, c.ID, c.Version, c.Topic, c.Number, c.Cluster, c.TopicID,
			c.First, c.Next, c.storedEnd(), c.Token, c.Newest, c.Opening, c.Followed, c.Retired}
	})
}

// starts returns where a batch takes each of its cursors from, and halts unless its spans lead from there to the cursor.
func (c *Commit) starts() (map[int64]int64, error) {
	if c.Kind != Batch {
		return nil, nil
	}
	starts := make(map[int64]int64, len(c.Cursors))
	for _, cursor := range c.Cursors {
		starts[cursor.ID] = cursor.Next
	}
	for _, span := range slices.Backward(c.Spans) {
		if start, moved := starts[span.Cursor]; !moved || span.Next != start {
			return nil, halt.Errorf(halt.Failed, "refusing a commit whose span %s does not lead to its cursor, which is a fault in Weir", span.Span)
		}
		starts[span.Cursor] = span.First
	}
	return starts, nil
}

// whyNotSwapped tells a lost race from a ledger that lacks what this worker has seen in it.
func whyNotSwapped(tx *sqldb.Tx, job string, c Cursor) error {
	var version, next int64
	_, err := tx.Row(`SELECT version, next_offset FROM weir_cursors WHERE job = ? AND id = ?`, sqldb.Args{job, c.ID}, &version, &next)
	if err != nil {
		return err
	}
	if version > c.Version {
		return ErrConflict
	}
	return halt.Errorf(halt.Mismatch, "%s: the ledger is at offset %d, which is not where this worker left it; it may have lost a commit in a restore or a failover", c.Partition, next).
		Try("start the job again, which checks the ledger against the sink")
}
