package files

import (
	"context"
	"errors"
	"io/fs"
	"time"

	"github.com/weir/weir/internal/ledger"
)

// Collect implements sink.Sink. It is the only thing that deletes a staged file.
func (s *Sink) Collect(ctx context.Context) error {
	names, err := s.Store.List(ctx, s.stagingDir())
	if err != nil {
		return err
	}
	// Versions and commits come from one snapshot. Were the commits older than the
	// versions, this could delete a file whose commit landed in between. The guard
	// keeps a wrong ledger from judging another's files.
	listed, state, err := s.guardedState(ctx)
	if err != nil {
		return err
	}
	garbage := garbageIn(s.stagingDir(), names, state)
	if len(garbage) > 0 {
		s.Log.Info("removing staged files that no commit names", "files", len(garbage))
	}
	if err := s.InParallel(ctx, len(garbage), func(i int) error { return s.Store.Remove(ctx, garbage[i]) }); err != nil {
		return err
	}
	if err := s.resweep(ctx, state); err != nil {
		return err
	}
	return s.tidyHistory(ctx, listed, state)
}

// A redo's old files are looked for again so often, and for so long.
const (
	resweepGap    = 10 * time.Minute
	resweepPeriod = 24 * time.Hour
)

// resweep deletes again what recent redos retired: where a move is a copy, a paused worker's can bring a file back.
func (s *Sink) resweep(ctx context.Context, state *ledger.State) error {
	now := time.Now()
	if state.Redone == 0 || now.Sub(time.Unix(s.reswept.Load(), 0)) < resweepGap {
		return nil
	}
	for number := state.Redone; number > state.SinkCommit; {
		commits, err := s.Ledger.Commits(ctx, number, number)
		if err != nil {
			return err
		}
		if len(commits) == 0 || commits[0].Kind != ledger.Redo || now.Sub(commits[0].At) > resweepPeriod {
			break
		}
		if retired := commits[0].Retires; state.Published(number) {
			if err := s.InParallel(ctx, len(retired), func(i int) error { return s.removeIfBack(ctx, retired[i]) }); err != nil {
				return err
			}
		}
		number = commits[0].Revision
	}
	s.reswept.Store(now.Unix())
	return nil
}

// removeIfBack leaves alone a file of another size, which someone else has put there.
func (s *Sink) removeIfBack(ctx context.Context, f ledger.File) error {
	size, err := s.Store.Size(ctx, f.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && size != f.Size {
		return nil
	} else if err != nil {
		return err
	}
	s.Log.Warn("deleting a file that a redo retired, and that has come back", "file", f.Path)
	return s.Store.Remove(ctx, f.Path)
}

// garbageIn returns the staged files whose cursor has moved on, and which no commit is waiting to publish.
func garbageIn(dir string, names []string, state *ledger.State) []string {
	versions := state.Versions()
	committed := map[string]bool{}
	for _, commit := range state.Unpublished {
		for _, f := range commit.Files {
			committed[f.Staged] = true
		}
	}
	var garbage []string
	for _, name := range names {
		claim, ours := parseClaim(name)
		if path := dir + "/" + name; ours && versions[claim.Cursor] > claim.Version && !committed[path] {
			garbage = append(garbage, path)
		}
	}
	return garbage
}
