package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/ledger"
)

// probeLifetime is far longer than a live worker keeps a probe.
const probeLifetime = time.Hour

// Probe implements sink.Sink.
func (s *Sink) Probe(ctx context.Context) error {
	if err := s.checkCommand(); err != nil {
		return err
	}
	own := ledger.NewID()
	if err := s.Store.Create(ctx, probesDir+"/"+own+".new", strings.NewReader("Weir can write here.\n")); err != nil {
		return err
	}
	// On S3 a move takes permissions of its own, whose lack must show before a commit.
	if err := s.Store.Move(ctx, probesDir+"/"+own+".new", probesDir+"/"+own); err != nil {
		return err
	}
	names, err := s.Store.List(ctx, probesDir)
	if err != nil {
		return err
	}
	// Those that killed workers left go too. An id starts with the time that it was made.
	expired := fmt.Sprintf("%012x", time.Now().Add(-probeLifetime).UnixMilli())
	names = slices.DeleteFunc(names, func(name string) bool { return name != own && name > expired })
	return s.InParallel(ctx, len(names), func(i int) error { return s.Store.Remove(ctx, probesDir+"/"+names[i]) })
}

// Inspect implements sink.Sink.
func (s *Sink) Inspect(ctx context.Context, files []ledger.File) ([]string, error) {
	faults := make([]string, len(files))
	err := s.InParallel(ctx, len(files), func(i int) error {
		f := files[i]
		size, err := s.committedSize(ctx, f)
		if errors.Is(err, fs.ErrNotExist) {
			faults[i] = "is missing"
			return nil
		}
		if size != f.Size {
			faults[i] = fmt.Sprintf("has %d bytes, and was committed with %d", size, f.Size)
		}
		return err
	})
	return faults, err
}

// committedSize looks in staging first: the other order can miss a file that is published in between.
func (s *Sink) committedSize(ctx context.Context, f ledger.File) (int64, error) {
	if f.Staged != "" {
		if size, err := s.Store.Size(ctx, f.Staged); !errors.Is(err, fs.ErrNotExist) {
			return size, err
		}
	}
	return s.Store.Size(ctx, f.Path)
}
