package iceberg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// Restore lists again the job's tables that were lost, or put back in time, together with a ledger that
// kept their catalog. It returns their names, and halts if any other table does not agree with the state.
func (s *Sink) Restore(ctx context.Context, state *ledger.State) (restored []string, _ error) {
	for _, name := range s.tablesOf(state) {
		_, refusal := s.open(ctx, name, state.ID)
		if refusal == nil || errors.Is(refusal, catalog.ErrNoTable) {
			continue
		}
		r, err := s.readReceipt(ctx, name, state.ID)
		if err != nil || r == nil || s.config.InLedger == nil || !halt.Is(refusal) {
			return nil, cmp.Or(err, refusal)
		}
		// Another table of that name is not this job's to replace.
		if other, err := s.catalog.Load(ctx, name); err == nil && other.UUID != r.UUID {
			return nil, refusal
		}
		t, err := s.newest(ctx, r, state.ID)
		if err == nil && !s.config.DryRun {
			err = s.config.InLedger.Restore(ctx, t.Table)
		}
		if err != nil {
			return nil, err
		}
		restored = append(restored, string(name))
	}
	return restored, nil
}

// newest finds a table's last state in the warehouse. One that its writer died before committing is sound
// too, but of two with one version only one was committed: the receipt's, or else the one that has less
// of this job, whose own commits are still unpublished until they have a receipt.
func (s *Sink) newest(ctx context.Context, r *receipt, ledgerID string) (*table, error) {
	versions, err := s.warehouse.Versions(ctx, r.Metadata)
	if err != nil {
		return nil, err
	}
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(versions))) {
		var best *table
		for _, file := range versions[version] {
			loaded, err := s.warehouse.ReadTable(ctx, r.Table, file)
			if errors.Is(err, catalog.ErrDamaged) { // its writer died
				continue
			}
			if err != nil {
				return nil, err
			}
			t, unfit := s.admit(loaded, r, ledgerID)
			if unfit == nil && (best == nil || file == r.Metadata || best.File != r.Metadata && t.progress.Commit < best.progress.Commit) {
				best = t
			}
		}
		if best != nil {
			return best, nil
		}
	}
	return nil, halt.Errorf(halt.Mismatch, "the warehouse has neither %s nor any later state of the table %s", r.Metadata, r.Table).
		Try("restore the table's metadata directory; %s", landAnew)
}
