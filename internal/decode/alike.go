package decode

import (
	"context"
	"slices"

	"github.com/weir/weir/internal/format/json"
	"github.com/weir/weir/internal/record"
)

const (
	// A batch that takes fewer records than this has cost more than it saved.
	fewestWorthwhile = 4

	// maxSingles is how seldom a batch is tried while none works.
	maxSingles = 255
)

// pace sizes batches by how the last ones went, so that records that are unalike pay little for the tries.
type pace struct {
	size    int // of the next batch
	singles int // the records to read one by one before it
	penalty int
}

func (p *pace) note(taken int) {
	offered := p.size
	switch p.size = min(2*max(taken, fewestWorthwhile), json.MaxBatch); {
	case taken < fewestWorthwhile:
		p.penalty = min(2*p.penalty+1, maxSingles)
		p.singles = p.penalty
	case taken < offered:
		p.singles, p.penalty = 1, 0
	default:
		p.penalty = 0
	}
}

// appendAlike makes rows of as many of the first records as can be read together, and returns how many.
// It never rejects one: it stops there, and appendRow finds the reason.
func (d *Decoder) appendAlike(ctx context.Context, p record.Partition, records []record.Record) int {
	if d.pace.singles > 0 {
		d.pace.singles--
		return 0
	}
	size, first := min(d.pace.size, len(records), d.maxRows-d.rows.Len()), d.rows.Len()
	for i := 0; i < size && d.offer(ctx, &records[i]); i++ {
	}
	read, taken := d.alike.readOffered(), 0
	for ; taken < read; taken++ {
		r := &records[taken]
		micros, err := d.clock.eventTime(r, first+taken, false)
		if err != nil || len(d.metadata) > 0 && d.appendMetadata(ctx, p, r) != nil {
			break
		}
		d.rows.Records, d.rows.Times = append(d.rows.Records, r), append(d.rows.Times, micros)
	}
	d.rows.Values = slices.Delete(d.rows.Values, first+taken, len(d.rows.Values))
	if d.deleter != nil {
		d.rows.Deletes = append(d.rows.Deletes, make([]bool, taken)...)
	}
	d.alike.landedTogether(taken)
	d.dropPartialRow()
	if taken < len(records) { // the end of a run says nothing of the records
		d.pace.note(taken)
	}
	return taken
}

// offer adds r to the batch, and its text to the rows' values, if it may be a row and there is room.
func (d *Decoder) offer(ctx context.Context, r *record.Record) bool {
	if r.Value == nil || r.Size() > MaxRecordBytes {
		return false
	}
	text, ok := d.alike.offer(ctx, r.Value)
	if ok {
		d.rows.Values = append(d.rows.Values, d.values.keep(text, r.Value))
	}
	return ok
}

// offer returns the value as text, which is valid until the next call, or none if the shortcut took it.
// Those of a batch have one writer, and go one way.
func (d *document) offer(ctx context.Context, value []byte) (text []byte, ok bool) {
	if d.shortcut != nil && (d.direct || !d.offering) {
		if writer, ok := d.shortcut.Offer(value); ok || d.direct {
			d.direct = true
			return nil, ok && d.joins(writer)
		}
	}
	text, writer, err := d.translator.Translate(ctx, value)
	return text, d.joins(writer) && err == nil && (writer == nil || writer.Kind == record.Struct) && d.reader.Offer(text)
}

// joins reports whether a value has the writer of the batch's first.
func (d *document) joins(writer *record.Type) bool {
	if !d.offering {
		d.offering, d.last = true, sighting{writer: writer}
	}
	return writer == d.last.writer
}

// readOffered returns how many of the offered values it has read. None of them has leftovers.
func (d *document) readOffered() (read int) {
	if d.direct {
		read = d.shortcut.ReadOffered()
	} else {
		read = d.reader.ReadOffered(d.mindsNewFields())
	}
	d.offering, d.direct = false, false
	for i := 0; i < read && d.rescued != nil; i++ {
		d.rescued.AppendNull()
	}
	return read
}

// landedTogether stands for a call of Landed after each row. They have nothing new but, perhaps, their writer.
func (d *document) landedTogether(rows int) {
	if rows > 0 {
		d.Landed()
	}
}
