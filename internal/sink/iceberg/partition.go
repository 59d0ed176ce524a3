package iceberg

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/apache/iceberg-go"
	"github.com/twmb/murmur3"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

const (
	hourMicros = int64(time.Hour / time.Microsecond)
	dayMicros  = 24 * hourMicros

	maxPlain = 64 // bytes of a name or value in a directory's name
)

var notPlain = regexp.MustCompile(`[^A-Za-z0-9_.-]`)

// newSpec gives a new table the partitions that the job's path names.
func newSpec(partitions []job.Partitioning, schema *iceberg.Schema, timeColumn string) (catalog.Spec, error) {
	spec := catalog.Spec{Fields: []catalog.PartitionField{}}
	for i, p := range partitions {
		column, name := p.Column, p.Column
		if column == "" {
			column, name = timeColumn, timeColumn+"_"+p.Transform
			for _, taken := schema.FindFieldByNameCaseInsensitive(name); taken; _, taken = schema.FindFieldByNameCaseInsensitive(name) {
				name += "_"
			}
		}
		source, found := schema.FindFieldByName(column)
		if !found {
			return spec, halt.Errorf(halt.Usage, "sink.path uses {%s}, and the rows have no such column", column).
				Try("declare it under format.columns, with new_fields: add to go on inferring the rest, or add it to format.metadata")
		}
		spec.Fields = append(spec.Fields, catalog.PartitionField{SourceID: source.ID, ID: catalog.FirstPartitionID + i, Name: name, Transform: p.Transform})
	}
	return spec, nil
}

// value is a partition field's value. A boolean, date or timestamp is a Number.
type value struct {
	Known  bool   `json:"known,omitzero"` // otherwise null
	Number int64  `json:"number,omitzero"`
	Bytes  []byte `json:"bytes,omitempty"`
}

// slicer finds one partition field's value in rows. The library's transforms allocate for every value.
type slicer struct {
	name      string
	place     []int // nil if the value is always null
	holdsText bool  // or bytes: the source's values are not numbers
	transform func(value) value
	spell     func(value) string
}

func newSlicer(field catalog.PartitionField, schema *iceberg.Schema, place []int) (slicer, error) {
	s := slicer{name: field.Name, place: place, spell: func(v value) string { return strconv.FormatInt(v.Number, 10) }}
	if field.Transform == "void" {
		s.place = nil
		return s, nil
	}
	source, _ := schema.FindTypeByID(field.SourceID)
	transform, err := iceberg.ParseTransform(field.Transform)
	if source != nil && err == nil && transform.CanTransform(source) {
		s.choose(transform, source)
	}
	if s.transform == nil {
		column, _ := schema.FindColumnName(field.SourceID)
		return s, fmt.Errorf("it is partitioned by %s of the column %s, which Weir cannot compute for the type %v", field.Transform, column, source)
	}
	return s, nil
}

// choose leaves transform nil for a source that is not a boolean, whole number, time, string or binary.
func (s *slicer) choose(transform iceberg.Transform, source iceberg.Type) {
	_, isText := source.(iceberg.StringType)
	unit, spellSource := int64(1), s.spell // unit: microseconds in one of a time's
	switch source.(type) {
	case iceberg.StringType, iceberg.BinaryType:
		s.holdsText, spellSource = true, func(v value) string { return plain(string(v.Bytes)) }
	case iceberg.DateType:
		unit, spellSource = dayMicros, spellTime(dayMicros, time.DateOnly)
	case iceberg.BooleanType, iceberg.Int32Type, iceberg.Int64Type, iceberg.TimestampTzType:
	default:
		return
	}
	number := func(of func(int64) int64) func(value) value {
		return func(v value) value { return value{Known: true, Number: of(v.Number)} }
	}
	months := func(n int64) int64 {
		year, month, _ := time.UnixMicro(n * unit).UTC().Date()
		return int64(year-1970)*12 + int64(month-1)
	}
	switch t := transform.(type) {
	case iceberg.IdentityTransform:
		s.transform, s.spell = func(v value) value { return v }, spellSource
	case iceberg.HourTransform:
		s.transform, s.spell = number(func(n int64) int64 { return floorDiv(n, hourMicros) }), spellTime(hourMicros, "2006-01-02-15")
	case iceberg.DayTransform:
		s.transform, s.spell = number(func(n int64) int64 { return floorDiv(n*unit, dayMicros) }), spellTime(dayMicros, time.DateOnly)
	case iceberg.MonthTransform:
		s.transform = number(months)
		s.spell = func(v value) string { return time.Unix(0, 0).UTC().AddDate(0, int(v.Number), 0).Format("2006-01") }
	case iceberg.YearTransform:
		s.transform = number(func(n int64) int64 { return floorDiv(months(n), 12) })
		s.spell = func(v value) string { return strconv.FormatInt(1970+v.Number, 10) }
	case iceberg.BucketTransform:
		s.transform = bucketOf(int64(t.NumBuckets), s.holdsText)
	case iceberg.TruncateTransform:
		width := int64(t.Width)
		if s.transform, s.spell = number(func(n int64) int64 { return floorDiv(n, width) * width }), spellSource; s.holdsText {
			s.transform = func(v value) value { return value{Known: true, Bytes: prefix(v.Bytes, t.Width, isText)} }
		}
	}
}

func bucketOf(buckets int64, ofBytes bool) func(value) value {
	return func(v value) value {
		var number [8]byte
		hashed := v.Bytes
		if !ofBytes {
			hashed = binary.LittleEndian.AppendUint64(number[:0], uint64(v.Number))
		}
		return value{Known: true, Number: int64(murmur3.Sum32(hashed)&math.MaxInt32) % buckets}
	}
}

// prefix returns the first bytes of binary data, or the first characters of text.
func prefix(data []byte, width int, isText bool) []byte {
	if !isText {
		return data[:min(width, len(data))]
	}
	end := 0
	for ; width > 0 && end < len(data); width-- {
		_, size := utf8.DecodeRune(data[end:])
		end += size
	}
	return data[:end]
}

func floorDiv(n, d int64) int64 {
	if n%d < 0 {
		return n/d - 1
	}
	return n / d
}

func spellTime(unit int64, layout string) func(value) string {
	return func(v value) string { return time.UnixMicro(v.Number * unit).UTC().Format(layout) }
}

// column returns the source among the rows' columns, or nil.
func (s *slicer) column(columns []*record.Column) (c *record.Column) {
	for _, i := range s.place {
		c, columns = columns[i], columns[i].Children
	}
	return c
}

// valueAt may return a view into the column.
func (s *slicer) valueAt(c *record.Column, row int) value {
	switch {
	case c == nil || !c.Valid[row]:
		return value{}
	case s.holdsText:
		return s.transform(value{Known: true, Bytes: c.Bytes(row)})
	default:
		return s.transform(value{Known: true, Number: c.Ints[row]})
	}
}

// level names a value's directory. No two values share one.
func (s *slicer) level(v value) string {
	if !v.Known {
		return plain(s.name) + "=null"
	}
	return plain(s.name) + "=" + s.spell(v)
}

// plain returns text if it is fit for a path, and else what is fit of it with a hash. It uses
// no % escapes, which some readers undo. Readers take values from manifests, never from paths.
func plain(text string) string {
	if len(text) <= maxPlain && !slices.Contains([]string{"", "null"}, text) && !notPlain.MatchString(text) {
		return text
	}
	start := strings.ToValidUTF8(text[:min(len(text), maxPlain)], "_")
	return fmt.Sprintf("%s~%.16x", notPlain.ReplaceAllString(start, "_"), sha256.Sum256([]byte(text)))
}
