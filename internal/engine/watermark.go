package engine

import (
	"context"
	"maps"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/source"
)

// shortestQuiet keeps a pause in a replay of old events from moving the watermark to today.
const shortestQuiet = 5 * time.Second

// list returns the logs, and notes the watermarks that they give with a state that was read before.
func (e *Engine) list(ctx context.Context, supplier source.Supplier, state *ledger.State, quiet time.Duration) (plan.Logs, error) {
	now := time.Now()
	logs, err := supplier.Bounds(ctx)
	if err != nil {
		return nil, err
	}
	e.stillness = e.stillness.See(state, now)
	e.watermarks.Store(new(plan.FindWatermarks(state, logs, now, func(topic string) bool { return now.Sub(e.stillness.Since(topic)) >= quiet })))
	return logs, nil
}

// advance gives the sink the latest watermarks. It has its own goroutine, so that a slow sink does not hold up surveys.
func (e *Engine) advance(ctx context.Context) error {
	return e.Sink.Advance(ctx, *e.watermarks.Load(), e.land)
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
	marks := maps.Clone(*e.watermarks.Load())
	marks.End(state, e.ranges)
	return e.Sink.Advance(ctx, marks, e.land)
}
