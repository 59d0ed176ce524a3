// Package engine runs a job: lanes read records into batches, and commit each
// batch together with its offsets. It knows sources, sinks and ledgers only by
// their interfaces.
package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/source"
)

const (
	// A lane's memory is split between what it has fetched and what it has
	// built. The rest is for decoding, and for the garbage collector to work in.
	fetchShare = 6
	buildShare = 4

	// runBytes keeps a run and its columns within the processor's cache.
	runBytes = 256 << 10

	longestSurveyGap = 5 * time.Second // new partitions and other workers' commits are seen this soon
	sweepGap         = 30 * time.Second
)

// ErrUnfinished says that a bounded run was stopped before its range was landed.
var ErrUnfinished = errors.New("stopped before the range was landed; what was read is committed")

// Decoder turns one lane's records into rows.
type Decoder interface {
	// Decode gives the first records, or all, their outcomes, which are valid until the next call.
	// An error is a halt or an outage at the record after those. Without one, some record has its outcome.
	Decode(ctx context.Context, p record.Partition, records []record.Record) (record.Outcomes, error)
}

// Config is what an Engine is made of.
type Config struct {
	Job         *job.Job
	From, To    *job.Position                    // nil to carry on from the cursors, and to run until stopped
	Spans       map[record.Partition]record.Span // a split's, in place of From; To says only whether they end
	Ledger      ledger.Ledger
	Sink        sink.Sink
	NewSupplier func(source.Limits) (source.Supplier, error)
	NewDecoder  func() Decoder
	Join        func(ledgerID string) (Group, error) // nil unless the run shares the partitions with a group
	Peers       bool                                 // the group has other workers

	Lanes        int           // at most
	LaneMemory   int64         // for each lane
	DrainTimeout time.Duration // how long a stop may take to commit what was read
	Log          *slog.Logger
}

// Engine is one run of a job.
type Engine struct {
	Config
	progress   progress
	topicWaits topicWaits
	control    control
	pace       *source.Pace
	recipe     string
	share      *share

	// Only the goroutine that surveys the source touches these.
	ranges    map[record.Partition]plan.Range
	lanes     []*lane
	stillness plan.Stillness
	unlisted  map[string]error // the topics that the last listing lacked
	ledgerID  string
	restarted bool // it follows a job that has run before

	watermarks atomic.Pointer[plan.Watermarks] // as of the last survey

	tasks   sync.WaitGroup
	stop    context.CancelFunc // ends reading; what was read is still committed
	hurry   func()             // gives what is left to do DrainTimeout, and no more
	failure struct {
		sync.Once
		err error
	}
}

// New returns an engine that is ready to Run.
func New(config Config) *Engine {
	e := &Engine{Config: config, share: newShare(), recipe: config.Job.Recipe(), pace: source.NewPace(config.Job.Source.MaxRate), ranges: map[record.Partition]plan.Range{}}
	if config.Join != nil || config.Spans != nil {
		e.share.owned = map[record.Partition]bool{}
		for p := range config.Spans {
			e.share.owned[p] = true
		}
	}
	return e
}

// Run lands records until the range is done, something halts, or ctx ends.
// It then commits what it has read. It waits out every outage.
func (e *Engine) Run(ctx context.Context) error {
	ctx = e.progress.waits.Watch(ctx)
	reading, stop := context.WithCancel(ctx)
	defer stop()
	e.stop = stop
	working, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	e.hurry = func() { time.AfterFunc(e.DrainTimeout, abandon) }
	defer context.AfterFunc(ctx, e.hurry)()

	supplier, err := e.NewSupplier(source.Limits{})
	if err != nil {
		return err
	}
	defer supplier.Close()
	var group Group
	if err = e.begin(reading, working, supplier); err == nil && e.Join != nil {
		if group, err = e.Join(e.ledgerID); err == nil {
			defer group.Close() // last, so that the others take over from what this worker has committed
			e.tasks.Go(func() { e.serveGroup(reading, group) })
		}
	}
	if err != nil {
		e.failUnlessStopped(reading, err)
	} else {
		e.supervise(reading, working, supplier)
	}
	stop()
	if e.tasks.Wait(); group != nil {
		e.mirror(working, group, e.share.owns)
	}
	return e.finish(working, supplier)
}

// begin takes over from any earlier run, and sets the lanes going.
func (e *Engine) begin(reading, working context.Context, supplier source.Supplier) error {
	// Publishing comes first: committed files must appear even if the source now halts the job.
	if err := retry.Forever(reading, e.Log, "sink", func() error { return e.sweep(reading) }); err != nil {
		return err
	}
	return retry.Forever(reading, e.Log, "source or ledger", func() error { return e.survey(reading, working, supplier) })
}

// supervise keeps the lanes informed and the sink tidy, until reading ends or a bounded run is done.
func (e *Engine) supervise(reading, working context.Context, supplier source.Supplier) {
	e.tasks.Go(func() {
		e.every(reading, sweepGap, nil, "sink", func() error { return e.sweep(reading) })
	})
	if e.To != nil {
		lanes := e.lanes
		e.tasks.Go(func() {
			for _, l := range lanes {
				<-l.done
			}
			e.stop()
		})
	}
	if e.seals() {
		e.tasks.Go(func() {
			e.every(reading, e.surveyGap(), nil, "sink", func() error { return e.advance(reading) })
		})
	}
	e.every(reading, e.surveyGap(), e.share.changed, "source or ledger", func() error { return e.survey(reading, working, supplier) })
}

func (e *Engine) surveyGap() time.Duration {
	return min(max(e.Job.Commit.Every, time.Second), longestSurveyGap)
}

// seals reports whether the run looks after what depends on watermarks. A bounded split leaves that to a closing run.
func (e *Engine) seals() bool { return e.Spans == nil || e.To == nil }

// every does a chore at each gap, and when it is woken, until ctx ends.
func (e *Engine) every(ctx context.Context, gap time.Duration, wake <-chan struct{}, service string, chore func() error) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(gap):
		case <-wake:
		}
		e.failUnlessStopped(ctx, retry.Forever(ctx, e.Log, service, chore))
	}
}

// sweep finishes what dead workers left: their commits are published, and their garbage goes.
func (e *Engine) sweep(ctx context.Context) error {
	if err := e.Sink.Publish(ctx); err != nil {
		return err
	}
	return e.Sink.Collect(ctx)
}

func (e *Engine) finish(working context.Context, supplier source.Supplier) error {
	if e.failure.err != nil {
		return e.failure.err
	}
	if e.To != nil && !e.Progress().Finished {
		return ErrUnfinished
	}
	if len(e.lanes) == 0 {
		return nil
	}
	if e.To != nil && e.seals() {
		if err := retry.Forever(working, e.Log, "source, ledger or sink", func() error { return e.conclude(working, supplier) }); err != nil {
			return err
		}
	}
	// Another worker may have committed part of the range, and died before it published.
	if err := retry.Forever(working, e.Log, "sink", func() error { return e.sweep(working) }); err != nil || e.To == nil {
		return err
	}
	return e.share.halts()
}

// fail stops the run, or only a topic if the fault is that one's and others are left. The first failure is the one that it reports.
func (e *Engine) fail(err error) {
	if h, ok := errors.AsType[topicHalt](err); ok {
		if e.share.stop(h.topic, h.error, time.Now()) {
			stop, _ := errors.AsType[*halt.Error](err)
			e.Log.Error("a topic has stopped, and the others go on", "topic", h.topic, "error", err, "try", stop.Next)
			return
		}
		err = e.share.halts()
	}
	e.failure.Do(func() {
		if !halt.Is(err) {
			err = fmt.Errorf("could not commit what was read within %s, so the next run reads it again: %w", e.DrainTimeout, err)
		}
		e.failure.err = err
		e.hurry()
	})
	e.stop()
}

func (e *Engine) failUnlessStopped(ctx context.Context, err error) {
	if halt.Is(err) || err != nil && ctx.Err() == nil {
		e.fail(err)
	}
}
