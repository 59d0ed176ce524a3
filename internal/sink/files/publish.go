package files

import (
	"context"
	"errors"
	"io/fs"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
)

// Publish implements sink.Sink.
func (s *Sink) Publish(ctx context.Context) error {
	if err := s.publishing.Acquire(ctx, 1); err != nil {
		return err
	}
	defer s.publishing.Release(1)
	listed, state, err := s.guardedState(ctx)
	if err != nil {
		return err
	}
	// Once there is a marker, it follows commits without files too, so that a rebuild knows of resets.
	if newest, marked := newestWhole(listed.markers); len(state.Unpublished) == 0 && (!marked || newest.commit == state.LastCommit) {
		return nil
	}
	if err := s.claim(ctx, listed, state); err != nil {
		return s.unlessPublished(ctx, state, err)
	}
	for _, commit := range state.Unpublished {
		if err := s.publish(ctx, commit); err != nil {
			return s.unlessOvertaken(ctx, state, commit.Number, err)
		}
	}
	if len(state.Unpublished) > 0 {
		if s.Enlist != nil {
			if err := s.Enlist(ctx, state); err != nil {
				return err
			}
		}
		if err := s.Ledger.MarkPublished(ctx, state.LastCommit); err != nil {
			return err
		}
	}
	return s.prune(ctx, listed.markers, state.LastCommit)
}

// unlessPublished drops a failure to mark if another worker has published the commits
// meanwhile. That one prunes older markers, even a half-written one, which is no outage.
func (s *Sink) unlessPublished(ctx context.Context, seen *ledger.State, cause error) error {
	if halt.Is(cause) || len(seen.Unpublished) == 0 {
		return cause
	}
	state, err := s.Ledger.State(ctx)
	if err != nil || !state.Published(seen.Unpublished[len(seen.Unpublished)-1].Number) {
		return cause
	}
	return nil
}

// publish deletes before it reveals, so that no reader sees a row twice, and seals last.
func (s *Sink) publish(ctx context.Context, c ledger.Commit) error {
	err := s.InParallel(ctx, len(c.Retires), func(i int) error {
		if f := c.Retires[i]; f.Kind != ledger.Seal && (s.Enlist == nil || !f.HoldsRows()) {
			return s.Store.Remove(ctx, f.Path)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if err := s.InParallel(ctx, len(c.Files), func(i int) error { return s.reveal(ctx, c.Files[i]) }); err != nil {
		return err
	}
	return s.InParallel(ctx, len(c.Files), func(i int) error { return s.revealSeal(ctx, c.Files[i]) })
}

// revealSeal puts a seal in the place of its last revision. A slow worker cannot
// put an older one back, since each leaves staging before the next is moved.
func (s *Sink) revealSeal(ctx context.Context, f ledger.File) error {
	if f.Kind != ledger.Seal {
		return nil
	}
	if err := s.Store.Replace(ctx, f.Staged, f.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// reveal moves a staged file to its name, unless an earlier try or another worker has.
func (s *Sink) reveal(ctx context.Context, f ledger.File) error {
	if f.Staged == "" || f.Kind == ledger.Seal { // the first only counts an aggregate's records
		return nil
	}
	err := s.Store.Move(ctx, f.Staged, f.Path)
	if errors.Is(err, fs.ErrExist) {
		return halt.Errorf(halt.Failed, "%s/%s appeared after a commit took that name, and Weir overwrites nothing", s.Root, f.Path).
			Try("move that file away, and start the job again")
	}
	if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if !f.Live() { // it may be gone from its name too
		return nil
	}
	size, err := s.Store.Size(ctx, f.Path)
	if errors.Is(err, fs.ErrNotExist) || err == nil && size != f.Size {
		return halt.Errorf(halt.Mismatch, "a committed file of %d bytes is neither at %s/%s nor, whole, at %s", f.Size, s.Root, f.Staged, f.Path).
			Try("put the file back at either path; or give up its records, which weir audit JOB names: weir forget JOB --file PATH")
	}
	return err
}

// unlessOvertaken keeps a halt only if the ledger has stood still. Otherwise this worker was
// slow, and a merge, a redo or the files' owner may have done with them as they liked.
func (s *Sink) unlessOvertaken(ctx context.Context, seen *ledger.State, number int64, cause error) error {
	if !halt.Is(cause) {
		return cause
	}
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return err
	}
	if !state.Published(number) && state.Revision == seen.Revision {
		return cause
	}
	return errOvertaken
}

var errOvertaken = errors.New("another worker published the commit first")
