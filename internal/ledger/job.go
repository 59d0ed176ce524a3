package ledger

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sqldb"
)

// Job is a job's own row. It is all zero for a job that has never run.
type Job struct {
	ID          string        `json:"ledger_id"` // tells this ledger from another with a job of the same name
	Fingerprint Fingerprint   `json:"fingerprint"`
	Started     bool          `json:"started"` // the first run has chosen where to start
	LastCommit  int64         `json:"last_commit"`
	LastCursor  int64         `json:"last_cursor"`
	Totals      record.Counts `json:"totals"`
	Files       int64         `json:"files"`    // of every kind
	Revision    int64         `json:"revision"` // the last commit that moved no cursor, and yet had output

	// Output is looked for only in commits after SinkCommit, which moved the job to another sink. They have SinkFiles staged files.
	SinkCommit int64 `json:"sink_commit"`
	SinkFiles  int64 `json:"sink_files"`

	Late   int64 `json:"late"`   // rows that landed in buckets that were already sealed
	Redone int64 `json:"redone"` // the last Redo commit

	// Files with nothing as new as Horizon may be forgotten. Commits up to Folded, which had FoldedFiles files, are folded.
	Horizon     int64 `json:"horizon_micros"`
	Folded      int64 `json:"folded"`
	FoldedFiles int64 `json:"folded_files"`

	// These are not in the sink's copy, which no suspension brings up to date.
	suspendedMillis int64
	suspendedNote   string
}

const jobColumns = `started, last_commit, last_cursor, landed, rejected, dropped, files, revision,
	sink_commit, sink_files, late, redone, horizon_micros, folded, folded_files, suspended_ms, suspended_note`

// fields matches jobColumns.
func (j *Job) fields() sqldb.Args {
	return sqldb.Args{&j.Started, &j.LastCommit, &j.LastCursor, &j.Totals.Landed, &j.Totals.Rejected, &j.Totals.Dropped, &j.Files, &j.Revision,
		&j.SinkCommit, &j.SinkFiles, &j.Late, &j.Redone, &j.Horizon, &j.Folded, &j.FoldedFiles, &j.suspendedMillis, &j.suspendedNote}
}

// Accepts halts unless the job may run with the given fingerprint. One that has
// written nothing may change freely, so that a mistyped sink can be put right.
func (j Job) Accepts(fingerprint Fingerprint) error {
	if j.Files == 0 {
		return nil
	}
	return j.requireFingerprint(fingerprint)
}

func (j Job) requireFingerprint(fingerprint Fingerprint) error {
	changes := j.Fingerprint.describeChanges(fingerprint)
	if changes == "" {
		return nil
	}
	return halt.Errorf(halt.Mismatch, "the job does not match its ledger: %s", changes).
		Try("put the old settings back, or if the change is meant: weir apply JOB")
}

// Register implements Ledger.
func (l *SQL) Register(ctx context.Context) error {
	var job Job
	register := func(tx *sqldb.Tx) (err error) {
		if job, err = l.lockJob(tx); err != nil {
			return err
		}
		if job.ID == "" {
			job = Job{ID: NewID(), Fingerprint: l.fingerprint}
			return l.insertJob(tx, job)
		}
		if err := job.Accepts(l.fingerprint); err != nil {
			return err
		}
		_, err = tx.Exec(`UPDATE weir_jobs SET fingerprint = ? WHERE name = ?`, l.fingerprint, l.name)
		return err
	}
	err := l.db.Write(ctx, register)
	if err != nil && !halt.Is(err) {
		// A missing row cannot be locked, so two first runs may both insert it. The loser now finds it.
		err = l.db.Write(ctx, register)
	}
	if err == nil {
		l.id.Store(&job.ID)
	}
	return err
}

// lockJob waits for the job's row, and keeps every other writer out until the transaction ends.
// It must come before any read, since MySQL fixes a transaction's snapshot at its first.
func (l *SQL) lockJob(tx *sqldb.Tx) (Job, error) {
	if _, err := tx.Exec(`UPDATE weir_jobs SET last_commit = last_commit WHERE name = ?`, l.name); err != nil {
		return Job{}, err
	}
	return l.readJob(tx)
}

func (l *SQL) readJob(tx *sqldb.Tx) (Job, error) {
	var j Job
	var fingerprint []byte
	found, err := tx.Row(`SELECT `+jobColumns+`, id, fingerprint FROM weir_jobs WHERE name = ?`, sqldb.Args{l.name}, append(j.fields(), &j.ID, &fingerprint)...)
	if err != nil {
		return j, err
	}
	if id := l.id.Load(); id != nil && j.ID != *id {
		return j, halt.Errorf(halt.Mismatch, "job %q was deleted or replaced in %s while it ran", l.name, l.db).
			Try("restore the ledger, and start the job again")
	}
	if found {
		if err := json.Unmarshal(fingerprint, &j.Fingerprint); err != nil {
			return j, fmt.Errorf("the fingerprint of job %q: %w", l.name, err)
		}
	}
	return j, nil
}

func (l *SQL) insertJob(tx *sqldb.Tx, j Job) error {
	return sqldb.Insert(tx, `weir_jobs (`+jobColumns+`, id, fingerprint, name)`, []Job{j},
		func(j *Job) sqldb.Args { return append(j.fields(), j.ID, j.Fingerprint, l.name) })
}

func (l *SQL) writeJob(tx *sqldb.Tx, j Job) error {
	_, err := tx.Exec(`UPDATE weir_jobs SET `+strings.ReplaceAll(jobColumns, ",", " = ?,")+` = ?, fingerprint = ? WHERE name = ?`,
		append(j.fields(), j.Fingerprint, l.name)...)
	return err
}
