package app

import (
	"context"
	"math"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

// heads holds what is known of the first record of each span that is waiting. A log only grows, so it stays true.
type heads map[place]head

// place is an offset in one particular log.
type place struct {
	record.Partition
	source.Identity
	offset int64
}

type head struct {
	clear     int64 // from the place up to here, the log holds only gaps, markers and aborted records
	found     bool  // a record lies at clear
	timestamp int64
}

func (p PartitionStatus) place(span record.Span) place {
	return place{p.Partition, p.identity, span.First}
}

// of returns a copy, without the places that cursors have left.
func (h heads) of(partitions []PartitionStatus) heads {
	kept := heads{}
	for _, p := range partitions {
		for _, span := range p.waiting {
			if known, ok := h[p.place(span)]; ok {
				kept[p.place(span)] = known
			}
		}
	}
	return kept
}

// oldest returns the timestamp of a partition's first unlanded record, if it has one, or else the offsets to read to find out.
func (h heads) oldest(p PartitionStatus) (timestamp int64, found bool, unknown record.Span) {
	_, known, unknown := h.first(p)
	return known.timestamp, known.found, unknown
}

// first passes over the waiting spans that are known to hold no record.
func (h heads) first(p PartitionStatus) (place, head, record.Span) {
	for _, span := range p.waiting {
		switch known := h[p.place(span)]; {
		case known.clear >= span.Next:
		case known.found:
			return p.place(span), known, record.Span{}
		default:
			return p.place(span), known, record.Span{First: max(span.First, known.clear), Next: span.Next}
		}
	}
	return place{}, head{}, record.Span{}
}

// find reads until it knows the oldest of each partition. It keeps what it has learnt before an error.
func (h heads) find(ctx context.Context, supplier source.Supplier, partitions []PartitionStatus) error {
	ctx, cancel := context.WithTimeout(ctx, datingTime)
	defer cancel()
	for {
		places, shares := map[record.Partition]place{}, map[record.Partition]int{}
		s := sampler{supplier: supplier, spans: map[record.Partition]record.Span{}, bytes: math.MaxInt}
		for _, p := range partitions {
			if at, _, unknown := h.first(p); !unknown.Empty() {
				places[p.Partition], s.spans[p.Partition], shares[p.Partition] = at, unknown, 1
			}
		}
		if len(places) == 0 {
			return nil
		}
		s.see = func(p record.Partition, r *record.Record) error {
			h[places[p]] = head{r.Offset, true, r.Timestamp}
			delete(places, p)
			return nil
		}
		err := s.readShares(ctx, shares)
		for p, at := range places {
			h[at] = head{clear: s.spans[p].First}
		}
		if err != nil {
			return err
		}
	}
}
