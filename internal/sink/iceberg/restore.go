package iceberg

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// Restore lists again the job's tables that were lost, or put back in time, together with a ledger that
// kept their catalog. It returns their names, and halts if any other table does not agree with the state.
func (s *Sink) Restore(ctx context.Context, state *ledger.State) (restored []string, _ error) {
	for _, name := range s.tablesOf(state) {
		_, refusal := s.openForAll(ctx, name, state.ID)
		if refusal == nil || errors.Is(refusal, catalog.ErrNoTable) {
			continue
		}
		if s.config.InLedger == nil || !halt.Is(refusal) {
			return nil, refusal
		}
		known, err := s.evidence(ctx, name, state.ID)
		if err != nil || len(known) == 0 {
			return nil, cmp.Or(err, refusal)
		}
		t, err := s.newest(ctx, known, state.ID)
		if err == nil && !s.config.DryRun {
			err = s.config.InLedger.Restore(ctx, t)
		}
		if err != nil {
			return nil, err
		}
		restored = append(restored, string(name))
	}
	return restored, nil
}

// evidence returns what the job's table is known to have had: every job's receipt, and one for each job that the catalog's
// state names. It returns none if the name belongs to another table, which is not this job's to replace.
func (s *Sink) evidence(ctx context.Context, name catalog.Name, ledgerID string) ([]*receipt, error) {
	own, err := s.readReceipt(ctx, name, ledgerID)
	if err != nil {
		return nil, err
	}
	known, err := s.receiptsFor(ctx, name)
	if err != nil {
		return nil, err
	}
	var uuid string
	if own != nil {
		uuid = own.UUID
	}
	switch listed, err := s.catalog.Load(ctx, name); {
	case errors.Is(err, catalog.ErrNoTable) || halt.Is(err): // an old entry's file may have been deleted
	case err != nil || own != nil && listed.UUID != uuid:
		return nil, err
	default:
		uuid = listed.UUID
		for key := range listed.Properties {
			if job, ok := strings.CutPrefix(key, progressKey); ok {
				known = append(known, &receipt{Job: job, Table: name, UUID: uuid, Commit: commitOf(listed, job), Metadata: listed.File})
			}
		}
	}
	return slices.DeleteFunc(known, func(r *receipt) bool { return r.UUID != uuid }), nil
}

// newest finds the last state in the warehouse that has all that is known of a table. One that
// its writer died before committing is sound too, unless another with its version was committed.
func (s *Sink) newest(ctx context.Context, known []*receipt, ledgerID string) (*catalog.Table, error) {
	latest := slices.MaxFunc(known, func(a, b *receipt) int {
		return cmp.Compare(catalog.VersionOf(a.Metadata), catalog.VersionOf(b.Metadata))
	})
	versions, err := s.warehouse.Versions(ctx, latest.Metadata)
	if err != nil {
		return nil, err
	}
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(versions))) {
		var fit []*catalog.Table
		for _, file := range versions[version] {
			switch t, err := s.warehouse.ReadTable(ctx, latest.Table, file); {
			case errors.Is(err, catalog.ErrDamaged): // its writer died
			case err != nil:
				return nil, err
			case t.UUID == latest.UUID && firstUnmet(known, t) == nil:
				fit = append(fit, t)
			}
		}
		if len(fit) == 0 {
			continue
		}
		t, err := committedAmong(fit, known)
		if err == nil {
			_, err = s.admit(t, nil, ledgerID)
		}
		return t, err
	}
	return nil, halt.Errorf(halt.Mismatch, "no state of the table %s from %s on has all that its jobs have landed: files are missing, or its history has forked", latest.Table, latest.Metadata).
		Try("restore the table's metadata directory; %s", landAnew)
}

// committedAmong chooses among states with one version, of which at most one was committed.
func committedAmong(states []*catalog.Table, known []*receipt) (*catalog.Table, error) {
	var files []string
	anyWillDo := true
	for _, t := range states {
		if len(states) == 1 || slices.ContainsFunc(known, func(r *receipt) bool { return r.Metadata == t.File }) {
			return t, nil
		}
		// A job's commits stay unpublished until they have a receipt, so it makes such a snapshot again.
		head := t.Head()
		anyWillDo = anyWillDo && head != nil && head.Summary[jobKey] != "" && head.Millis == t.LastUpdated
		files = append(files, t.File)
	}
	if anyWillDo {
		return states[0], nil
	}
	return nil, halt.Errorf(halt.Mismatch, "nothing says which of these states of the table %s was committed: %s", states[0].Name, strings.Join(files, ", ")).
		Try("find out from the logs of the table's other writers, move the rest out of that directory, and rebuild again")
}
