package kinesis

import (
	"context"
	"time"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

const (
	guessedSize = 32 << 10 // of a record, until some have been seen
	recordCost  = 200      // bytes of a reply beside a record's key and data

	staleListing = time.Minute // the stream's retention can be shortened

	expiryLead = time.Minute

	// markDelay keeps a cursor from a mark that another worker's Bounds, answered by another server, has yet to reach.
	markDelay = 5 * time.Second
)

// reader turns one shard into runs.
type reader struct {
	partition record.Partition
	at        source.Position // where the last run ended
	stop      int64

	listing  *listing
	scan     *scan
	ahead    stretch // fetched, and not yet given
	meanSize int
	drained  bool // the last page reached the tip

	due, fetchDue time.Time
	pause         time.Duration // after the last failure
}

// fetch reads a page. At the tip it may return a run with no records.
func (r *reader) fetch(ctx context.Context, stream *Stream, pageBytes int64) (*source.Run, error) {
	if err := r.find(ctx, stream); err != nil {
		return nil, err
	}
	mark := markAt(stream.clock.now().Add(-markDelay))
	got, err := r.scan.fetch(ctx, int32(min(max(pageBytes/int64(r.meanSize+recordCost), 1), maxPage)))
	// Kinesis passes over expired records in silence, so only a check after the read is sound.
	if loss := r.checkLoss(ctx, stream.clock.now()); loss != nil {
		r.scan = nil // the page is dropped, so the next try starts from the last run
		return nil, loss
	} else if err != nil {
		return nil, err
	}
	if loss := r.checkGap(got, mark); loss != nil {
		return nil, loss
	}
	if r.fetchDue, r.drained = time.Now().Add(callGap), got.tip; got.tip {
		r.fetchDue = time.Now().Add(idlePause)
	}
	if got.meanSize > 0 {
		r.meanSize = got.meanSize
	}
	if len(got.records) > 0 {
		r.ahead, r.due = got, time.Time{}
		if known := r.scan.shard.furthest.Load(); known == nil || known.next < r.scan.next {
			r.scan.shard.furthest.Store(new(r.scan.place))
		}
		return nil, nil
	}
	if r.due = r.fetchDue; !got.tip || mark <= r.at.Offset {
		return nil, nil
	}
	r.scan.pass(mark)
	return r.skipTo(min(mark, r.stop)), nil
}

// find looks the shard up before each new iterator, which could otherwise be of another stream of the same name.
func (r *reader) find(ctx context.Context, stream *Stream) error {
	if r.scan != nil && (r.scan.iterator != "" || r.scan.ended) && time.Since(r.listing.at) < staleListing {
		return nil
	}
	known := func(l *listing) bool { return int(r.partition.Number) < len(l.shards) }
	l, err := stream.list(ctx, freshListing)
	if err == nil && (!known(l) || !r.at.Matches(l.Identity)) {
		l, err = stream.list(ctx, 0)
	}
	switch {
	case err != nil:
		return err
	case !r.at.Matches(l.Identity):
		return &source.Replaced{Partition: r.partition, Was: r.at.Identity, Is: l.Identity}
	case !known(l):
		return halt.Errorf(halt.Mismatch, "%s: the stream has no such shard", r.partition)
	}
	found := l.shards[r.partition.Number]
	if found.kept && r.listing != nil && !r.listing.shards[r.partition.Number].kept { // a listing in mid-reshard can leave one out
		r.scan = nil
	}
	if r.listing, r.at.Identity = l, l.Identity; r.scan == nil {
		r.scan = found.scan(placeOf(r.at.Offset, r.at.Token))
	}
	r.scan.ended = r.scan.ended || !found.kept
	return nil
}

// checkLoss returns a *source.Lost if records at the reader's place may have expired. Kinesis does not say whether there were any.
func (r *reader) checkLoss(ctx context.Context, now time.Time) error {
	at, horizon := r.at.Offset, now.Add(-r.listing.retention).UnixMicro()
	atEarliest := r.at.Token == "" && ((at+1)%markStep.Microseconds() == 0 || at == r.listing.created.UnixMicro())
	if at >= horizon || atEarliest && horizon-at < 2*markStep.Microseconds() {
		return nil
	}
	kept := markAt(now.Add(-markDelay))
	if r.listing.shards[r.partition.Number].kept {
		arrival, err := r.scan.shard.first(ctx, oldest())
		if err != nil {
			return err
		}
		if !arrival.IsZero() {
			kept = arrival.UnixMicro()
		}
	}
	if kept <= at {
		return nil
	}
	// A skip to the oldest record of a busy shard would find that expired too, and so for ever.
	kept = max(kept, horizon+expiryLead.Microseconds())
	return &source.Lost{Partition: r.partition, Span: record.Span{First: at, Next: min(kept, r.stop)}}
}

// checkGap notices that the last record read has expired although checkLoss is content, as it is once retention has been raised.
func (r *reader) checkGap(got stretch, mark int64) error {
	vanished := !r.listing.shards[r.partition.Number].kept && r.scan.sequence != ""
	next := mark
	if len(got.records) > 0 {
		next = got.records[0].Offset
	}
	if next > r.at.Offset && (got.gap || vanished || got.tip && r.scan.unmet) {
		return &source.Lost{Partition: r.partition, Span: record.Span{First: r.at.Offset, Next: min(next, r.stop)}}
	}
	return nil
}

// take yields up to count records, of which the first lies below the stop.
func (r *reader) take(count, runBytes int) *source.Run {
	records, n := r.ahead.records, 0
	for size := 0; n < min(count, len(records)) && size <= runBytes && records[n].Offset < r.stop; n++ {
		size += records[n].Size()
	}
	last := r.ahead.places[n-1]
	if r.ahead.records, r.ahead.places, r.due = records[n:], r.ahead.places[n:], (time.Time{}); n == len(records) {
		r.ahead, r.due = stretch{}, r.fetchDue
	}
	return r.advance(records[:n:n], last.next, last.token())
}

// skipTo yields the empty stretch up to an offset, or nil if the reader is there.
func (r *reader) skipTo(offset int64) *source.Run {
	if offset <= r.at.Offset {
		return nil
	}
	return r.advance(nil, offset, betweenRecords)
}

func (r *reader) advance(records []record.Record, next int64, token string) *source.Run {
	run := &source.Run{Partition: r.partition, Span: record.Span{First: r.at.Offset, Next: next}, Records: records, Token: token}
	r.at.Offset, r.at.Token = next, token
	return run
}
