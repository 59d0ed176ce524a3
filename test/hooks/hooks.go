// Package hooks lets a test stand between a worker and each call to its store and its ledger.
package hooks

import (
	"context"
	"io"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/store"
)

// Hook is given a call's name, with any file's. It calls act, or does not.
type Hook = func(call string, act func() error) error

// Store hooks every call to a store.
func Store(s store.Store, h Hook) store.Store { return hookedStore{s, h} }

// Ledger hooks every call to a ledger.
func Ledger(l ledger.Ledger, h Hook) ledger.Ledger { return hookedLedger{l, h} }

// Returning is a hook around a call that has a result.
func Returning[T any](h Hook, call string, act func() (T, error)) (T, error) {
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
	hook  Hook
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
	return Returning(s.hook, "Open "+name, func() (io.ReadCloser, error) { return s.inner.Open(ctx, name, offset) })
}

func (s hookedStore) Read(ctx context.Context, name string) ([]byte, error) {
	return Returning(s.hook, "Read "+name, func() ([]byte, error) { return s.inner.Read(ctx, name) })
}

func (s hookedStore) Size(ctx context.Context, name string) (int64, error) {
	return Returning(s.hook, "Size "+name, func() (int64, error) { return s.inner.Size(ctx, name) })
}

func (s hookedStore) Written(ctx context.Context, name string) (time.Time, error) {
	return Returning(s.hook, "Written "+name, func() (time.Time, error) { return s.inner.Written(ctx, name) })
}

func (s hookedStore) List(ctx context.Context, dir string) ([]string, error) {
	return Returning(s.hook, "List "+dir, func() ([]string, error) { return s.inner.List(ctx, dir) })
}

func (s hookedStore) Remove(ctx context.Context, name string) error {
	return s.hook("Remove "+name, func() error { return s.inner.Remove(ctx, name) })
}

func (s hookedStore) Close() error { return s.inner.Close() }

type hookedLedger struct {
	inner ledger.Ledger
	hook  Hook
}

func (l hookedLedger) Register(ctx context.Context) error {
	return l.hook("Register", func() error { return l.inner.Register(ctx) })
}

func (l hookedLedger) State(ctx context.Context) (*ledger.State, error) {
	return Returning(l.hook, "State", func() (*ledger.State, error) { return l.inner.State(ctx) })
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
	return Returning(l.hook, "NextNumbers", func() (map[string]int64, error) { return l.inner.NextNumbers(ctx, names) })
}

func (l hookedLedger) Commits(ctx context.Context, first, last int64) ([]ledger.Commit, error) {
	return Returning(l.hook, "Commits", func() ([]ledger.Commit, error) { return l.inner.Commits(ctx, first, last) })
}

func (l hookedLedger) View(ctx context.Context, read func(*ledger.Tx) error) error {
	return l.hook("View", func() error { return l.inner.View(ctx, read) })
}

func (l hookedLedger) Update(ctx context.Context, write func(*ledger.Tx) error) error {
	return l.hook("Update", func() error { return l.inner.Update(ctx, write) })
}
