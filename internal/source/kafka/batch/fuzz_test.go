package batch_test

import (
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source/kafka/batch"
)

func fuzzSeed(c codec) draft {
	d := numbered(c, 3, []byte("value"), nil, []byte{})
	d.records[1].Key, d.records[1].Headers = []byte("key"), []record.Header{{Key: []byte("h"), Value: []byte("v")}}
	return d
}

// FuzzReply mends checksums, so that damage gets past them. Any walk must move forward and end.
func FuzzReply(f *testing.F) {
	for _, c := range codecs {
		aborted := small(c, 0)
		aborted.attributes, aborted.producer = transactional, 1
		f.Add(slices.Concat(aborted.encode(), marker(2, 1, false).encode(), fuzzSeed(c).encode()), uint8(1), uint8(2))
	}
	w := batch.NewWalker(100, 1<<20)
	f.Fuzz(func(t *testing.T, data []byte, from, most uint8) {
		data = slices.Clone(data)
		for rest := data; len(rest) >= 61; {
			size := 12 + int(binary.BigEndian.Uint32(rest[8:]))
			if size < 61 || size > len(rest) {
				break
			}
			seal(rest[:size])
			rest = rest[size:]
		}
		set, _ := batch.Scan(data, []batch.Aborted{{ProducerID: 1}}, batch.Place{Offset: int64(from)}, math.MaxInt64)
		defer w.Forget(set)
		for !set.Done() {
			before := set.At.Offset
			records, err := w.Walk(set, int(most)+1)
			floor := before
			for _, rec := range records {
				if rec.Offset < floor || rec.Offset >= set.At.Offset {
					t.Fatalf("offset %d is out of place between %d and %d", rec.Offset, floor, set.At.Offset)
				}
				floor = rec.Offset + 1
			}
			if err != nil {
				return
			}
			if set.At.Offset <= before || set.At.Offset > set.End.Offset {
				t.Fatalf("a walk from %d to %d got to %d", before, set.End.Offset, set.At.Offset)
			}
		}
	})
}

// FuzzRecords holds the walker to kmsg's reading of any records that it accepts, compressed or not.
func FuzzRecords(f *testing.F) {
	f.Add(fuzzSeed(plain).body(), uint8(3))
	w := newWalker()
	f.Fuzz(func(t *testing.T, body []byte, count uint8) {
		var errs []error
		for _, c := range []codec{plain, xerialSnappy} {
			d := draft{span: record.Span{Next: 1000}, records: make([]record.Record, count), codec: c}
			rest := body
			errs = append(errs, walkAll(w, d.wrap(c.compress(body)), func(run []record.Record) {
				for _, got := range run {
					for i, h := range got.Headers { // kmsg's keys are strings, which cannot be null
						got.Headers[i].Key = append([]byte{}, h.Key...)
					}
					size, n := binary.Varint(rest)
					if want, ok := parse(rest[:n+int(size)]); ok && !reflect.DeepEqual(got, want) {
						t.Fatalf("%s: got %+v, want %+v", c.name, got, want)
					}
					rest = rest[n+int(size):]
				}
			}))
		}
		if (errs[0] == nil) != (errs[1] == nil) {
			t.Fatalf("compression changes the outcome: %v", errs)
		}
	})
}

// parse fails on lengths that take more bytes than they need, which the walker allows.
func parse(data []byte) (record.Record, bool) {
	var in kmsg.Record
	if in.ReadFrom(data) != nil {
		return record.Record{}, false
	}
	rec := record.Record{Offset: int64(in.OffsetDelta), Timestamp: baseTime + in.TimestampDelta64, Key: in.Key, Value: in.Value}
	for _, h := range in.Headers {
		rec.Headers = append(rec.Headers, record.Header{Key: []byte(h.Key), Value: h.Value})
	}
	return rec, true
}
