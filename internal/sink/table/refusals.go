package table

import (
	"fmt"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink"
)

// sift writes changes, and halves them until each that the database refuses is alone.
func (w *writer) sift(changes []*change) error {
	if len(w.refused) >= maxRefusals {
		return nil
	}
	refusal, err := w.tx.Attempt(func() error { return w.write(changes) })
	switch half := len(changes) / 2; {
	case refusal == nil || err != nil:
		return err
	case half == 0:
		w.refused[changes[0]] = "the table " + w.table.Name + " refuses the row: " + refusal.Reason
		return nil
	default:
		if err := w.sift(changes[:half]); err != nil {
			return err
		}
		return w.sift(changes[half:])
	}
}

// verdict has the batch read again if any row was refused. Its record's bytes are no longer at
// hand, and what it superseded or deduplicated must now land in its place.
func (w *writer) verdict() error {
	if len(w.refused) == 0 {
		return nil
	}
	type origin struct {
		record.Partition
		offset int64
	}
	reasons, until := map[origin]string{}, map[record.Partition]int64{}
	for c, reason := range w.refused {
		p := c.origin()
		reasons[origin{p, c.offset}], until[p] = reason, max(until[p], c.offset+1)
	}
	if len(w.refused) < maxRefusals {
		until = nil
	}
	return &sink.Reread{Cause: fmt.Sprintf("the database refused %d of its rows", len(reasons)), Until: until, Veto: func(p record.Partition, o *record.Outcomes) {
		for i, r := range o.Rows.Records {
			if reason, refused := reasons[origin{p, r.Offset}]; refused && o.Stands(i) {
				o.Reject(i, reason)
			}
		}
	}}
}
