package engine

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/retry"
)

// Totals is what a run has committed.
type Totals struct {
	record.Counts
	Lost    int64 `json:"lost_offsets"` // skipped under on_data_loss: skip
	Files   int64 `json:"files"`
	Bytes   int64 `json:"bytes"`
	Commits int64 `json:"commits"`
	Seals   int64 `json:"seals"`
	Late    int64 `json:"late"` // rows that revised a seal

	Conflicts   int64     `json:"-"` // commits that lost to another
	CommitTimes Histogram `json:"-"`
}

// Progress is how far a run has got.
type Progress struct {
	Totals
	Done, Total int64 // offsets of a bounded run that are read, and in all
	Finished    bool  // a bounded run has committed all of its range
	Begun       bool  // it has its cursors, and reads
	Waits       []retry.Wait
}

type progress struct {
	planned     atomic.Bool
	done, total atomic.Int64
	busyLanes   atomic.Int64
	waits       retry.Waits

	mutex  sync.Mutex
	totals Totals
}

func (p *progress) count(c *ledger.Commit) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.totals.Add(c.Counts())
	p.totals.Commits++
	p.totals.Late += c.Late
	for _, span := range c.Spans {
		if span.Kind == ledger.Lost {
			p.totals.Lost += span.Len()
		}
	}
	for _, f := range c.Files {
		if f.Kind == ledger.Seal {
			p.totals.Seals++
		} else if f.Staged != "" && !f.Hidden {
			p.totals.Files++
			p.totals.Bytes += f.Size
		}
	}
}

// timeCommit notes how long a commit took to stage, record and publish.
func (p *progress) timeCommit(took time.Duration) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.totals.CommitTimes.Observe(took)
}

func (p *progress) countConflict() {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.totals.Conflicts++
}

// Progress may be called at any time, from any goroutine.
func (e *Engine) Progress() Progress {
	p := &e.progress
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return Progress{
		Totals: p.totals, Done: p.done.Load(), Total: p.total.Load(), Begun: p.planned.Load(), Waits: p.waits.List(),
		Finished: e.To != nil && p.planned.Load() && p.busyLanes.Load() == 0,
	}
}

// Include adds another run's totals.
func (t *Totals) Include(other Totals) {
	t.Add(other.Counts)
	t.Lost, t.Files, t.Bytes, t.Commits = t.Lost+other.Lost, t.Files+other.Files, t.Bytes+other.Bytes, t.Commits+other.Commits
	t.Seals, t.Late, t.Conflicts = t.Seals+other.Seals, t.Late+other.Late, t.Conflicts+other.Conflicts
	t.CommitTimes.include(other.CommitTimes)
}
