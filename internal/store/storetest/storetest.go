// Package storetest holds every store to the promises of store.Store.
package storetest

import (
	"bytes"
	"errors"
	"io/fs"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/store"
)

// NewRoot chooses a root that does not exist yet. Each call of the function
// that it returns opens that root afresh, as another process would.
type NewRoot func(t *testing.T) (open func() store.Store)

// Run runs the suite.
func Run(t *testing.T, newRoot NewRoot) {
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			open := newRoot(t)
			c.run(t, func() subject {
				s := open()
				t.Cleanup(func() { want(t, "closing", s.Close(), nil) })
				return subject{s, t}
			})
		})
	}
}

// Probe makes every call but Create on an empty store, and checks that each finds nothing.
func Probe(t *testing.T, s store.Store) {
	t.Helper()
	_, err := s.Read(t.Context(), "a/b")
	want(t, "Read", err, fs.ErrNotExist)
	_, err = s.Size(t.Context(), "a/b")
	want(t, "Size", err, fs.ErrNotExist)
	want(t, "Move", s.Move(t.Context(), "a/b", "c/d"), fs.ErrNotExist)
	want(t, "Replace", s.Replace(t.Context(), "a/b", "c/d"), fs.ErrNotExist)
	_, err = s.Open(t.Context(), "a/b", 0)
	want(t, "Open", err, fs.ErrNotExist)
	want(t, "Remove", s.Remove(t.Context(), "a/b"), nil)
	subject{s, t}.lists("a")
	subject{s, t}.lists("")
}

// Noise returns n bytes, the same each time, in which a misplaced piece shows.
func Noise(n int) []byte {
	noise := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise) // never fails
	return noise
}

// subject is a store under test, with steps that must succeed.
type subject struct {
	store.Store
	t *testing.T
}

func (s subject) put(name, content string) {
	s.t.Helper()
	want(s.t, "creating "+name, s.Create(s.t.Context(), name, bytes.NewBufferString(content)), nil)
}

func (s subject) holds(name, content string) {
	s.t.Helper()
	got, err := s.Read(s.t.Context(), name)
	if err != nil || string(got) != content {
		s.t.Fatalf("reading %s: got %.40q (%d bytes), %v; want %.40q (%d bytes)", name, got, len(got), err, content, len(content))
	}
	if size, err := s.Size(s.t.Context(), name); err != nil || size != int64(len(content)) {
		s.t.Fatalf("the size of %s is %d, %v; want %d", name, size, err, len(content))
	}
}

func (s subject) lists(dir string, names ...string) {
	s.t.Helper()
	if got, err := s.List(s.t.Context(), dir); err != nil || !slices.Equal(got, names) {
		s.t.Fatalf("listing %q: got %q, %v; want %q", dir, got, err, names)
	}
}

func want(t *testing.T, doing string, got, expected error) {
	t.Helper()
	if !errors.Is(got, expected) {
		t.Fatalf("%s: got %v, want %v", doing, got, expected)
	}
}
