package engine

import (
	"context"
	"errors"
	"runtime/debug"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// cope deals with an error from the supplier.
func (l *lane) cope(ctx context.Context, err error) error {
	var p record.Partition
	if lost, ok := errors.AsType[*source.Lost](err); ok {
		if p = lost.Partition; l.Job.Source.SkipDataLoss {
			l.Log.Warn("skipping offsets that retention deleted", "partition", p, "offsets", lost.Span)
			l.tracks.skip(p, lost.Span.Next)
			return nil
		}
	} else if diverged, ok := errors.AsType[*source.Diverged](err); ok {
		p = diverged.Partition
	} else if replaced, ok := errors.AsType[*source.Replaced](err); ok {
		p = replaced.Partition
	} else if halt.Is(err) {
		return err
	} else {
		l.Log.Warn("waiting for the source", "error", err)
		return nil
	}
	t := l.tracks.reading(p)
	return l.confirm(ctx, p, t.next, plan.Explain(err, t.Cursor))
}

// confirm commits what was read, and returns the halt that it met at an offset, unless the
// lane was merely behind: another worker, or a reset, may have dealt with that offset already.
func (l *lane) confirm(ctx context.Context, p record.Partition, offset int64, cause error) error {
	before := l.tracks.reading(p)
	if err := l.drain(ctx); err != nil {
		return err
	}
	if err := l.reload(ctx); err != nil {
		return err
	}
	t := l.tracks.reading(p)
	if l.tracks.seek(p); t == before && t != nil && t.next == offset { // the topic may be tried again, from there
		return topicHalt{p.Topic, cause}
	}
	return nil
}

// survive turns a panic into a halt, so that a record that finds a fault stops no other job in the process.
func (l *lane) survive() {
	if fault := recover(); fault != nil {
		l.fail(halt.Errorf(halt.Failed, "%v, which is a fault in Weir, at:\n%s", fault, debug.Stack()))
	}
	if l.flight != nil {
		<-l.flight.done
	}
}
