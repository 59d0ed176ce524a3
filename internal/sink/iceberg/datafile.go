package iceberg

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/iceberg-go"
	"github.com/go-json-experiment/json"

	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
)

// maxFooters is how many summaries are held at once.
const maxFooters = 1000

// summarize reads the footers of published files.
func (s *Sink) summarize(ctx context.Context, files []ledger.File) ([]parquet.Summary, error) {
	summaries := make([]parquet.Summary, len(files))
	err := s.InParallel(ctx, len(files), func(i int) (err error) {
		f := files[i]
		summaries[i], err = parquet.Summarize(f.Size, func(n int64) ([]byte, error) {
			content, err := s.Store.Open(ctx, f.Path, f.Size-n)
			if err != nil {
				return nil, err
			}
			tail, err := io.ReadAll(io.LimitReader(content, n))
			return tail, errors.Join(err, content.Close())
		})
		if errors.Is(err, parquet.ErrNoFooter) || err == nil && summaries[i].Rows != f.Rows {
			return s.changed(f)
		}
		return nameIfMissing(f, err)
	})
	return summaries, err
}

var errChanged = errors.New("has changed since it was committed")

func (s *Sink) changed(f ledger.File) error {
	return halt.Errorf(halt.Mismatch, "%s %w", s.warehouse.Location(f.Path), errChanged).
		Try("put the original back; or give up its records: weir forget JOB --file %s", f.Path)
}

// dataFile describes a file for a manifest, by its footer.
func (s *Sink) dataFile(t *table, f ledger.File, summary parquet.Summary) (iceberg.DataFile, error) {
	var n note
	if err := json.Unmarshal([]byte(summary.Note), &n); err != nil {
		return nil, s.changed(f)
	}
	spec, err := t.manifestSpec(n.Spec)
	if n.Table != t.UUID || err != nil || spec.NumFields() != len(n.Partition) {
		return nil, halt.Errorf(halt.Mismatch, "%s was written for an earlier table named %s, or for partitions that it no longer has", s.warehouse.Location(f.Path), t.Name).
			Try("register the table again as it was; %s", landAnew)
	}
	partition := map[int]any{}
	for i, field := range spec.PartitionType(t.schema).FieldList {
		partition[field.ID] = n.Partition[i].as(field.Type)
	}
	b, err := iceberg.NewDataFileBuilder(spec, iceberg.EntryContentData, s.warehouse.Location(f.Path), iceberg.ParquetFile, partition, nil, nil, f.Rows, f.Size)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.Path, err)
	}
	return withStatistics(b, t.schema, summary.Columns).SplitOffsets(summary.Groups).Build(), nil
}

// as returns the value in the Go type that the library expects.
func (v value) as(t iceberg.Type) any {
	if !v.Known {
		return nil
	}
	switch t.(type) {
	case iceberg.BooleanType:
		return v.Number != 0
	case iceberg.Int32Type:
		return int32(v.Number)
	case iceberg.Int64Type:
		return v.Number
	case iceberg.DateType:
		return iceberg.Date(v.Number)
	case iceberg.TimestampTzType:
		return iceberg.Timestamp(v.Number)
	case iceberg.StringType:
		return string(v.Bytes)
	case iceberg.BinaryType:
		return append([]byte{}, v.Bytes...)
	default: // its source has been dropped
		return nil
	}
}

// withStatistics gives only sizes for what lies in lists and maps, where counts and bounds say nothing of a row.
func withStatistics(b *iceberg.DataFileBuilder, schema *iceberg.Schema, columns []parquet.ColumnSummary) *iceberg.DataFileBuilder {
	sizes, values, nulls, nans := map[int]int64{}, map[int]int64{}, map[int]int64{}, map[int]int64{}
	lows, highs := map[int][]byte{}, map[int][]byte{}
	for _, c := range columns {
		id := int(c.FieldID)
		t, held := schema.FindTypeByID(id)
		if sizes[id] = c.Bytes; !held || c.Repeated {
			continue
		}
		if values[id], nulls[id] = c.Values, c.Nulls; c.Low == nil {
			continue
		}
		lows[id], highs[id] = bound(t, c.Low), bound(t, c.High)
		if t.Equals(iceberg.Float32Type{}) || t.Equals(iceberg.Float64Type{}) {
			nans[id] = 0 // or it would have no bounds
		}
	}
	return b.ColumnSizes(sizes).ValueCounts(values).NullValueCounts(nulls).NaNValueCounts(nans).LowerBoundValues(lows).UpperBoundValues(highs)
}

// bound turns a PLAIN value into Iceberg's form for the table's type, which may be wider than the file's.
func bound(t iceberg.Type, plain []byte) []byte {
	le := binary.LittleEndian
	switch t.(type) {
	case iceberg.Int64Type:
		if len(plain) == 4 {
			return le.AppendUint64(nil, uint64(int32(le.Uint32(plain))))
		}
	case iceberg.Float64Type:
		if len(plain) == 4 {
			return le.AppendUint64(nil, math.Float64bits(float64(math.Float32frombits(le.Uint32(plain)))))
		}
	case iceberg.DecimalType: // in the fewest bytes
		for len(plain) > 1 && int8(plain[0]) == int8(plain[1])>>7 {
			plain = plain[1:]
		}
	}
	return plain
}
