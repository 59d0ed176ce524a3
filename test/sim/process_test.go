package sim_test

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"slices"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/test/hooks"
)

// role is what a process is started to do.
type role struct {
	name    string
	file    jobFile
	do      func(context.Context, *app.App) error
	mayHalt func(error) bool // nil if a halt, which needs an operator, is a violation
	then    func(error)      // it is told how the process ended
}

// process is the real program, from the job file down, on simulated services.
type process struct {
	*world
	role
	id          int
	stop        context.CancelFunc // as by SIGTERM
	crashed     bool
	pausedUntil time.Time
}

func (p *process) String() string { return fmt.Sprintf("%s %d", p.name, p.id) }

// crash fails all of the process's calls from now on. Its goroutines then end, and no one can tell.
func (p *process) crash() {
	p.crashed = true
	p.stop()
}

func (w *world) open(f jobFile, log *slog.Logger) *app.App {
	j, err := job.Parse(filepath.Join(w.dir, "job.yaml"), w.story.text(f))
	w.must(err)
	a, err := app.Open(j, w.dir, log)
	w.must(err)
	return a
}

func (w *world) start(r role) *process {
	w.started++
	ctx, stop := context.WithCancel(context.Background())
	p := &process{world: w, role: r, id: w.started, stop: stop}
	if w.ending {
		return p
	}
	a := w.open(r.file, slog.New(slog.NewTextHandler(w.journal, nil)).With("process", p.String()))
	a.Store, a.NewSupplier = p.mount(), p.newSupplier
	a.Ledger = connection{hooks.Ledger(a.Ledger, func(call string, act func() error) error { return p.ask(theLedger, call, act) }), a.Ledger, p}
	w.trace("%s starts", p)
	w.running = append(w.running, p)
	go func() {
		err := r.do(ctx, a)
		_ = p.ask(theSystem, "exit", func() error {
			a.Close()
			p.exit(err)
			return nil
		})
	}()
	return p
}

func (p *process) exit(err error) {
	p.running = slices.DeleteFunc(p.running, func(q *process) bool { return q == p })
	if p.crashed {
		err = errCrashed
	}
	p.trace("%s ends: failed=%t", p, err != nil)
	fmt.Fprintln(p.journal, "\t", err)
	if halt.Is(err) && (p.mayHalt == nil || !p.mayHalt(err)) && !p.outdated(err) {
		p.violate(needsOperator, "%s: %v", p, err)
	}
	if err == nil {
		p.seen[p.name]++
	}
	if p.then != nil && !p.ending {
		p.then(err)
	}
}

// connection is the ledger as one process reaches it.
type connection struct {
	ledger.Ledger
	direct ledger.Ledger
	p      *process
}

// Commit sends a copy, since it may arrive after the sender has moved on.
func (l connection) Commit(ctx context.Context, c *ledger.Commit) error {
	sent := *c
	sent.Files = slices.Clone(c.Files)
	err := l.p.ask(theLedger, fmt.Sprint("Commit ", c.Cursors), func() error { return l.direct.Commit(context.WithoutCancel(ctx), &sent) })
	if err == nil {
		*c = sent
	}
	return err
}

// runs returns what weir run does with some options.
func (w *world) runs(o app.RunOptions) func(context.Context, *app.App) error {
	o = w.means(o)
	return func(ctx context.Context, a *app.App) error {
		e, err := a.Prepare(ctx, o)
		if err != nil {
			return err
		}
		return e.Run(ctx)
	}
}

func (w *world) means(o app.RunOptions) app.RunOptions {
	o.Memory, o.SpoolDir, o.DrainTimeout = app.MinMemory, w.dir, 5*time.Second
	if w.chance(0.5) { // room for two lanes
		o.Memory += 40 << 20
	}
	return o
}
