package deep

import (
	"slices"
	"sort"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// offsets is a set of offsets: for each cursor, spans in order that do not touch.
type offsets map[int64][]record.Span

func (o offsets) add(cursor int64, span record.Span) {
	if span.Empty() {
		return
	}
	spans := o[cursor]
	from := sort.Search(len(spans), func(i int) bool { return spans[i].Next >= span.First })
	to := from
	for ; to < len(spans) && spans[to].First <= span.Next; to++ {
		span = record.Span{First: min(span.First, spans[to].First), Next: max(span.Next, spans[to].Next)}
	}
	o[cursor] = slices.Replace(spans, from, to, span)
}

func (o offsets) addParts(parts ledger.Parts) {
	for _, p := range parts {
		o.add(p.Cursor, p.Span)
	}
}

// from returns the first span that holds the offset or lies above it, or an empty one.
func (o offsets) from(cursor, offset int64) record.Span {
	spans := o[cursor]
	if i := sort.Search(len(spans), func(i int) bool { return spans[i].Next > offset }); i < len(spans) {
		return spans[i]
	}
	return record.Span{}
}

func (o offsets) holds(cursor, offset int64) bool { return o.from(cursor, offset).Holds(offset) }

func (o offsets) touches(parts ledger.Parts) bool {
	return slices.ContainsFunc(parts, func(p ledger.Part) bool { return !common(o.from(p.Cursor, p.First), p.Span).Empty() })
}

func (o offsets) covers(parts ledger.Parts) bool {
	return !slices.ContainsFunc(parts, func(p ledger.Part) bool { return common(o.from(p.Cursor, p.First), p.Span) != p.Span })
}

func common(a, b record.Span) record.Span {
	return record.Span{First: max(a.First, b.First), Next: min(a.Next, b.Next)}
}
