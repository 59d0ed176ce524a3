package app

import (
	"cmp"
	"context"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
)

const maxNoteBytes = 1000

// Suspended is a job's suspension, after a command that may have changed it.
type Suspended struct {
	Job       string             `json:"job"`
	Changed   bool               `json:"changed"`
	Suspended *ledger.Suspension `json:"suspended"`
}

// Suspend makes every worker commit what it has read, and read no more. It needs only the ledger.
func (a *App) Suspend(ctx context.Context, note string) (Suspended, error) {
	if err := checkNote(note); err != nil {
		return Suspended{}, err
	}
	return a.setSuspension(ctx, func(old *ledger.Suspension) *ledger.Suspension {
		if old != nil {
			return &ledger.Suspension{Since: old.Since, Note: cmp.Or(note, old.Note)}
		}
		return &ledger.Suspension{Since: time.Now().UTC().Truncate(time.Millisecond), Note: note}
	})
}

// Resume ends a suspension.
func (a *App) Resume(ctx context.Context) (Suspended, error) {
	return a.setSuspension(ctx, func(*ledger.Suspension) *ledger.Suspension { return nil })
}

func (a *App) setSuspension(ctx context.Context, change func(*ledger.Suspension) *ledger.Suspension) (Suspended, error) {
	state, err := a.readState(ctx)
	if err != nil {
		return Suspended{}, err
	}
	if state.ID == "" { // a mistyped name or ledger would otherwise seem to stop the job
		return Suspended{}, a.neverRan()
	}
	old := state.Suspension()
	result := Suspended{Job: a.Job.Name, Suspended: change(old)}
	result.Changed = (old == nil) != (result.Suspended == nil)
	return result, reach(ctx, "write to the ledger", func(ctx context.Context) error { return ledger.Suspend(ctx, a.Ledger, result.Suspended) })
}

// Suspension returns nil unless the job is suspended.
func (a *App) Suspension(ctx context.Context) (*ledger.Suspension, error) {
	state, err := a.loadState(ctx)
	if err != nil {
		return nil, err
	}
	return state.Suspension(), nil
}

func checkNote(note string) error {
	if len(note) > maxNoteBytes || !utf8.ValidString(note) || strings.ContainsFunc(note, unicode.IsControl) {
		return halt.Errorf(halt.Usage, "a note must be one line of text, of at most %d bytes", maxNoteBytes)
	}
	return nil
}
