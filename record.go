package weir

import (
	"context"
	"database/sql"
	"time"

	"github.com/weir/weir/internal/decode"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/program"
)

// Partition is one of a topic's partitions, or one of a stream's shards.
type Partition struct {
	Topic  string
	Number int32
}

// Record is a record as the source holds it. Its bytes are borrowed: copy what you keep, and change none.
type Record struct {
	Partition Partition
	Offset    int64
	Time      time.Time // zero if it has none
	Key       []byte    // nil if it has none
	Value     []byte    // nil for a tombstone

	headers []record.Header
}

// Headers yields the keys and values of the record's headers, in order. Keys may repeat.
func (r Record) Headers(yield func(key, value []byte) bool) {
	for _, h := range r.headers {
		if !yield(h.Key, h.Value) {
			return
		}
	}
}

func recordOf(p record.Partition, r *record.Record) Record {
	public := Record{Partition: Partition(p), Offset: r.Offset, Key: r.Key, Value: r.Value, headers: r.Headers}
	if r.Timestamp != record.NoTimestamp {
		public.Time = time.UnixMilli(r.Timestamp).UTC()
	}
	return public
}

func mapperOf(mapper func(Record, func([]byte)) error) decode.Mapper {
	if mapper == nil {
		return nil
	}
	return func(p record.Partition, r *record.Record, emit func([]byte)) error {
		return mapper(recordOf(p, r), emit)
	}
}

func handlerOf(handle func(context.Context, *sql.Tx, []Record) error) program.Handler {
	if handle == nil {
		return nil
	}
	return func(ctx context.Context, tx *sql.Tx, batch []program.Record) error {
		records := make([]Record, len(batch))
		for i := range batch {
			records[i] = recordOf(batch[i].Partition, &batch[i].Record)
		}
		return handle(ctx, tx, records)
	}
}
