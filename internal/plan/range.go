package plan

import (
	"slices"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// Range is what a run lands of one partition.
type Range struct {
	Start int64 // where the partition's first cursor goes, if it has none
	From  *Mark // nil to carry on from the cursors there are
	To    int64 // source.Endless for a continuous run

	Planned bool // it is a split's, whose plan has made its cursors: a gap between them was not asked for
}

// Takes reports whether the run works on the cursor.
func (r Range) Takes(c ledger.Cursor) bool {
	switch {
	case c.Retired || c.Unread(r.To).Empty():
		return false
	case c.Open() && r.To == source.Endless:
		return true // wherever a reset has put it
	case r.From != nil:
		// Unread offsets below the oldest are lost, and the run must meet them to say so.
		return r.From.Oldest || c.Next >= r.From.Offset
	default:
		return c.Followed || r.To != source.Endless
	}
}

// Cover returns a partition's cursors, in order, as they must be for every
// offset of the range to be either accounted for or in a cursor that the run takes.
//
// No cursor is split at To: the run just stops there. So runs up to "latest",
// however many, leave one cursor, and one that is killed leaves no hole.
func (r Range) Cover(p record.Partition, identity source.Identity, cursors []ledger.Cursor) []ledger.Cursor {
	fresh := func(first, end int64, followed bool) ledger.Cursor {
		return ledger.Cursor{Partition: p, Identity: identity, First: first, Next: first, End: end, Followed: followed}
	}
	if len(cursors) == 0 {
		cursors = []ledger.Cursor{fresh(r.Start, source.Endless, true)}
	}
	if r.From == nil || r.From.Offset >= r.To {
		return slices.Clone(cursors)
	}
	var covered []ledger.Cursor
	from, reached := r.From.Offset, r.From.Offset
	for _, c := range cursors {
		if gapEnd := min(c.First, r.To); reached < gapEnd && !r.Planned {
			covered = append(covered, fresh(reached, gapEnd, false))
		}
		reached = max(reached, c.End)
		// A split that follows was cut by its plan, and must not cut off what a reset has rewound since.
		if !r.From.Oldest && c.Next < from && from < c.End && (!r.Planned || r.To != source.Endless) {
			rest := fresh(from, c.End, c.Followed)
			c.End = from
			covered = append(covered, c, rest)
		} else {
			covered = append(covered, c)
		}
	}
	return covered
}

// Changed returns those of after that are new, or differ from their selves in before.
func Changed(before, after []ledger.Cursor) []ledger.Cursor {
	unchanged := make(map[ledger.Cursor]bool, len(before))
	for _, c := range before {
		unchanged[c] = true
	}
	return slices.DeleteFunc(slices.Clone(after), func(c ledger.Cursor) bool { return unchanged[c] })
}

// Resumes returns the offset from which a continuous run carries on.
func Resumes(cursors []ledger.Cursor) int64 {
	i := slices.IndexFunc(cursors, Range{To: source.Endless}.Takes)
	return cursors[i].Next // the open cursor is always taken
}

// CutAt splits a partition's cursors at those of the offsets that they have yet to reach. Both lists are in order.
func CutAt(cursors []ledger.Cursor, offsets []int64) (pieces []ledger.Cursor) {
	for _, c := range cursors {
		for ; len(offsets) > 0 && offsets[0] < c.End; offsets = offsets[1:] {
			if at := offsets[0]; c.Next < at {
				rest := ledger.Cursor{Partition: c.Partition, Identity: c.Identity, First: at, Next: at, End: c.End, Followed: c.Followed}
				c.End = at
				pieces, c = append(pieces, c), rest
			}
		}
		pieces = append(pieces, c)
	}
	return pieces
}
