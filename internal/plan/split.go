package plan

import (
	"cmp"
	"slices"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// Split is a part of a range that another process can land.
type Split struct {
	Job    string  `json:"job"`
	Ledger string  `json:"ledger"` // the id of the one that has its cursors
	Number int     `json:"split"`  // from 0
	Pieces []Piece `json:"spans"`
}

// Piece is a split's span of one partition.
type Piece struct {
	record.Partition
	First int64  `json:"first"`
	Next  *int64 `json:"next"` // nil to follow the partition until stopped
}

func pieceOf(p record.Partition, span record.Span) Piece {
	if span.Next == source.Endless {
		return Piece{p, span.First, nil}
	}
	return Piece{p, span.First, &span.Next}
}

func (p Piece) span() record.Span {
	if p.Next == nil {
		return record.Span{First: p.First, Next: source.Endless}
	}
	return record.Span{First: p.First, Next: *p.Next}
}

// Unread returns the spans that the range has still to land, given cursors that cover it.
func (r Range) Unread(cursors []ledger.Cursor) (spans []record.Span) {
	for _, c := range cursors {
		if r.Takes(c) {
			spans = append(spans, c.Unread(r.To))
		}
	}
	if len(spans) == 0 {
		return []record.Span{{First: r.To, Next: r.To}}
	}
	return spans
}

// Cut makes a split of each partition's spans, or if n is not 0 at most n splits of as many offsets each.
// Partitions that never end cannot be divided, so those are dealt out whole.
func Cut(unread map[record.Partition][]record.Span, n int) []Split {
	partitions := Sorted(unread)
	var splits []Split
	add := func(i int, p record.Partition, span record.Span) {
		if i == len(splits) {
			splits = append(splits, Split{Number: i})
		}
		pieces := splits[i].Pieces
		if last := len(pieces) - 1; last >= 0 && pieces[last].Partition == p { // what lies between is in no cursor that it takes
			span.First, splits[i].Pieces = pieces[last].First, pieces[:last]
		}
		splits[i].Pieces = append(splits[i].Pieces, pieceOf(p, span))
	}
	var total int64
	for i, p := range partitions {
		whole := n == 0 || unread[p][len(unread[p])-1].Next == source.Endless
		for _, span := range unread[p] {
			if whole {
				add(i%cmp.Or(n, len(partitions)), p, span)
			} else {
				total += span.Len()
			}
		}
	}
	count := min(int64(n), total)
	var i, filled int64
	for _, p := range partitions {
		for _, rest := range unread[p] {
			for total > 0 && !rest.Empty() {
				size := (total + count - 1 - i) / count
				taken := min(rest.Len(), size-filled)
				add(int(i), p, record.Span{First: rest.First, Next: rest.First + taken})
				if rest.First, filled = rest.First+taken, filled+taken; filled == size {
					i, filled = i+1, 0
				}
			}
		}
	}
	return splits
}

// Rounds joins splits into the fewest runs that land them, since a run has one span of each partition.
func Rounds(splits []Split) (rounds []map[record.Partition]record.Span) {
	var pieces []Piece
	for _, s := range splits {
		pieces = append(pieces, s.Pieces...)
	}
	slices.SortFunc(pieces, func(p, q Piece) int { return cmp.Compare(p.First, q.First) })
	latest := map[record.Partition]int{}
	for _, piece := range pieces {
		p, span := piece.Partition, piece.span()
		i, seen := latest[p]
		if seen && span.First <= rounds[i][p].Next {
			span = record.Span{First: rounds[i][p].First, Next: max(span.Next, rounds[i][p].Next)}
		} else if seen {
			i++
		}
		if latest[p] = i; i == len(rounds) {
			rounds = append(rounds, map[record.Partition]record.Span{})
		}
		rounds[i][p] = span
	}
	return rounds
}

// RangesOf returns what a run lands of a split's spans.
func RangesOf(spans map[record.Partition]record.Span) map[record.Partition]Range {
	ranges := make(map[record.Partition]Range, len(spans))
	for p, span := range spans {
		ranges[p] = Range{Start: span.First, From: &Mark{Offset: span.First}, To: span.Next, Planned: true}
	}
	return ranges
}

// LogsOf returns the logs of a split's spans, and halts unless they are there and long enough.
func LogsOf(spans map[record.Partition]record.Span, logs Logs) (Logs, error) {
	if unknown := absent(spans, logs); unknown != "" {
		return nil, halt.Errorf(halt.Usage, "the splits name %s, which the job does not read", unknown).Try("make them again with weir plan JOB")
	}
	theirs := Logs{}
	for _, p := range Sorted(spans) {
		theirs[p] = logs[p]
		end := spans[p].Next
		if end == source.Endless {
			end = spans[p].First
		}
		if end > logs[p].Written {
			return nil, halt.Errorf(halt.Mismatch, "%s: a split reaches offset %d, and the log ends at %d", p, end, logs[p].Written).Try("make the splits again with weir plan JOB")
		}
	}
	return theirs, nil
}
