package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/weir/weir/internal/job"
)

// Check is the result of trying one part of a job.
type Check struct {
	Part   string `json:"part"`
	Target string `json:"target"`
	OK     bool   `json:"ok"`
	Error  string `json:"error,omitempty"`
}

// Check reaches the source, ledger and sink, and then sees whether they fit
// each other. It lands and moves nothing. The error joins every failure.
func (a *App) Check(ctx context.Context) ([]Check, error) {
	var checks []Check
	var failures error
	note := func(part, target string, err error) {
		check := Check{Part: part, Target: target, OK: err == nil}
		if err != nil {
			check.Error, failures = err.Error(), errors.Join(failures, err)
		}
		checks = append(checks, check)
	}
	state, source, ledger, sink := a.reachAll(ctx)
	note("source", a.sourceName(), source)
	note("ledger", a.db.String(), ledger)
	if ledger == nil || a.Job.Sink.Kind == job.Files {
		note("sink", a.Job.Sink.Name(), sink)
	}
	if group := a.Job.Source.Group; failures == nil && group != "" {
		_, err := a.checkGroup(ctx, state.ID)
		note("group", group, err)
	}
	if failures == nil {
		status, err := a.compare(ctx, func(*view, *Status) {})
		if err == nil {
			err = a.guard(ctx, status.topics)
		}
		note("offsets", fmt.Sprintf("%d partitions", len(status.Partitions)), err)
	}
	return checks, failures
}
