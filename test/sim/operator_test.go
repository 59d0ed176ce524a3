package sim_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
)

// keepWorking starts a worker, and another whenever that ends, as a supervisor would.
func (w *world) keepWorking() {
	w.start(role{name: "worker", file: w.jobFile(), do: w.runs(app.RunOptions{}), then: func(error) { w.after(w.upTo(3*time.Second), w.keepWorking) }})
}

// keepMeddling does what operators and bad days do to a running job.
func (w *world) keepMeddling() {
	deeds := []func(){w.landRange, w.landRange, w.landSplits, w.reset, w.rework, w.startStranger, w.stopOne, w.startOutage}
	w.after(w.upTo(12*time.Second), func() {
		if w.stormy {
			deeds[w.rand.IntN(len(deeds))]()
			w.keepMeddling()
		}
	})
}

func (w *world) stopOne() {
	if len(w.running) > 0 {
		p := w.running[w.rand.IntN(len(w.running))]
		w.trace("%s is told to stop", p)
		p.stop()
	}
}

func (w *world) startOutage() {
	s, length := []service{theSource, theLedger, theStore}[w.rand.IntN(3)], w.upTo(25*time.Second)
	w.trace("the %s is down for %s", s, length)
	w.downUntil[s] = time.Now().Add(length)
}

// position lies between two shares of each log.
func (w *world) position(low, high float64) *job.Position {
	offsets := map[record.Partition]int64{}
	for _, p := range w.partitions() {
		offsets[p] = int64((low + (high-low)*w.rand.Float64()) * float64(w.logs[p].end))
	}
	return &job.Position{Kind: job.PerPartition, Offsets: offsets}
}

func (w *world) someRange() app.RunOptions {
	middle := w.rand.Float64()
	o := app.RunOptions{From: w.position(0, middle), To: w.position(middle, 1)}
	if w.chance(0.4) {
		o.To = &job.Position{Kind: job.Latest}
	}
	return o
}

// landRange starts a range, and at times another at once, so that they race to make cursors.
func (w *world) landRange() {
	w.start(role{name: "range", file: w.jobFile(), do: w.runs(w.someRange())})
	if w.chance(0.5) {
		w.landRange()
	}
}

// landSplits runs some splits twice at once, as speculation does.
func (w *world) landSplits() {
	w.planSplits(w.someRange(), 1+w.rand.IntN(3), func(splits []plan.Split) {
		for _, split := range splits {
			for range 1 + w.rand.IntN(2) {
				w.start(role{name: "split", file: w.jobFile(), do: w.runs(app.RunOptions{Spans: spansOf(split), To: &job.Position{Kind: job.Latest}})})
			}
		}
	})
}

func (w *world) planSplits(o app.RunOptions, n int, then func([]plan.Split)) {
	var splits []plan.Split
	o = w.means(o)
	w.start(role{name: "plan", file: w.jobFile(), then: func(error) { then(splits) }, do: func(ctx context.Context, a *app.App) (err error) {
		splits, err = a.Plan(ctx, o, n)
		return err
	}})
}

func spansOf(split plan.Split) map[record.Partition]record.Span {
	return plan.Rounds([]plan.Split{split})[0]
}

// startHog follows the first partition, and commits so often that it wins every race for it.
func (w *world) startHog() {
	w.planSplits(app.RunOptions{}, 0, func(splits []plan.Split) {
		if f := w.jobFile(); len(splits) > 0 {
			f.every = 700 * time.Millisecond
			w.start(role{name: "hog", file: f, do: w.runs(app.RunOptions{Spans: spansOf(splits[0])})})
		}
	})
}

// reset skips to the end, or goes back a little.
func (w *world) reset() {
	o := app.ResetOptions{To: job.Position{Kind: job.Latest}, Execute: true, AllowDuplicates: true}
	if w.chance(0.4) {
		o.To = *w.position(0.9, 1)
	}
	w.start(role{name: "reset", file: w.jobFile(), do: func(ctx context.Context, a *app.App) error {
		_, err := a.Reset(ctx, o)
		return err
	}})
}

// rework replaces files that readers can see: by a compaction on Iceberg, and otherwise by a redo.
func (w *world) rework() {
	o, from := w.means(app.RunOptions{}), time.Now().Add(-w.upTo(2*time.Minute))
	r := role{name: "rework", file: w.jobFile(), mayHalt: isRefusal, do: func(ctx context.Context, a *app.App) (err error) {
		if w.story.iceberg {
			_, err = a.Compact(ctx, nil, o)
		} else {
			_, err = a.Redo(ctx, from, from.Add(time.Second), o)
		}
		return err
	}}
	w.start(r)
}

// isRefusal reports whether a command has declined to act, as opposed to finding damage.
func isRefusal(err error) bool {
	stop, _ := errors.AsType[*halt.Error](err)
	return stop.Kind != halt.Mismatch
}

// startStranger runs the job with a new ledger, an old copy of its own, or under another name. Each would land records again.
func (w *world) startStranger() {
	f, marked := w.jobFile(), w.newestMarker()
	if marked == 0 {
		return
	}
	switch fresh := fmt.Sprintf("stranger%d.db", w.rand.Uint64()); w.rand.IntN(3) {
	case 0:
		f.name = "renamed"
	case 1:
		f.ledger = fresh
	default:
		_, err := w.database.Exec("VACUUM INTO ?", filepath.Join(w.dir, fresh))
		w.must(err)
		f.ledger, marked = fresh, w.state.LastCommit+1
	}
	var arrive func()
	arrive = func() {
		if w.stormy && w.newestMarker() < marked {
			w.after(time.Second, arrive)
		} else if w.stormy {
			w.start(role{name: "stranger", file: f, do: w.runs(app.RunOptions{}), mayHalt: func(error) bool { w.seen["stranger refused"]++; return true }})
		}
	}
	arrive()
}

func (w *world) newestMarker() (newest int64) {
	for name := range w.disk.files {
		var number int64
		if _, err := fmt.Sscanf(filepath.Base(name), "%d-", &number); err == nil && strings.HasSuffix(name, ".marker") {
			newest = max(newest, number)
		}
	}
	return newest
}
