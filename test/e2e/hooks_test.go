package e2e_test

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/store"
)

// hook stands between a worker and each call to its store and ledger. It calls act, or does not.
type hook func(call string, act func() error) error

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

func (w *worker) hooked(h hook) *worker {
	if w.Ledger = (hookedLedger{w.Ledger, h}); w.Store != nil {
		w.Store = hookedStore{w.Store, h}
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

func returning[T any](h hook, call string, act func() (T, error)) (T, error) {
	var result, none T
	err := h(call, func() (err error) {
		result, err = act()
		return err
	})
	if err != nil {
		return none, err
	}
	return result, nil
}

// The wrappers embed nothing, so a method that is added to an interface cannot go unhooked.
type hookedStore struct {
	inner store.Store
	hook  hook
}

func (s hookedStore) Create(ctx context.Context, name string, content io.Reader) error {
	return s.hook("Create "+name, func() error { return s.inner.Create(ctx, name, content) })
}

func (s hookedStore) Move(ctx context.Context, from, to string) error {
	return s.hook("Move "+from, func() error { return s.inner.Move(ctx, from, to) })
}

func (s hookedStore) Replace(ctx context.Context, from, to string) error {
	return s.hook("Replace "+from, func() error { return s.inner.Replace(ctx, from, to) })
}

func (s hookedStore) Open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	return returning(s.hook, "Open "+name, func() (io.ReadCloser, error) { return s.inner.Open(ctx, name, offset) })
}

func (s hookedStore) Read(ctx context.Context, name string) ([]byte, error) {
	return returning(s.hook, "Read "+name, func() ([]byte, error) { return s.inner.Read(ctx, name) })
}

func (s hookedStore) Size(ctx context.Context, name string) (int64, error) {
	return returning(s.hook, "Size "+name, func() (int64, error) { return s.inner.Size(ctx, name) })
}

func (s hookedStore) Written(ctx context.Context, name string) (time.Time, error) {
	return returning(s.hook, "Written "+name, func() (time.Time, error) { return s.inner.Written(ctx, name) })
}

func (s hookedStore) List(ctx context.Context, dir string) ([]string, error) {
	return returning(s.hook, "List "+dir, func() ([]string, error) { return s.inner.List(ctx, dir) })
}

func (s hookedStore) Remove(ctx context.Context, name string) error {
	return s.hook("Remove "+name, func() error { return s.inner.Remove(ctx, name) })
}

func (s hookedStore) Close() error { return s.inner.Close() }

type hookedLedger struct {
	inner ledger.Ledger
	hook  hook
}

func (l hookedLedger) Register(ctx context.Context) error {
	return l.hook("Register", func() error { return l.inner.Register(ctx) })
}

func (l hookedLedger) State(ctx context.Context) (*ledger.State, error) {
	return returning(l.hook, "State", func() (*ledger.State, error) { return l.inner.State(ctx) })
}

func (l hookedLedger) Commit(ctx context.Context, c *ledger.Commit) error {
	return l.hook("Commit", func() error { return l.inner.Commit(ctx, c) })
}

func (l hookedLedger) Amend(ctx context.Context, c *ledger.Commit, decide func(*ledger.State) (bool, error)) error {
	return l.hook("Amend", func() error { return l.inner.Amend(ctx, c, decide) })
}

func (l hookedLedger) MarkPublished(ctx context.Context, number int64) error {
	return l.hook("MarkPublished", func() error { return l.inner.MarkPublished(ctx, number) })
}

func (l hookedLedger) NextNumbers(ctx context.Context, names []string) (map[string]int64, error) {
	return returning(l.hook, "NextNumbers", func() (map[string]int64, error) { return l.inner.NextNumbers(ctx, names) })
}

func (l hookedLedger) Commits(ctx context.Context, first, last int64) ([]ledger.Commit, error) {
	return returning(l.hook, "Commits", func() ([]ledger.Commit, error) { return l.inner.Commits(ctx, first, last) })
}

func (l hookedLedger) View(ctx context.Context, read func(*ledger.Tx) error) error {
	return l.hook("View", func() error { return l.inner.View(ctx, read) })
}

func (l hookedLedger) Update(ctx context.Context, write func(*ledger.Tx) error) error {
	return l.hook("Update", func() error { return l.inner.Update(ctx, write) })
}
