package ledger_test

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/weir/weir/internal/ledger"
)

func testRacingFirstRuns(t *testing.T, d database) {
	// All send one commit, as when a try that timed out is still on its way.
	id := ledger.NewID()
	must(t, errors.Join(d.race(t, "job", func(_ int, l ledger.Ledger) error {
		return l.Commit(t.Context(), &ledger.Commit{ID: id, Kind: ledger.Plan, Cursors: []ledger.Cursor{openCursor("orders", 0)}})
	})...))
	got := state(t, d.worker(t, "job"))
	if !got.Started || got.LastCommit != 1 || len(got.Cursors) != 1 {
		t.Errorf("got %+v, want one commit that made one cursor", got)
	}
}

// Jobs share tables, so they can deadlock in their indexes.
func testRacingJobs(t *testing.T, d database) {
	errs := make([]error, racers)
	var group sync.WaitGroup
	for i := range errs {
		l := ledger.New(d.connect(t), fmt.Sprint("job", i), settings)
		group.Go(func() {
			errs[i] = l.Register(t.Context())
			for n := range int64(10) {
				errs[i] = errors.Join(errs[i], l.Commit(t.Context(), batch(nil, fixed("part", n))), l.MarkPublished(t.Context(), n+1))
			}
		})
	}
	group.Wait()
	must(t, errors.Join(errs...))
	equal(t, "one job's files", state(t, d.worker(t, "job0")).Files, 10)
}

func testRacingForACursor(t *testing.T, d database) {
	l := d.worker(t, "job")
	cursors := begin(t, l, 2)
	for lost, commit := range map[error]func() *ledger.Commit{
		ledger.ErrConflict:  func() *ledger.Commit { return batch(cursors) },
		ledger.ErrNameTaken: func() *ledger.Commit { return batch(nil, fixed("part", 0)) },
	} {
		errs := d.race(t, "job", func(_ int, l ledger.Ledger) error { return l.Commit(t.Context(), commit()) })
		equal(t, "the results that are not "+lost.Error(), slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, lost) }), []error{nil})
	}
	equal(t, "the records landed", state(t, l).Totals.Landed, 20)
}

func testRacingToCreateCursors(t *testing.T, d database) {
	l := d.worker(t, "job")
	must(t, errors.Join(d.race(t, "job", func(_ int, l ledger.Ledger) error {
		c := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Plan, Cursors: []ledger.Cursor{openCursor("orders", 0)}}
		return l.Amend(t.Context(), c, func(s *ledger.State) (bool, error) {
			time.Sleep(20 * time.Millisecond) // lets the others see no cursor too, if nothing keeps them out
			return len(s.Cursors) == 0, nil
		})
	})...))
	equal(t, "the cursors", len(state(t, l).Cursors), 1)
}

// Whoever sees a commit's number must see all before it, and a state that is of one moment.
func testCommitOrder(t *testing.T, d database) {
	const each = 15
	l := d.worker(t, "job")
	begin(t, l, racers)
	must(t, errors.Join(d.race(t, "job", func(i int, l ledger.Ledger) error {
		for range each {
			s, err := l.State(t.Context())
			if err != nil {
				return err
			}
			var moved int64
			for _, c := range s.Cursors {
				moved += c.Next
			}
			if moved != s.Totals.Landed || moved != 10*(s.LastCommit-1) {
				return fmt.Errorf("a torn state: %+v", s)
			}
			c := batch(s.Cursors[i : i+1])
			if err := l.Commit(t.Context(), c); err != nil {
				return err
			}
			var seen []*ledger.Commit
			err = ledger.EachCommit(t.Context(), l, c.Number, func(c *ledger.Commit) { seen = append(seen, c) })
			if err != nil || int64(len(seen)) != c.Number || seen[c.Number-1].ID != c.ID {
				return fmt.Errorf("commit %d is not the last of the %d up to it: %w", c.Number, len(seen), err)
			}
		}
		return nil
	})...))
	equal(t, "the last commit", state(t, l).LastCommit, 1+racers*each)
}
