package app

import (
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// Standing is what has become of some offsets.
type Standing string

// The standings.
const (
	Landed  Standing = "landed"  // accounted for, whatever each record's outcome
	Pending Standing = "pending" // a cursor has yet to land them
	Skipped Standing = "skipped" // by a reset
	Unread  Standing = "unread"  // no run has asked for them
)

// StandingSpan is a stretch of a partition that has one standing.
type StandingSpan struct {
	Kind Standing `json:"kind"`
	record.Span
}

// standings covers all that a log holds, from the cursors alone. Only a reset leaves a gap
// above a followed cursor, and offsets that were lost lie below what the log holds.
func standings(log source.Bounds, cursors []ledger.Cursor) []StandingSpan {
	spans, reached := []StandingSpan{}, log.Earliest
	extend := func(kind Standing, next int64) {
		if next = min(next, log.Latest); next <= reached {
			return
		}
		if n := len(spans); n == 0 || spans[n-1].Kind != kind {
			spans = append(spans, StandingSpan{kind, record.Span{First: reached}})
		}
		spans[len(spans)-1].Next, reached = next, next
	}
	gap := Unread
	for _, c := range cursors {
		extend(gap, c.First)
		extend(Landed, c.Next)
		extend(Pending, c.End)
		if c.Followed {
			gap = Skipped
		}
	}
	return spans
}
