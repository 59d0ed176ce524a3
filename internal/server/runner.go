package server

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/retry"
)

// A failed job is started again, and a refused edit tried again, after a pause that grows between these.
const firstPause, longestPause = time.Second, 5 * time.Minute

// order is what a file now says, and the memory that its job may have.
type order struct {
	text    string
	job     *job.Job // nil if the text is refused
	refusal error
	memory  int64
}

// runner keeps one file's job running. It has goroutines of its own, so no job waits for another.
type runner struct {
	*Monitor
	process  *app.Process
	options  app.RunOptions
	log      *slog.Logger
	journal  journal
	orders   chan order
	failures chan struct{} // a refused edit may be what mends one, as after weir apply
	retries  chan struct{} // cuts short the pause after a failure

	// Only run's goroutine touches these.
	current order
	refused string // the last text that failed its check
	stop    func() // ends the current version's work, and waits for it
}

// tell replaces any order that the runner has not taken yet.
func (r *runner) tell(o order) {
	select {
	case <-r.orders:
	default:
	}
	r.orders <- o
}

func (r *runner) run(ctx context.Context) {
	defer r.replace(nil)
	var wanted order
	var pause time.Duration
	for again := (<-chan time.Time)(nil); ; {
		select {
		case <-ctx.Done():
			return
		case wanted = <-r.orders:
			pause = 0
		case <-again:
		case <-r.failures:
		}
		if again = nil; !r.obey(ctx, wanted) {
			pause = retry.Longer(pause, 5*firstPause, longestPause)
			again = time.After(pause)
		}
	}
}

// obey reports false if the order may yet succeed on another try.
func (r *runner) obey(ctx context.Context, o order) (settled bool) {
	refusal, edited := o.refusal, o.job != nil && (r.current.job == nil || o.text != r.current.text)
	if edited {
		var a *app.App
		if a, refusal = r.admit(ctx, o); refusal == nil {
			r.replace(a)
			r.log.Info("starting the job")
			r.start(ctx, o)
			return true
		}
	}
	if ctx.Err() == nil {
		r.refuse(refusal)
	}
	if resized := r.current; resized.job != nil && resized.memory != o.memory {
		r.stop()
		resized.memory = o.memory
		r.start(ctx, resized)
	}
	return !edited
}

// admit opens a version of the job. It takes the place of one that works, or has a second try, only if weir check would pass it.
func (r *runner) admit(ctx context.Context, o order) (*app.App, error) {
	a, err := r.process.Open(o.job, r.options.SpoolDir, r.log)
	if _, _, e := r.parts(); err != nil || (e == nil || !e.Progress().Begun) && o.text != r.refused {
		return a, err
	}
	if _, err := a.Check(ctx); err != nil {
		r.refused = o.text
		a.Close()
		return nil, err
	}
	return a, nil
}

// refuse says why the file is not what runs, or with nil that it is.
func (r *runner) refuse(cause error) {
	shown, message := &r.badEdit, "keeping the job as it was, since its file is refused"
	if r.current.job == nil {
		shown, message = &r.failure, "the job's file is refused"
	}
	var old, t *Trouble
	if cause != nil {
		t = r.trouble(cause)
	}
	if r.change(func() { old, *shown = *shown, t }); t != nil && (old == nil || *old != *t) {
		r.log.Error(message, "error", t.Reason, "try", t.Next)
	}
}

// replace stops and closes the current version, and attaches the next if there is one.
func (r *runner) replace(next *app.App) {
	_, old, _ := r.parts()
	if old != nil {
		r.stop()
		defer old.Close()
	}
	if next != nil {
		r.Attach(next)
	}
}

func (r *runner) start(ctx context.Context, o order) {
	ctx, cancel := context.WithCancel(ctx)
	var work sync.WaitGroup
	r.change(func() { r.failure = nil })
	r.current, r.stop = o, func() { cancel(); work.Wait() }
	work.Go(func() { r.Watch(ctx) })
	work.Go(func() { r.keepRunning(ctx, o.memory) })
}

// keepRunning restarts the job after any halt, since a reset or a repair elsewhere may have mended it.
func (r *runner) keepRunning(ctx context.Context, memory int64) {
	options := r.options
	options.Memory, options.Wait = memory, true
	for pause := time.Duration(0); ; {
		start := time.Now()
		e, err := r.Prepare(ctx, options)
		if e != nil {
			err = e.Run(ctx)
		}
		if r.follow(nil); ctx.Err() != nil {
			if e != nil && err != nil {
				r.log.Warn("the job has stopped", "error", err)
			}
			return
		}
		t := r.trouble(err)
		r.change(func() {
			if r.failure == nil && time.Since(start) > longestPause { // it had recovered
				pause = 0
			}
			r.failure, r.failedAt = t, time.Now()
		})
		pause = retry.Longer(pause, firstPause, longestPause)
		r.log.Error("the job has failed, and will be started again", "error", t.Reason, "try", t.Next)
		signal(r.failures)
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		case <-r.retries:
		}
		r.change(func() { r.restarts++ })
	}
}

// notify makes the job take in a change to its ledger at once.
func (r *runner) notify() {
	if _, _, e := r.parts(); e != nil {
		e.Resurvey()
	} else {
		signal(r.retries)
	}
	r.refresh(0)
}
