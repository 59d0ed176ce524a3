package engine

import (
	"context"
	"maps"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	// joinPatience is how long a lone worker waits for its group before it reads every partition. A group makes a
	// worker that has just been restarted wait out its old self's session, and the ledger needs no such wait.
	joinPatience = time.Second

	mirrorTimeout = 5 * time.Second
)

// Group is a run's membership of a consumer group.
type Group interface {
	source.Group
	Close()
}

// serveGroup makes the run's share follow the group's decisions, and mirrors its offsets there, until reading ends.
func (e *Engine) serveGroup(reading context.Context, group Group) {
	impatience, mirroring := time.After(joinPatience), time.Tick(e.surveyGap())
	if e.Peers { // its commits would spoil their batches
		impatience = nil
	}
	for {
		select {
		case <-reading.Done():
			return
		case <-impatience:
			e.Log.Info("reading every partition until the group has shared them out")
			e.share.change(func() { e.share.owned, e.share.borrowed = nil, true })
		case <-mirroring:
			e.mirror(reading, group, e.share.owns)
		case change := <-group.Changes():
			if change.Kind == source.Gained {
				impatience = nil
			}
			e.obey(reading, group, change)
			change.Done()
		}
	}
}

func (e *Engine) obey(ctx context.Context, group Group, change source.Change) {
	if change.Kind == source.Trouble && halt.Is(change.Err) {
		e.fail(change.Err)
	} else if change.Kind == source.Trouble {
		e.Log.Warn("waiting for the group", "error", change.Err)
	}
	if change.Kind == source.Trouble || change.Kind != source.Gained && (len(change.Partitions) == 0 || e.share.isBorrowed()) {
		return
	}
	named, held := map[record.Partition]bool{}, 0
	version := e.share.change(func() {
		owned := map[record.Partition]bool{}
		maps.Copy(owned, e.share.owned)
		for _, p := range change.Partitions {
			if named[p], owned[p] = true, true; change.Kind != source.Gained {
				delete(owned, p)
			}
		}
		e.share.owned, held = owned, len(owned)
	})
	// The lanes commit what they have read before the group hears that the partitions are free.
	for deadline := time.Now().Add(e.DrainTimeout); !e.share.obeyed(version) && ctx.Err() == nil && time.Now().Before(deadline); {
		time.Sleep(longestPoll / 10)
	}
	if e.share.isBorrowed() {
		e.share.change(func() { e.share.borrowed = false })
	}
	if change.Kind == source.Revoked {
		e.mirror(ctx, group, func(p record.Partition) bool { return named[p] })
	}
	e.Log.Info("the group has shared out the partitions", "held", held)
}

// mirror copies the ledger's offsets to the group, for Kafka's lag tools. They are never read back, so a failure is harmless.
func (e *Engine) mirror(ctx context.Context, group Group, wanted func(record.Partition) bool) {
	ctx, cancel := context.WithTimeout(ctx, mirrorTimeout)
	defer cancel()
	state, err := e.Ledger.State(ctx)
	if err != nil || e.share.isBorrowed() {
		return
	}
	if next := resumptions(state, wanted); len(next) > 0 {
		if err := group.Commit(ctx, next); err != nil {
			e.Log.Debug("cannot mirror the offsets to the group", "error", err)
		}
	}
}

func resumptions(state *ledger.State, wanted func(record.Partition) bool) map[record.Partition]int64 {
	next := map[record.Partition]int64{}
	for p, cursors := range state.ByPartition() {
		if wanted(p) {
			next[p] = plan.Resumes(cursors)
		}
	}
	return next
}
