package e2e_test

import (
	"context"
	"log/slog"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/test/hooks"
)

// worker is a job inside the test's own process, where its calls can be hooked.
type worker struct {
	*app.App
	r   *rig
	log output
	app.RunOptions
}

func (r *rig) open() *worker {
	r.Helper()
	j, err := job.Load(r.jobFile())
	r.must(err)
	w := &worker{r: r, RunOptions: app.RunOptions{To: &job.Position{Kind: job.Latest}, Memory: 512 << 20, SpoolDir: r.dir, DrainTimeout: time.Millisecond}}
	w.App, err = app.Open(j, r.dir, slog.New(slog.NewTextHandler(&w.log, nil)))
	r.must(err)
	r.Cleanup(w.Close)
	return w
}

func (w *worker) hooked(h hooks.Hook) *worker {
	if w.Ledger = hooks.Ledger(w.Ledger, h); w.Store != nil {
		w.Store = hooks.Store(w.Store, h)
	}
	return w
}

// land runs the job, by default up to latest, and returns how many records it committed.
func (w *worker) land(ctx context.Context) (int, error) {
	e, err := w.Prepare(ctx, w.RunOptions)
	if err != nil {
		return 0, err
	}
	err = e.Run(ctx)
	return int(e.Progress().Read()), err
}

func (w *worker) mustLand() int {
	w.r.Helper()
	read, err := w.land(w.r.Context())
	if err != nil {
		w.r.Fatalf("%v\n%s", err, &w.log)
	}
	return read
}

// follow runs the job until the returned function is called.
func (w *worker) follow() (stop func()) {
	ctx, cancel := context.WithCancel(w.r.Context())
	w.To, w.DrainTimeout = nil, time.Minute
	ended := make(chan error, 1)
	go func() {
		_, err := w.land(ctx)
		ended <- err
	}()
	return func() {
		cancel()
		w.r.must(<-ended)
	}
}
