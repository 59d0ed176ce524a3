package aggregate

import (
	"context"
	"errors"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
	"github.com/weir/weir/internal/state"
)

const groupsPerPage = 1000

// writeClosed turns the groups below a stream's floor into files. No commit can change them any
// more, and the one that lands the files deletes them. Of workers that try at once, one succeeds.
func (s *Sink) writeClosed(ctx context.Context, stream string, land sink.Lander) error {
	b := s.Sink.NewBuilder(s.Memory)
	defer b.Drop()
	for {
		c := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Close}
		scope, last, err := s.gather(ctx, b, stream, c)
		if err != nil || last == "" {
			return err
		}
		out, err := b.Finish()
		if err != nil {
			return err
		}
		if err := land(ctx, c, closing{results{out}, scope, last}); err != nil && !errors.Is(err, ledger.ErrConflict) {
			return err
		}
	}
}

// gather fills b with closed groups from one snapshot, whose revision it gives c. It returns the last one's key.
func (s *Sink) gather(ctx context.Context, b sink.Builder, stream string, c *ledger.Commit) (scope state.Scope, last string, err error) {
	err = s.Ledger.View(ctx, func(tx *ledger.Tx) (err error) {
		b.Drop()
		c.Revision, last = tx.Job.Revision, ""
		if scope, err = state.Find(tx, state.Groups, stream); err != nil {
			return err
		}
		held, err := operandsIn(scope)
		if err != nil || !s.knows(held) {
			return err
		}
		sh := s.newShape(stream, held)
		for more := true; more && !b.Full(s.Job.Commit.Bytes); {
			page, err := scope.Scan(tx, max(last, "\x00"), string(record.AppendIntKey(nil, scope.Floor)), groupsPerPage)
			groups := make([]*group, len(page))
			for i := 0; i < len(page) && err == nil; i++ {
				last = page[i].Key
				groups[i], err = sh.mustRestore(page[i])
			}
			if more = len(page) == groupsPerPage; err == nil && len(page) > 0 {
				p, rows := record.Partition{Topic: stream}, sh.results(groups)
				if err = b.Screen(ctx, p, rows); err == nil {
					err = b.Append(p, rows)
				}
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return scope, last, err
}

// closing is the files of the groups up to last.
type closing struct {
	sink.Output
	scope state.Scope
	last  string
}

func (o closing) Stage(ctx context.Context, c *ledger.Commit) error {
	c.Effects = append(c.Effects, func(tx *ledger.Tx) error { return o.scope.DeleteThrough(tx, o.last) })
	return o.Output.Stage(ctx, c)
}
