package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// Probe implements sink.Sink. It makes no table.
func (s *Sink) Probe(ctx context.Context) error {
	if err := s.catalog.Probe(ctx); err != nil {
		return fmt.Errorf("its catalog: %w", err)
	}
	if err := s.Sink.Probe(ctx); err != nil {
		return err
	}
	return s.guardTables(ctx, s.Job.Source.Topics)
}

// Guard implements sink.Sink.
func (s *Sink) Guard(ctx context.Context, topics map[string]string) error {
	if err := s.Sink.Guard(ctx, topics); err != nil {
		return err
	}
	return s.guardTables(ctx, slices.Sorted(maps.Keys(topics)))
}

// guardTables looks at each topic's table once, since publishing looks again.
func (s *Sink) guardTables(ctx context.Context, topics []string) error {
	var state *ledger.State
	for _, topic := range topics {
		if _, done := s.guarded.Load(topic); done {
			continue
		}
		var err error
		if state == nil {
			state, err = s.Ledger.State(ctx)
		}
		if err == nil {
			err = s.guardTable(ctx, topic, state)
		}
		if err != nil {
			return err
		}
		s.guarded.Store(topic, true)
	}
	return nil
}

// guardTable halts unless a topic's table agrees with the ledger and can take its rows, or has yet to be made.
func (s *Sink) guardTable(ctx context.Context, topic string, state *ledger.State) error {
	t, err := s.openForAll(ctx, s.tableOf(topic), state.ID)
	if halt.Is(err) || t != nil && t.progress.Commit > state.LastCommit {
		// Another worker may have registered the job, or committed, since the state was read.
		now, readErr := s.Ledger.State(ctx)
		switch {
		case readErr != nil:
			return readErr
		case now.ID != state.ID:
			return s.guardTable(ctx, topic, now)
		case t != nil && t.progress.Commit > now.LastCommit:
			return halt.Errorf(halt.Mismatch, "the table %s holds commit %d of job %q, which the ledger lacks: it is an older copy, and would land records twice",
				t.Name, t.progress.Commit, s.Job.Name).Try("restore a copy of the ledger that has that commit, or: weir ledger rebuild JOB")
		}
	}
	if errors.Is(err, catalog.ErrNoTable) {
		err = s.requireVacant(ctx, s.tableOf(topic))
	}
	if err != nil {
		return err
	}
	columns, complete, err := s.config.Columns(ctx, state, topic)
	switch {
	case err != nil:
		return err
	case t != nil:
		_, err = bind(t.Name, t.shape, t.LastColumnID, columns)
	case complete:
		_, _, err = s.draft(topic, columns)
	}
	return err
}

// openForAll is open, but it also halts if the table has lost another job's commits: to add to it would fork it.
func (s *Sink) openForAll(ctx context.Context, name catalog.Name, ledgerID string) (*table, error) {
	receipts, err := s.receiptsFor(ctx, name)
	if err != nil {
		return nil, err
	}
	t, err := s.open(ctx, name, ledgerID)
	if err != nil {
		return nil, err
	}
	if r := firstUnmet(receipts, t.Table); r != nil {
		return nil, s.lostCommit(r).Try("%s; if that job is gone and its property was removed on purpose, delete %s", s.howToRestore(r), s.warehouse.Location(r.path))
	}
	return t, nil
}

// requireVacant halts if a table that the catalog lacks would be made in the directory of another.
func (s *Sink) requireVacant(ctx context.Context, name catalog.Name) error {
	file, err := s.occupant(ctx, name)
	if err != nil || file == "" {
		return err
	}
	if _, err := s.catalog.Load(ctx, name); !errors.Is(err, catalog.ErrNoTable) { // another worker has just made it
		return err
	}
	return halt.Errorf(halt.Mismatch, "the catalog %s has no table %s, but its directory holds another table's history: %s", s.catalog, name, file).
		Try("to share that table, set sink.catalog to the catalog that lists it, or if that was lost with a ledger: weir ledger rebuild JOB; " +
			"otherwise set another sink.table, or remove the directory of a table that was dropped")
}

// occupant returns a metadata file in a new table's directory that has snapshots or that another job counts on, or "".
// Any other is left from a creation that crashed or lost a race.
func (s *Sink) occupant(ctx context.Context, name catalog.Name) (string, error) {
	receipts, err := s.receiptsFor(ctx, name)
	if err != nil {
		return "", err
	}
	versions, err := s.warehouse.Versions(ctx, s.locationOf(name)+"/metadata/any")
	if err != nil {
		return "", err
	}
	for _, version := range slices.Backward(slices.Sorted(maps.Keys(versions))) {
		for _, file := range versions[version] {
			switch t, err := s.warehouse.ReadTable(ctx, name, file); {
			case errors.Is(err, catalog.ErrDamaged) || errors.Is(err, fs.ErrNotExist):
			case err != nil:
				return "", err
			case len(t.Snapshots) > 0 || slices.ContainsFunc(receipts, func(r *receipt) bool { return r.UUID == t.UUID && r.Job != s.Job.Name }):
				return file, nil
			}
		}
	}
	return "", nil
}
