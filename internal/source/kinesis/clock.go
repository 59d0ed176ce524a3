package kinesis

import (
	"sync"
	"time"
)

const (
	// settling is how long after its arrival a record is taken to be readable.
	settling = 5 * time.Minute

	// markStep is how often an idle shard's end moves, and so how often its cursor is committed.
	markStep = time.Hour
)

// clock tells the server's time, by which records arrive and expire. It never runs ahead of it.
type clock struct {
	mu         sync.Mutex
	date, seen time.Time
}

func (c *clock) set(date time.Time) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !date.Before(c.date) {
		c.date, c.seen = date, time.Now()
	}
}

// now is the zero time until a reply has had a date.
func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.date.IsZero() {
		return c.date
	}
	return c.date.Add(time.Since(c.seen))
}

// markAt returns an offset below which no record can arrive any more.
func markAt(now time.Time) int64 { return now.Add(-settling).Truncate(markStep).UnixMicro() }
