package deep

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/spool"
)

// stray is a file that readers see, and that no commit names.
type stray struct {
	files.Stray
	gone   bool  // since it was listed
	copyOf *file // a live file with the same bytes

	rows, repeats int64 // all that it has, and those that the job's files have too
	originals     []string
	doubled       ledger.Parts
}

// findStrays compares what readers see with the ledger, and reads the files that only they see.
func (a *auditor) findStrays(ctx context.Context) error {
	if a.Contents == nil {
		return nil
	}
	named, originals := map[string]*file{}, map[ledger.Checksum]*file{}
	for _, f := range a.files {
		if named[f.Path] = f; f.Live() && f.HoldsRows() {
			originals[f.Checksum()] = f
		}
	}
	listed, err := a.Contents.Strays(ctx, func(path string) bool {
		if f := named[path]; f != nil {
			f.listed = true
		}
		return named[path] != nil || a.left[path] || a.retired[path] > 0 && !a.Published(a.retired[path])
	})
	if err != nil {
		return err
	}
	// A file is committed before it is published, so this must come after the listing.
	newer, err := a.newerPaths(ctx)
	if err != nil {
		return err
	}
	for _, s := range listed {
		if !newer[s.Path] {
			a.strays = append(a.strays, &stray{Stray: s})
		}
	}
	return a.share(ctx, len(a.strays), func(ctx context.Context, w *worker, i int32) error { return a.readStray(ctx, w, i, originals) })
}

// newerPaths returns the files of the commits that have landed since the audit began.
func (a *auditor) newerPaths(ctx context.Context) (map[string]bool, error) {
	now, err := a.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	commits, err := a.Ledger.Commits(ctx, a.LastCommit+1, now.LastCommit)
	paths := map[string]bool{}
	for _, c := range commits {
		for _, f := range c.Files {
			paths[f.Path] = true
		}
	}
	return paths, err
}

func (a *auditor) readStray(ctx context.Context, w *worker, i int32, originals map[ledger.Checksum]*file) error {
	s, kept := a.strays[i], spool.New(a.SpoolDir)
	defer kept.Close()
	content, sum, err := a.fetch(ctx, ledger.File{Path: s.Path}, kept)
	if s.gone = errors.Is(err, fs.ErrNotExist); s.gone {
		return nil
	}
	if s.copyOf = originals[sum]; err != nil || s.copyOf != nil || !a.comparesRows() || a.mayBeForgotten(s) {
		return err
	}
	// It may be in any format. The rows that come before an error count, as they would for a lenient reader.
	_ = a.Codec(a.Job.Sink.Compression).Hashes(content, func(hash uint64) {
		s.rows++
		w.add(entry{hash, s.rows, i, inStray})
	})
	return nil
}

// mayBeForgotten reports whether the file can be one of the job's own, whose commit has been folded.
func (a *auditor) mayBeForgotten(s *stray) bool {
	return a.Folded > 0 && !s.Written.IsZero() && s.Written.Before(a.forgot)
}

func (a *auditor) judgeStrays() {
	for _, s := range a.strays {
		switch {
		case s.gone:
		case s.copyOf != nil:
			a.problem("%s is foreign, and a copy of %s, which readers now see twice: %s", s.Path, s.copyOf.Path, a.describe(s.copyOf))
		case s.repeats > 0:
			slices.Sort(s.originals)
			doubled := ""
			if len(s.doubled) > 0 {
				doubled = ", from " + a.spell(s.doubled)
			}
			a.problem("%s is foreign, and repeats %s of %s%s%s", s.Path, plural(s.repeats, "row"), strings.Join(s.originals, ", "), doubled, a.retirement(s))
		case a.retired[s.Path] > 0:
			a.problem("%s is foreign%s", s.Path, a.retirement(s))
		case s.Written.IsZero():
			a.pardon(s, "it may be another writer's")
		case a.mayBeForgotten(s):
			a.pardon(s, "it is older than the last weir forget, and may be a forgotten file")
		case s.Written.Before(a.began):
			a.pardon(s, "it was there before the job began")
		default:
			a.problem("%s is foreign: readers see it, and no commit names it", s.Path)
		}
	}
}

func (a *auditor) retirement(s *stray) string {
	if a.retired[s.Path] == 0 {
		return ""
	}
	return fmt.Sprintf(": commit %d retired a file of that name", a.retired[s.Path])
}

func (a *auditor) pardon(s *stray, why string) {
	if d := &a.report.Deep; len(d.Strays) < maxListed {
		d.Strays = append(d.Strays, Stray{s.Path, why})
	} else {
		d.MoreStrays++
	}
}
