package ledger

import (
	"context"
	"time"
)

// Suspension says that no worker is to read until a person resumes the job.
type Suspension struct {
	Since time.Time `json:"since"`
	Note  string    `json:"note"`
}

// Suspension returns nil unless the job is suspended.
func (j Job) Suspension() *Suspension {
	if j.suspendedMillis == 0 {
		return nil
	}
	return &Suspension{time.UnixMilli(j.suspendedMillis).UTC(), j.suspendedNote}
}

// Suspend sets the job's suspension, or with nil ends it. It is no commit, since it changes no record's outcome.
func Suspend(ctx context.Context, l Ledger, s *Suspension) error {
	millis, note := int64(0), ""
	if s != nil {
		millis, note = s.Since.UnixMilli(), s.Note
	}
	return l.Update(ctx, func(tx *Tx) error {
		_, err := tx.Exec(`UPDATE weir_jobs SET suspended_ms = ?, suspended_note = ? WHERE id = ?`, millis, note, tx.Job.ID)
		return err
	})
}
