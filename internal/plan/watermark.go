package plan

import (
	"math"
	"slices"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// AllTopics is the name under which Watermarks has that of the whole job. No topic has it.
const AllTopics = ""

// Watermark is how far event time has got in some partitions, in UTC microseconds. It is 0 until that is known.
type Watermark struct {
	// Events is the newest event time that has been committed, held back to that of any partition with records still to land.
	Events int64

	// Complete is the clock once every partition is idle, and until then Events.
	Complete int64

	// Gaps are the times of the records above a backfill that are in the log, and in no cursor.
	Gaps []Interval

	// Final says that a bounded run is ending. Reached is then the newest event time that its range can hold.
	Final   bool
	Reached int64
}

// Interval is the times from From to To, in UTC microseconds.
type Interval struct{ From, To int64 }

// Passed reports whether no record that is on time can still be unread for the times from start up to end.
func (w Watermark) Passed(start, end int64, lateness time.Duration) bool {
	slack := lateness.Microseconds()
	return w.Complete-slack >= end && !slices.ContainsFunc(w.Gaps, func(gap Interval) bool { return start-slack <= gap.To && gap.From < end+slack })
}

// Watermarks holds each topic's.
type Watermarks map[string]Watermark

// FindWatermarks compares a state with logs that were listed after it, and after now, so that no record
// that waits in a log is passed over. Quiet says whether a topic with nothing to land has been so for long enough.
func FindWatermarks(state *ledger.State, logs Logs, now time.Time, quiet func(topic string) bool) Watermarks {
	type tally struct {
		newest, held int64
		gaps         []Interval
	}
	tallies, groups := map[string]tally{}, state.ByPartition()
	for p, log := range logs {
		newest, held := progress(groups[p], log.Written)
		for _, topic := range []string{p.Topic, AllTopics} {
			t, begun := tallies[topic]
			if !begun {
				t.held = unheld
			}
			tallies[topic] = tally{max(t.newest, newest), min(t.held, held), append(t.gaps, gaps(groups[p], log.Earliest)...)}
		}
	}
	marks := Watermarks{}
	for topic, t := range tallies {
		events := min(t.newest, t.held, now.UnixMicro()) // one record from tomorrow must not end today
		mark := Watermark{Events: events, Complete: events, Gaps: t.gaps}
		if t.held == unheld && quiet(topic) {
			mark.Complete = now.UnixMicro()
		}
		marks[topic] = mark
	}
	return marks
}

// End marks the watermarks as a bounded run's last. A cursor that has gone past the range is another run's to finish.
func (marks Watermarks) End(state *ledger.State, ranges map[record.Partition]Range) {
	reach := func(topic string, newest int64) {
		mark := marks[topic]
		mark.Final, mark.Reached = true, max(mark.Reached, newest)
		marks[topic] = mark
	}
	reach(AllTopics, 0)
	for _, c := range state.Cursors {
		r, read := ranges[c.Partition]
		if !read {
			continue
		}
		newest := c.Newest
		if c.Next > r.To || c.First >= r.To {
			newest = 0
		} else if c.Followed { // it may hold times that are ahead of the clock
			newest = math.MaxInt64
		}
		reach(c.Topic, newest)
		reach(AllTopics, newest)
	}
}

// gaps leaves out those above followed cursors, which a person has chosen to skip.
func gaps(cursors []ledger.Cursor, earliest int64) (times []Interval) {
	for i := 1; i < len(cursors); i++ {
		if c := cursors[i-1]; !c.Followed && max(c.End, earliest) < cursors[i].First {
			times = append(times, Interval{c.Newest, max(c.Newest, cursors[i].Opening)})
		}
	}
	return times
}

const unheld = math.MaxInt64

// progress returns a partition's newest event time, and that of its lowest cursor with something to land.
func progress(cursors []ledger.Cursor, end int64) (newest, held int64) {
	if len(cursors) == 0 {
		return 0, 0
	}
	held = unheld
	for _, c := range slices.Backward(cursors) {
		if newest = max(newest, c.Newest); !c.Unread(end).Empty() {
			held = c.Newest
		}
	}
	return newest, held
}

// Stillness notices how long each topic's cursors have stood still. The zero value has seen none.
type Stillness map[string]stand

type stand struct {
	versions int64
	since    time.Time
}

// See returns the stillness as of a later state.
func (s Stillness) See(state *ledger.State, now time.Time) Stillness {
	sums := map[string]int64{}
	for _, c := range state.Cursors {
		sums[c.Topic] += c.Version
		sums[AllTopics] += c.Version
	}
	next := Stillness{}
	for topic, sum := range sums {
		if next[topic] = s[topic]; s[topic].versions != sum {
			next[topic] = stand{sum, now}
		}
	}
	return next
}

// Since returns when the topic's cursors were first seen where they are.
func (s Stillness) Since(topic string) time.Time { return s[topic].since }
