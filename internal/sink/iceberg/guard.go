package iceberg

import (
	"context"
	"errors"
	"fmt"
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
	t, err := s.open(ctx, s.tableOf(topic), state.ID)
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
	if err != nil && !errors.Is(err, catalog.ErrNoTable) {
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
