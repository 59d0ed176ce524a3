package app

import (
	"context"
	"log/slog"
	"maps"
	"slices"

	"github.com/weir/weir/internal/decode"
	"github.com/weir/weir/internal/estimate"
	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// trafficSample is what became of a topic's newest records.
type trafficSample struct {
	records, rows int
	values        map[string]int // of the templates' columns

	file              format.File // of the rows since the schema last grew; nil for an aggregate
	version, fileRows int
	overhead          int64 // about what a file takes besides its rows
}

func (a *App) sampleTraffic(ctx context.Context, v *view, sp *spool.Spool) (map[string]*trafficSample, error) {
	samples, writer := map[string]*trafficSample{}, writers(a.Job.Sink)()
	s := sampler{supplier: v, spans: map[record.Partition]record.Span{}, records: endRecords, bytes: endBytes}
	for p, log := range v.logs {
		s.spans[p] = record.Span{First: max(log.Earliest, log.Latest-int64(max(endRecords/len(v.logs), 1))), Next: log.Latest}
		samples[p.Topic] = &trafficSample{values: map[string]int{}}
	}
	decoder := a.decoder(decode.Unsampled{Catalog: a.newDraftCatalog(nil)}) // the records in hand are enough to size them
	decoder.Lenient, decoder.Log = true, slog.New(slog.DiscardHandler)
	s.see = func(p record.Partition, r *record.Record) error {
		outcomes, err := decoder.Decode(ctx, p, []record.Record{*r})
		t, rows := samples[p.Topic], outcomes.Rows
		if t.records++; err != nil || rows.Len() == 0 {
			return err
		}
		t.rows++
		t.values[a.bucketKey(rows)]++
		if a.Job.Aggregate.Window != "" {
			return nil
		}
		if t.file == nil || t.version != rows.Version {
			t.file, t.version, t.fileRows = writer.NewFile(rows.Schema, sp), rows.Version, 0
			t.overhead = t.file.Size()
		}
		t.fileRows++
		return t.file.Append(rows, []int32{0})
	}
	return samples, s.read(ctx)
}

// bucketKey spells the first row's values of the templates' columns.
func (a *App) bucketKey(rows *record.Rows) string {
	columns, spec := rows.Buckets, a.Job.Aggregate
	for i, name := range spec.Key()[len(spec.Key())-len(spec.By):] {
		if slices.Contains(a.layout.Columns(), name) {
			columns = append(slices.Clip(columns), rows.Operands[i])
		}
	}
	var key []byte
	for _, c := range columns {
		key = record.AppendKey(key, c, 0)
	}
	return string(key)
}

// traffic scales the sample to so many records a second. Without one, each record is taken for a row.
func (t *trafficSample) traffic(rate float64) (estimate.Topic, error) {
	topic := estimate.Topic{Rows: rate, Values: estimate.Shares(slices.Collect(maps.Values(t.values)))}
	if t.records > 0 {
		topic.Rows *= float64(t.rows) / float64(t.records)
	}
	if t.file == nil {
		return topic, nil
	}
	err := t.file.Spill() // which compresses it
	topic.Bytes = topic.Rows * float64(max(t.file.Size()-t.overhead, 0)) / float64(t.fileRows)
	return topic, err
}
