package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/weir/weir/internal/ledger"
)

// Contents is what a deep audit reads of a sink that lands files. It is safe for concurrent use.
type Contents interface {
	// Open streams a file, or returns fs.ErrNotExist. The file may be waiting to be published
	// only if it has a Staged path. Of a Stray, it is given the Path alone.
	Open(ctx context.Context, f ledger.File) (io.ReadCloser, error)

	// Strays offers claim each data file that a reader would see now, spelled as a ledger.File's
	// Path. It returns those that claim declines, but for any that it knows another job landed.
	Strays(ctx context.Context, claim func(path string) bool) ([]Stray, error)
}

// Stray is a file that readers see, and that the job does not claim.
type Stray struct {
	Path    string
	Written time.Time // zero where others are welcome to write, as in a table
}

// Unseen reports whether Hadoop's readers pass over a path. Spark does read a folder such as _partition=0.
func Unseen(name string) bool {
	return slices.ContainsFunc(strings.Split(name, "/"), func(level string) bool {
		return strings.HasPrefix(level, ".") || strings.HasPrefix(level, "_") && !strings.Contains(level, "=")
	})
}

// Open implements Contents. It looks in staging first: the other order can miss a file that is published in between.
func (s *Sink) Open(ctx context.Context, f ledger.File) (io.ReadCloser, error) {
	if f.Staged != "" {
		if content, err := s.Store.Open(ctx, f.Staged, 0); !errors.Is(err, fs.ErrNotExist) {
			return content, err
		}
	}
	return s.Store.Open(ctx, f.Path, 0)
}

// Strays implements Contents.
func (s *Sink) Strays(ctx context.Context, claim func(path string) bool) ([]Stray, error) {
	var strays []Stray
	for level := []string{""}; len(level) > 0; {
		listings, isFile := make([][]string, len(level)), make([]bool, len(level))
		err := s.inParallel(ctx, len(level), func(i int) (err error) {
			listings[i], err = s.Store.List(ctx, level[i])
			if isFile[i] = errors.Is(err, syscall.ENOTDIR); isFile[i] {
				return nil
			}
			return err
		})
		if err != nil {
			return nil, err
		}
		var below []string
		for i, parent := range level {
			if isFile[i] {
				strays = append(strays, Stray{Path: parent})
			}
			for _, name := range listings[i] {
				if name := path.Join(parent, name); !Unseen(name) && !claim(name) {
					below = append(below, name)
				}
			}
		}
		level = below
	}
	return strays, nil
}
