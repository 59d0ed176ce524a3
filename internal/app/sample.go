package app

import (
	"bytes"
	"context"
	"io"
	"os"
	"path"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/weir/weir/internal/format/lines"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

// MaxSampleBytes is the most that a command should sample.
const MaxSampleBytes = 64 << 20

// Sample is how the job would read some records.
type Sample struct {
	Read int64 `json:"read"`
	record.Counts
	Records []SampledRecord            `json:"records"`
	Columns map[string][]SampledColumn `json:"columns"` // by topic; none where records land as they were sent
}

// SampledColumn is a column of the output.
type SampledColumn struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// SampledRecord is a record and its outcome.
type SampledRecord struct {
	record.Partition
	Offset      int64   `json:"offset"`
	Key         *string `json:"key,omitzero"` // if it is UTF-8
	KeyBase64   []byte  `json:"key_base64"`
	Value       *string `json:"value,omitzero"`
	ValueBase64 []byte  `json:"value_base64"`

	Outcome   string         `json:"outcome"` // landed, rejected or dropped
	Reason    string         `json:"reason,omitempty"`
	Row       jsontext.Value `json:"row,omitzero"`
	EventTime time.Time      `json:"event_time,omitzero"`
	Bucket    string         `json:"bucket,omitempty"`
}

// Sample reads up to n records, and about maxBytes, from a position, as a first run would. It uses only the source.
func (a *App) Sample(ctx context.Context, from job.Position, n, maxBytes int) (Sample, error) {
	result := Sample{Columns: map[string][]SampledColumn{}}
	if err := a.checkProgram(); err != nil {
		return result, err
	}
	v, err := a.view(ctx, samplerLimits)
	if err != nil {
		return result, err
	}
	defer v.Close()
	marks, err := plan.Resolve(ctx, v, v.logs, from)
	if err != nil {
		return result, err
	}
	decoder := a.decoder(a.newDraftCatalog(nil))
	decoder.Lenient = true
	s := sampler{supplier: v, spans: map[record.Partition]record.Span{}, records: n, bytes: maxBytes}
	for p, log := range v.logs {
		s.spans[p] = record.Span{First: marks[p].Offset, Next: log.Latest}
	}
	s.see = func(p record.Partition, r *record.Record) error {
		outcomes, err := decoder.Decode(ctx, p, []record.Record{*r})
		if err != nil {
			return err
		}
		return a.describe(&result, p, r, outcomes)
	}
	err = s.read(ctx)
	slices.SortStableFunc(result.Records, func(r, s SampledRecord) int { return r.Compare(s.Partition) })
	result.Read = result.Counts.Read()
	return result, err
}

func (a *App) describe(result *Sample, p record.Partition, r *record.Record, o record.Outcomes) (err error) {
	shown := SampledRecord{
		Partition: p, Offset: r.Offset, Outcome: "dropped",
		Key: asText(r.Key), KeyBase64: bytes.Clone(r.Key), Value: asText(r.Value), ValueBase64: bytes.Clone(r.Value),
	}
	switch zone := a.Job.Topic(p.Topic).Time.Zone; {
	case len(o.Rejects) > 0:
		shown.Outcome, shown.Reason = "rejected", o.Rejects[0].Reason
	case o.Rows.IsDelete(0):
		shown.Outcome, shown.Reason = "landed", "it deletes its key's row"
	case r.Value == nil:
		shown.Reason = "a tombstone"
	case o.Dropped > 0:
		shown.Reason = "by the filter, or as a header or an empty row"
	case a.Job.Sink.Kind != job.Files || a.Job.Aggregate.Window != "":
		shown.Outcome, shown.EventTime = "landed", time.UnixMicro(o.Rows.Times[0]).In(zone)
		shown.Row, err = firstRow(o.Rows)
	default:
		bucket := a.layout.NewRouter(p.Topic, zone).Route(o.Rows)[0].Bucket
		shown.Outcome, shown.Bucket, shown.EventTime = "landed", path.Join(bucket.Dir, bucket.File), time.UnixMicro(o.Rows.Times[0]).In(zone)
		shown.Row, err = firstRow(o.Rows)
	}
	result.Columns[p.Topic] = nil
	for _, f := range o.Rows.Schema {
		result.Columns[p.Topic] = append(result.Columns[p.Topic], SampledColumn{f.Name, f.Type.String()})
	}
	result.Records = append(result.Records, shown)
	result.Add(o.Counts())
	return err
}

func asText(data []byte) *string {
	if data == nil || !utf8.Valid(data) {
		return nil
	}
	return new(string(data))
}

// firstRow spells a row as a JSON Lines file would.
func firstRow(rows *record.Rows) ([]byte, error) {
	s := spool.New(os.TempDir())
	defer s.Close()
	file := lines.NewJSON(job.Uncompressed).NewFile(rows.Schema, s)
	if err := file.Append(rows, []int32{0}); err != nil {
		return nil, err
	}
	extents, err := file.Finish()
	if err != nil {
		return nil, err
	}
	line, err := io.ReadAll(s.Reader(extents))
	return bytes.TrimSpace(line), err
}
