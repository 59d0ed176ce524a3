package files

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"sync/atomic"

	"github.com/weir/weir/internal/record"
)

// A partition is read by one lane, so a job with few partitions would leave cores idle. A busy
// builder then hands its runs to a second goroutine, which encodes one while the lane decodes the next.

const (
	// maxParcels is how many runs may be on their way. The batch's size lags by as many.
	maxParcels = 6

	// The copies may take one part in so many of the builder's budget, besides it.
	relayShare = 4

	// Below these, the hand-over costs more than it saves, or the lag would be felt.
	minRelayedRows  = 64
	minRelayedBatch = 1 << 20
	minRelayedFile  = 32 << 20
)

// busyBuilders counts those in this process that could use a second core.
var busyBuilders atomic.Int32

// delivery is the rows of a run that go to one file, and then what the file has come to.
type delivery struct {
	file         *openFile
	indexes      []int32
	size, memory int64
}

// parcel is a run that is ready to be encoded.
type parcel struct {
	rows       *record.Rows
	deliveries []delivery
	err        error
	panicked   string

	// What a copy's rows and deliveries point into.
	values  []byte
	indexes []int32
}

// deliver touches the files' formats and the spool, and nothing else of the batch.
func (p *parcel) deliver() {
	for i := range p.deliveries {
		d := &p.deliveries[i]
		if p.err = d.file.Append(p.rows, d.indexes); p.err != nil {
			return
		}
		d.size, d.memory = d.file.Size(), d.file.Memory()
	}
}

func (p *parcel) copySize(values bool) int64 {
	size := record.SizeOf(p.rows.Columns)
	for i := 0; values && i < len(p.rows.Values); i++ {
		size += len(p.rows.Values[i])
	}
	return int64(size)
}

// copyFrom takes all that a format reads, so that the decoder and router can reuse theirs.
func (p *parcel) copyFrom(from *parcel, values bool) {
	p.rows.CopyColumns(from.rows)
	p.rows.Values, p.values = p.rows.Values[:0], p.values[:0]
	for i := 0; values && i < len(from.rows.Values); i++ {
		start := len(p.values)
		p.values = append(p.values, from.rows.Values[i]...)
		p.rows.Values = append(p.rows.Values, p.values[start:])
	}
	p.deliveries, p.indexes = p.deliveries[:0], slices.Grow(p.indexes[:0], from.rows.Len())
	for _, d := range from.deliveries {
		start := len(p.indexes)
		p.indexes = append(p.indexes, d.indexes...)
		p.deliveries = append(p.deliveries, delivery{file: d.file, indexes: p.indexes[start:]})
	}
}

// relay is one batch's second goroutine, which starts with the first parcel.
type relay struct {
	busy       bool
	sent, done chan *parcel
	away       int
	spare      []*parcel
}

// wanted notes whether the builder is busy, and reports whether there is a core for each such one's second goroutine.
func (r *relay) wanted(busy bool) bool {
	switch {
	case busy && !r.busy:
		busyBuilders.Add(1)
	case !busy && r.busy:
		busyBuilders.Add(-1)
	}
	r.busy = busy
	return busy && 2*int(busyBuilders.Load()) <= runtime.GOMAXPROCS(0)
}

// send has a copy of p delivered. Fewer than maxParcels must be away.
func (r *relay) send(p *parcel, values bool) {
	if r.sent == nil {
		r.sent, r.done = make(chan *parcel, maxParcels), make(chan *parcel, maxParcels)
		go deliverAll(r.sent, r.done)
	}
	if len(r.spare) == 0 {
		r.spare = append(r.spare, &parcel{rows: new(record.Rows)})
	}
	last := len(r.spare) - 1
	r.spare[last].copyFrom(p, values)
	r.sent <- r.spare[last]
	r.spare, r.away = r.spare[:last], r.away+1
}

// receive waits for the oldest parcel, which is valid until the next send.
func (r *relay) receive() *parcel {
	p := <-r.done
	r.spare, r.away = append(r.spare, p), r.away-1
	if p.panicked != "" {
		panic(p.panicked) // in the lane, which stops its own job and no other
	}
	return p
}

// stop returns once nothing touches the files or the spool.
func (r *relay) stop() {
	if r.wanted(false); r.sent != nil {
		close(r.sent)
		for range r.done {
		}
	}
	*r = relay{}
}

func deliverAll(sent <-chan *parcel, done chan<- *parcel) {
	defer close(done)
	var failure error // after it, the files are only fit to be dropped
	for p := range sent {
		if p.err = failure; failure == nil {
			p.deliverSafely()
			failure = p.err
		}
		done <- p
	}
}

func (p *parcel) deliverSafely() {
	defer func() {
		if cause := recover(); cause != nil {
			p.err, p.panicked = fmt.Errorf("panic: %v", cause), fmt.Sprintf("%v\n%s", cause, debug.Stack())
		}
	}()
	p.deliver()
}
