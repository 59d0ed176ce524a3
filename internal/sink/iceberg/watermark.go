package iceberg

import (
	"context"
	"math"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
	"github.com/weir/weir/internal/source"
)

// watermark returns the job's in the table, which is 1970 until one is known.
func (sh *shape) watermark() time.Time { return later(sh.progress.Watermark, 0) }

func later(t time.Time, micros int64) time.Time {
	return time.UnixMicro(max(t.UnixMicro(), micros)).UTC()
}

// watermarkOf returns how far event time has got in a table once it has all of a state's commits, the last of which have these files.
func (s *Sink) watermarkOf(name catalog.Name, state *ledger.State, files []ledger.File) (micros int64) {
	if s.Job.Aggregate.Window != "" { // results trail their records, and go out in the order of their windows
		for _, f := range files {
			micros = max(micros, f.Newest)
		}
		return micros
	}
	// Without a look at the logs, every partition may have more to land.
	logs := plan.Logs{}
	for p := range state.ByPartition() {
		logs[p] = source.Bounds{Written: math.MaxInt64}
	}
	micros = s.byTable(state, plan.FindWatermarks(state, logs, time.Now(), func(string) bool { return false }))[name].Events
	if surveyed := s.marks.Load(); surveyed != nil {
		micros = max(micros, s.byTable(state, *surveyed)[name].Events)
	}
	return micros
}

// byTable returns the watermark of each table, if all of its topics have one.
func (s *Sink) byTable(state *ledger.State, marks plan.Watermarks) map[catalog.Name]plan.Watermark {
	tables := map[catalog.Name]plan.Watermark{}
	for topic, mark := range marks {
		if (topic != plan.AllTopics) != s.Job.Sink.ByTopic() {
			continue
		}
		if other, shared := tables[s.tableOf(topic)]; !shared || mark.Events < other.Events {
			tables[s.tableOf(topic)] = mark
		}
	}
	for topic := range state.Topics() {
		if _, known := marks[topic]; !known && s.Job.Sink.ByTopic() {
			delete(tables, s.tableOf(topic))
		}
	}
	return tables
}

// Advance implements sink.Sink. Once a topic has nothing more to land, no later file will
// carry its watermark, so a snapshot without files does.
func (s *Sink) Advance(ctx context.Context, marks plan.Watermarks, land sink.Lander) error {
	if err := s.Sink.Advance(ctx, marks, land); err != nil || s.Job.Aggregate.Window != "" {
		return err
	}
	state, err := s.Ledger.State(ctx)
	if err == nil && len(state.Unpublished) > 0 {
		err = s.Publish(ctx)
	}
	if err != nil {
		return err
	}
	s.marks.Store(&marks)
	for name, mark := range s.byTable(state, marks) {
		sh, resting := s.lastShape(name), mark.Final || mark.Complete > mark.Events
		if sh == nil || !resting || sh.watermark().UnixMicro() >= mark.Events {
			continue
		}
		if err := s.stamp(ctx, name, state.ID, mark.Events); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sink) stamp(ctx context.Context, name catalog.Name, ledgerID string, micros int64) error {
	return s.advanceTable(ctx, name, ledgerID, func(t *table) (*edit, catalog.Change, error) {
		if t.watermark().UnixMicro() >= micros {
			return nil, catalog.Change{}, nil
		}
		e, err := s.newEdit(ctx, t)
		if err != nil {
			return nil, catalog.Change{}, err
		}
		p := t.progress
		p.Ledger, p.Watermark = ledgerID, later(t.watermark(), micros)
		change, err := e.finish(ctx, "append", p)
		return e, change, err
	})
}
