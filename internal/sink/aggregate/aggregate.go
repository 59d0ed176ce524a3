// Package aggregate wraps a sink, and gives it a row for each window and group in place of the records.
//
// Every measure merges in any order. So a batch holds only its own records' share, its
// commit merges that into the state in the ledger, and any worker can take any partition.
package aggregate

import (
	"context"
	"maps"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/state"
)

// Sink implements sink.Sink.
type Sink struct {
	sink.Sink
	Job     *job.Job
	Ledger  ledger.Ledger
	Buckets []string // the results' columns that a file sink's templates use
	Memory  int64    // for writing complete windows
}

// StreamOf names the results that a topic's records go into. Topics that share a table or a folder share their results.
func StreamOf(j *job.Job, topic string) string {
	if j.Sink.ByTopic() {
		return topic
	}
	return plan.AllTopics
}

// final reports whether a result cannot be changed once it is out.
func (s *Sink) final() bool { return s.Job.Sink.Stored() }

// Advance implements sink.Sink. It closes windows to further records, and writes those that go to files.
func (s *Sink) Advance(ctx context.Context, marks plan.Watermarks, land sink.Lander) error {
	if s.Job.Aggregate.Window != job.EventWindow {
		return s.Sink.Advance(ctx, marks, land)
	}
	written := maps.Clone(marks)
	scopes, err := state.Read(ctx, s.Ledger, state.Groups)
	for i := 0; i < len(scopes) && err == nil; i++ {
		scope, times := scopes[i], s.Job.Topic(scopes[i].Name).Time
		// State that does not grow need not expire, so only files wait for no further event.
		passed := marks[scope.Name].Events - s.Job.Aggregate.Horizon.Microseconds()
		if s.final() {
			passed = marks[scope.Name].Complete - times.Lateness.Microseconds()
		}
		floor := windowStart(passed, s.Job.Aggregate.Length, times.Zone)
		if err = scope.Raise(ctx, s.Ledger, floor); err == nil && s.final() {
			err = s.writeClosed(ctx, scope.Name, land)
		}
		// A bucket is complete only once every window that starts in it is written.
		mark := marks[scope.Name]
		mark.Complete = min(mark.Complete, floor+times.Lateness.Microseconds())
		written[scope.Name] = mark
	}
	if err != nil {
		return err
	}
	return s.Sink.Advance(ctx, written, land)
}

// Collect implements sink.Sink.
func (s *Sink) Collect(ctx context.Context) error {
	spec := s.Job.Aggregate
	if err := s.Sink.Collect(ctx); err != nil || spec.Window != job.EventWindow {
		return err
	}
	var groups, members []state.Scope
	err := s.Ledger.View(ctx, func(tx *ledger.Tx) (err error) {
		if groups, err = state.List(tx, state.Groups); err == nil {
			members, err = state.List(tx, state.Members)
		}
		return err
	})
	floors, lifetime := map[string]int64{}, spec.Length+spec.Horizon
	for _, scope := range groups {
		floors[scope.Name] = scope.Floor
	}
	if s.final() { // its groups go as they are written
		groups, lifetime = nil, spec.Length+s.Job.Default.Time.Lateness
	}
	for _, scope := range append(groups, members...) {
		if err == nil {
			err = scope.Sweep(ctx, s.Ledger, floors[scope.Name], lifetime.Microseconds())
		}
	}
	return err
}
