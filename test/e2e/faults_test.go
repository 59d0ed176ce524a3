package e2e_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/weir/weir/test/effort"
)

var errInjected = errors.New("injected fault")

// reads are the calls that change nothing.
var reads = []string{"State", "View", "Commits", "NextNumbers", "List", "Read", "Open", "Size"}

// fault fails a worker's nth call, before or after it acts. A crash fails all later calls too.
type fault struct {
	n            int32
	after, crash bool
	writesOnly   bool

	calls atomic.Int32
	hit   atomic.Pointer[string]
	die   context.CancelFunc
}

func (f *fault) hook(call string, act func() error) error {
	if f.writesOnly && f.hit.Load() == nil && slices.Contains(reads, strings.Fields(call)[0]) {
		return act()
	}
	switch n := f.calls.Add(1); {
	case n < f.n || n > f.n && !f.crash:
		return act()
	case n == f.n:
		f.hit.Store(&call)
		if f.after {
			_ = act() // the reply is lost
		}
		if f.crash {
			f.die()
		}
	}
	return errInjected
}

// life returns a context that a crash ends.
func (f *fault) life(r *rig) context.Context {
	ctx, die := context.WithCancel(r.Context())
	f.die = die
	r.Cleanup(die)
	return ctx
}

// crashAtEveryCall gives scenario a job and a sink of its own for a crash after each call that changes something.
// A crash before a call leaves what one after the call before it does.
func crashAtEveryCall(first *rig, scenario func(*rig, *fault)) {
	var hits []string
	stride := int32(1)
	if onRealServices(first.T) {
		stride = int32(effort.Pick(3, 1))
	}
	for n, more := int32(1), true; more; n += stride {
		f := &fault{n: n, after: true, crash: true, writesOnly: true}
		passed := first.Run(fmt.Sprint(n), func(t *testing.T) {
			r := *first
			r.T, r.sink = t, fmt.Sprintf("%s/%d", first.sink, n)
			r.set("name", fmt.Sprint("call", n), "sink.url", r.sink)
			scenario(&r, f)
		})
		if more = passed && f.hit.Load() != nil; more {
			hits = append(hits, *f.hit.Load())
		}
	}
	equal(first, "a crash hit a commit, or several hit a sample", slices.Contains(hits, "Commit") || stride > 1 && len(hits) > 1, true)
}

func onRealServices(t *testing.T) bool { return strings.HasPrefix(t.Name(), "TestReal") }

// failEveryCall lands 100 events over two hours and a bad record, in two batches, once for each call that this takes.
func failEveryCall(t *testing.T, open func(*testing.T) services, settings ...string) {
	t.Parallel()
	for name, mode := range map[string]struct{ after, crash, quick bool }{
		// A call that is never made leaves a real service nothing to get wrong.
		"error before": {quick: !onRealServices(t)},
		"error after":  {after: true, quick: true},
		"crash before": {crash: true}, // which leaves what a crash after the call before it does
		"crash after":  {after: true, crash: true, quick: true},
	} {
		if !mode.quick && !effort.Long() {
			continue
		}
		writesOnly := mode.after && !effort.Long() // a read whose reply is lost is as one never made
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			first := newRig(t, open(t))
			first.createTopic(1)
			first.kafka.Produce(first.topic, 0, append(events(0, 100), "bad")...)
			var hits []string
			for n, more := int32(1), true; more; n++ {
				f := &fault{n: n, after: mode.after, crash: mode.crash, writesOnly: writesOnly}
				passed := t.Run(fmt.Sprint(n), func(t *testing.T) {
					r := *first
					r.T, r.sink = t, fmt.Sprintf("%s/%d", first.sink, n)
					r.set(append(settings, "name", fmt.Sprint("call", n), "sink.url", r.sink, "commit.every", "1h")...)
					landDespite(&r, f)
				})
				if more = passed && f.hit.Load() != nil; more {
					hits = append(hits, strings.Fields(*f.hit.Load())[0])
				}
			}
			for _, call := range []string{"Register", "State", "Amend", "Commit", "MarkPublished", "Create", "Move", "List", "Remove"} {
				equal(first, "a fault hit "+call, slices.Contains(hits, call), !writesOnly || !slices.Contains(reads, call))
			}
		})
	}
}

func landDespite(r *rig, f *fault) {
	ctx := f.life(r)
	r.set("commit.bytes", "2KB")
	w := r.open().hooked(f.hook)
	if f.crash {
		_, _ = w.land(ctx) // whatever it says, the state that it leaves must be sound
		visible := r.landed()
		equal(r, "events visible once", len(slices.Compact(slices.Clone(visible))), len(visible))
		r.set("commit.bytes", "1MB")
		w = r.open()
		if _, err := w.Audit(r.Context()); err != nil {
			r.requireText(err.Error(), "has no offsets")
		}
		w.mustLand()
	} else {
		equal(r, "records in the run's summary", w.mustLand(), 101)
		w = r.open()
	}
	r.requireLanded(ids(0, 100))
	equal(r, "rejects", len(r.rejects()), 1)
	equal(r, "files left in staging", r.staged(), 0)
	_, err := w.Audit(r.Context())
	r.must(err)
}

func TestEveryCallFailsInTurn(t *testing.T) { failEveryCall(t, embedded) }

// pausedAt starts a worker, and returns once it is about to make a call. Resume lets it finish.
func pausedAt(r *rig, prefix string) (resume func() (read int)) {
	paused, resumed := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(paused) })
	w := r.open().hooked(func(call string, act func() error) error {
		if strings.HasPrefix(call, prefix) {
			announce()
			select {
			case <-resumed:
			case <-r.Context().Done():
			}
		}
		return act()
	})
	var read int
	ended := make(chan error, 1)
	go func() {
		var err error
		read, err = w.land(r.Context())
		ended <- err
	}()
	select {
	case <-paused:
	case err := <-ended:
		r.Fatalf("the worker ended before %s: %v", prefix, err)
	}
	return func() int {
		r.Helper()
		close(resumed)
		r.must(<-ended)
		return read
	}
}

func pausedWorkerLandsNothing(r *rig) {
	r.createTopic(1)
	r.produce(0, 0, 10)
	resume := pausedAt(r, "Commit")
	for batch := 1; batch <= 3; batch++ {
		r.produce(0, 10*batch, 10*batch+10)
		r.run()
	}
	equal(r, "records that the paused worker committed", resume(), 0)
	r.requireLanded(ids(0, 40))
	r.requireStatus(partitionStatus{0, 40, 40, 0})
	r.requireAudit()
}

func orphansAreHiddenThenRemoved(r *rig) {
	r.createTopic(1)
	r.produce(0, 0, 10)
	resume := pausedAt(r, "Commit")
	r.run("--to", "earliest")
	equal(r, "staged files whose commit can still land", r.staged(), 1)
	r.requireLanded(nil)
	r.run()
	equal(r, "staged files whose commit never can", r.staged(), 0)
	resume()
	r.requireLanded(ids(0, 10))
}

func TestSlowPublisherIsOvertaken(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("commit.every", "1h")
	r.produce(0, 0, 10)
	resume := pausedAt(r, "Move _weir/staging")
	r.weir(0, "audit", "JOB").says("Not yet visible: 1 committed file", "holds")
	r.run()
	r.requireLanded(ids(0, 10))
	r.must(r.open().Store.Remove(r.Context(), r.visibleNames()[0])) // its owner has moved it on
	equal(r, "records that the slow worker committed", resume(), 10)
}

func TestCommittedFileThatVanishesStopsTheJob(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 10)
	store := r.open().Store
	_, err := r.open().hooked(func(call string, act func() error) error {
		if name, moving := strings.CutPrefix(call, "Move "); moving && strings.HasSuffix(name, ".staged") {
			return errors.Join(store.Remove(r.Context(), name), act())
		}
		return act()
	}).land(r.Context())
	r.requireText(fmt.Sprint(err), "is neither at")
	r.weir(3, "run", "JOB").says("is neither at")
	r.weir(3, "audit", "JOB").says("is missing", r.topic+"/0 offsets 0-9")
}

func outageIsWaitedOut(r *rig) {
	r.createTopic(1)
	for round, outage := range []struct{ from, service string }{{"Commit", "ledger"}, {"Create _weir/staging", "sink"}} {
		r.produce(0, 10*round, 10*round+10)
		w := r.open()
		var began atomic.Bool
		w.hooked(func(call string, act func() error) error {
			if strings.HasPrefix(call, outage.from) {
				began.Store(true)
			}
			if began.Load() && !strings.Contains(w.log.String(), `"waiting for the `+outage.service+`" attempt=4`) {
				return errInjected
			}
			return act()
		})
		equal(r, "records committed", w.mustLand(), 10)
		r.requireText(w.log.String(), "the "+outage.service+" is back")
	}
	r.requireLanded(ids(0, 20))
	equal(r, "rejects", len(r.rejects()), 0)
}

func TestSpoolFailsWhileACommitIsInFlight(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("commit.every", "1h", "commit.bytes", "200")
	r.produce(0, 0, 1)
	r.kafka.Produce(r.topic, 0, fmt.Sprintf(`{"id":1,"t":0,"pad":%q}`, strings.Repeat("x", 300)))
	w := r.open()
	w.To, w.SpoolDir, w.DrainTimeout = nil, t.TempDir(), time.Minute
	paused, resumed := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(paused) })
	w.hooked(func(call string, act func() error) error {
		if call == "Commit" {
			announce()
			<-resumed
		}
		return act()
	})
	ctx, stop := context.WithCancel(r.Context())
	var running errgroup.Group
	running.Go(func() error {
		_, err := w.land(ctx)
		return err
	})
	<-paused
	r.must(os.Remove(w.SpoolDir))
	r.kafka.Produce(r.topic, 0, strings.Repeat("bad", 100_000)) // too large for the spool to buffer
	r.await("the spool to fail", func() bool { return strings.Contains(w.log.String(), "waiting for the spool") })
	r.must(os.Mkdir(w.SpoolDir, 0o700))
	close(resumed)
	r.await("the reject to land", func() bool { return len(r.rejects()) > 0 })
	stop()
	r.must(running.Wait())
	r.requireLanded(ids(0, 2))
	r.requireAudit()
}
