// Package consume reads topics for a person or a pipe, and keeps no ledger.
package consume

import (
	"context"
	"errors"
	"log/slog"
	"syscall"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	pollWait    = 100 * time.Millisecond // also how long a group waits to take partitions away
	surveyEvery = 5 * time.Second
)

// Output takes records.
type Output interface {
	// Print may keep what it prints until Flush.
	Print(ctx context.Context, p record.Partition, r *record.Record) error
	Flush() error
}

// Range says which records to print.
type Range struct {
	From      job.Position
	To        *job.Position // nil to follow
	Limit     int64         // of records; 0 for none
	Partition *int32        // nil for all
}

// Config is what Run reads and writes.
type Config struct {
	Range
	Supplier source.Supplier
	Logs     plan.Logs    // what the supplier held at the start
	Group    source.Group // nil to read every partition
	Output   Output
	Log      *slog.Logger
}

type consumer struct {
	Config
	starts, stops plan.Marks
	places        map[record.Partition]*place // of the partitions that are being read
	unfinished    int                         // places short of their stops
	assigned      bool                        // it is known which partitions to read
	printed, lost int64

	surveyAt, commitAt time.Time
}

// Run prints records until the range, the limit or the context ends.
func Run(ctx context.Context, config Config) error {
	c := &consumer{Config: config, places: map[record.Partition]*place{}, surveyAt: time.Now().Add(surveyEvery)}
	err := c.start(ctx)
	for err == nil && !c.done() {
		err = c.step(ctx)
	}
	if errors.Is(err, syscall.EPIPE) { // the reader has had enough, as head does
		err = nil
	} else if ctx.Err() != nil && !halt.Is(err) {
		if err = nil; c.To != nil && !c.done() {
			err = errors.New("stopped before the end of the range")
		}
	}
	if c.lost > 0 {
		err = errors.Join(err, halt.Errorf(halt.Mismatch, "retention deleted %d of the offsets that were asked for", c.lost).Try("--from earliest reads what is left"))
	}
	return errors.Join(err, c.commit(ctx))
}

func (c *consumer) done() bool {
	return c.Limit > 0 && c.printed == c.Limit || c.To != nil && c.assigned && c.unfinished == 0
}

func (c *consumer) step(ctx context.Context) error {
	if err := c.keepUp(ctx); err != nil || c.done() {
		return err
	}
	run, err := c.Supplier.Poll(ctx, pollWait)
	if err != nil {
		return c.survive(ctx, err)
	}
	if run == nil {
		return nil
	}
	return c.print(ctx, run)
}

// keepUp follows the changes in which partitions there are to read.
func (c *consumer) keepUp(ctx context.Context) error {
	switch {
	case c.Group != nil:
		return c.serveGroup(ctx)
	case c.To == nil && time.Now().After(c.surveyAt):
		c.discover(ctx)
	}
	return nil
}

// print moves a partition's place past the records that it has written out, and no further.
func (c *consumer) print(ctx context.Context, run *source.Run) (err error) {
	records, next := run.Records, run.Span.Next
	if left := c.Limit - c.printed; c.Limit > 0 && left < int64(len(records)) {
		records, next = records[:left], records[left].Offset
	}
	for i := range records {
		if err = c.Output.Print(ctx, run.Partition, &records[i]); err != nil {
			records, next = records[:i], records[i].Offset
			break
		}
	}
	if err := c.Output.Flush(); err != nil {
		return err
	}
	c.printed += int64(len(records))
	c.advance(c.places[run.Partition], next)
	return err
}

// survive returns only those failures of a poll that end the reading.
func (c *consumer) survive(ctx context.Context, err error) error {
	lost, isLost := errors.AsType[*source.Lost](err)
	_, diverged := errors.AsType[*source.Diverged](err)
	_, replaced := errors.AsType[*source.Replaced](err)
	switch {
	case isLost:
		c.skip(lost.Partition, lost.Span)
	case diverged || replaced:
		return &halt.Error{Kind: halt.Mismatch, Cause: err}
	case halt.Is(err) || ctx.Err() != nil:
		return err
	default:
		c.Log.Warn("waiting for the source", "error", err)
	}
	return nil
}
