package engine

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/ledger"
)

// control is what people have asked of a run.
type control struct {
	suspension atomic.Pointer[ledger.Suspension] // as of the last survey
	flushes    atomic.Int64                      // counts the calls of CommitNow
}

// CommitNow makes each lane end its batch, as if its time were up.
func (e *Engine) CommitNow() { e.control.flushes.Add(1) }

// Resurvey makes the run look at the ledger at once, and try its stopped topics again.
func (e *Engine) Resurvey() {
	e.share.change(func() {
		for _, t := range e.share.topics {
			t.retryAt = time.Time{}
		}
	})
}

func (e *Engine) suspended() bool { return e.control.suspension.Load() != nil }

// Stopped returns the halts of the topics that are stopped.
func (e *Engine) Stopped() map[string]error { return e.share.haltsByTopic() }

func (e *Engine) noteSuspension(state *ledger.State) {
	now := state.Suspension()
	if before := e.control.suspension.Swap(now); now != nil && before == nil {
		e.Log.Info("the job is suspended, until weir resume", "since", now.Since, "note", now.Note)
	} else if now == nil && before != nil {
		e.Log.Info("the job is resumed")
	}
}

// heed brings the batch's deadline forward if a commit has been asked for.
func (l *lane) heed() {
	if asked := l.control.flushes.Load(); asked != l.flushes {
		l.flushes, l.deadline = asked, time.Now()
	}
}

// pause commits what the lane has read, and then waits a moment. Its records have waited too, so the next batch is early.
func (l *lane) pause(reading, working context.Context) error {
	err := l.drain(working)
	l.early, l.hastened = l.To == nil, 0
	select {
	case <-reading.Done():
	case <-time.After(longestPoll):
	}
	return err
}
