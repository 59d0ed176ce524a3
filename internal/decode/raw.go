package decode

import (
	"context"

	"github.com/weir/weir/internal/record"
)

// Raw gives every record, even a tombstone, a row with no columns, whose event time is its timestamp.
type Raw struct{ rows record.Rows }

// Decode implements engine.Decoder.
func (d *Raw) Decode(_ context.Context, _ record.Partition, records []record.Record) (record.Outcomes, error) {
	clear(d.rows.Records)
	d.rows.Records, d.rows.Times = d.rows.Records[:0], d.rows.Times[:0]
	for i := range records {
		d.rows.Records, d.rows.Times = append(d.rows.Records, &records[i]), append(d.rows.Times, max(records[i].Timestamp, 0)*1000)
	}
	return record.Outcomes{Rows: &d.rows}, nil
}
