package engine

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// shortestQuiet keeps a pause in a replay of old events from moving the watermark to today.
const shortestQuiet = 5 * time.Second

// list returns the logs, and notes the watermarks that they give with a state that was read before.
func (e *Engine) list(ctx context.Context, supplier source.Supplier, state *ledger.State, quiet time.Duration) (plan.Logs, error) {
	now := time.Now()
	logs, err := supplier.Bounds(ctx)
	if partial, ok := errors.AsType[*source.Partial](err); ok && e.isolates(state) {
		e.unlisted = partial.Topics
	} else if e.unlisted = nil; err != nil {
		return nil, err
	}
	e.stillness = e.stillness.See(state, now)
	marks := plan.FindWatermarks(state, logs, now, func(topic string) bool { return now.Sub(e.stillness.Since(topic)) >= quiet })
	if len(e.unlisted) > 0 {
		delete(marks, plan.AllTopics)
	}
	if plan.Verify(state, logs) != nil { // a log that is shorter than its cursors would look idle
		delete(marks, plan.AllTopics)
		for topic, theirs := range plan.ByTopic(logs) {
			if plan.Verify(state, theirs) != nil {
				delete(marks, topic)
			}
		}
	}
	e.watermarks.Store(&marks)
	return logs, nil
}

// advance gives the sink the latest watermarks. It has its own goroutine, so that a slow sink does not hold up surveys.
func (e *Engine) advance(ctx context.Context) error {
	if e.suspended() {
		return nil
	}
	return e.Sink.Advance(ctx, e.ownMarks(), e.land)
}

// ownMarks leaves out the watermarks of stopped topics. It also leaves
// each topic's to the worker that has its first partition, so that workers do not all merge the same files.
func (e *Engine) ownMarks() plan.Watermarks {
	marks := maps.Clone(*e.watermarks.Load())
	topics := slices.DeleteFunc(slices.Sorted(maps.Keys(marks)), func(topic string) bool { return topic == plan.AllTopics })
	for i, topic := range topics {
		reads := e.share.reads(record.Partition{Topic: topic})
		if !reads {
			delete(marks, topic)
		}
		if !reads && i == 0 || e.share.stopped(topic) {
			delete(marks, plan.AllTopics)
		}
	}
	return marks
}

// conclude advances the sink at the end of a range. A topic with nothing left to land is idle at once, since the run will not wait.
func (e *Engine) conclude(ctx context.Context, supplier source.Supplier) error {
	state, err := e.Ledger.State(ctx)
	if err != nil {
		return err
	}
	if _, err := e.list(ctx, supplier, state, 0); err != nil {
		return err
	}
	marks := e.ownMarks()
	marks.End(state, e.ranges)
	return e.Sink.Advance(ctx, marks, e.land)
}
