package decode

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strings"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

const (
	// A run is mapped until it has made so many rows, or so many bytes of them.
	mappedRows  = 1000
	mappedBytes = 256 << 10

	// maxMappedRows is the most that one record may make.
	maxMappedRows = 100_000

	maxReasonBytes = 1000
)

var errMappedTooMuch = fmt.Errorf("its rows are past the limit of %d rows, %d values, %d MB, or %d MB of derived values",
	maxMappedRows, maxCells, MaxRecordBytes>>20, maxHeldBytes>>20)

// Mapper passes a record's rows to emit, as JSON. An error rejects the record.
type Mapper func(p record.Partition, r *record.Record, emit func(row []byte)) error

// Mapped decodes the rows that a program makes of each record. A record lands with all of its rows or none.
type Mapped struct {
	rows   *Topics // lenient, since a row's fault is its record's
	mapper Mapper
	strict bool
	emit   func([]byte)

	text    []byte
	made    []record.Record // one for each row
	sources []mapping
	rejects []record.Reject

	current            *record.Record
	firstRow, firstAt  int // where its own start
	currentIsOversized bool
}

// mapping is what has become of one record.
type mapping struct {
	end    int   // of its rows in made
	reason error // it is rejected
}

// NewMapped takes over rows, which reads what the mapper makes.
func NewMapped(rows *Topics, mapper Mapper) *Mapped {
	m := &Mapped{rows: rows, mapper: mapper, strict: rows.Job.Default.Format.FailOnBadRecord && !rows.Lenient}
	rows.Lenient, rows.Catalog, m.emit = true, Unsampled{rows.Catalog}, m.add // the source's own values are not rows
	return m
}

// Decode implements engine.Decoder.
func (m *Mapped) Decode(ctx context.Context, p record.Partition, records []record.Record) (record.Outcomes, error) {
	if err := m.mapSome(p, records); err != nil {
		return record.Outcomes{Rows: new(record.Rows)}, err
	}
	of, stop := record.Outcomes{Rows: new(record.Rows)}, error(nil)
	if len(m.made) > 0 {
		of, stop = m.rows.Decode(ctx, p, m.made)
	}
	read := int(of.Counts().Read())
	if stop == nil && read < m.sources[0].end {
		m.sources[0] = mapping{end: read, reason: errMappedTooMuch}
	}
	o := record.Outcomes{Rows: of.Rows, Rejects: m.rejects[:0], Filtered: of.Filtered, Mapped: true}
	row, rejects := 0, of.Rejects
	for i := 0; i < len(m.sources) && m.sources[i].end <= read; i++ {
		r, reason, first := &records[i], m.sources[i].reason, row
		for ; row < o.Rows.Len() && o.Rows.Records[row].Offset == r.Offset; row++ {
			o.Rows.Records[row] = r
		}
		for ; len(rejects) > 0 && rejects[0].Record.Offset == r.Offset; rejects = rejects[1:] {
			if reason == nil {
				reason = errors.New("a row made of it: " + rejects[0].Reason)
			}
		}
		if reason != nil && m.strict {
			row, stop = first, badRecord(p, r, reason)
			break
		}
		if reason != nil {
			o.Rejects = append(o.Rejects, record.Reject{Record: r, Reason: storable(reason)})
			o.Omit(first, row)
		} else if row == first {
			if o.Dropped++; m.rows.Job.Default.Time.From != job.FieldClock { // or a partition with nothing to keep would hold the watermark
				o.Filtered = max(o.Filtered, r.Timestamp*1000)
			}
		}
	}
	o.Omit(row, o.Rows.Len()) // those of a record that is read again
	m.rejects = o.Rejects
	return o, stop
}

// storable makes a program's error fit any database's text column, whatever bytes it quotes.
func storable(reason error) string {
	text := reason.Error()
	return strings.ToValidUTF8(strings.ReplaceAll(text[:min(len(text), maxReasonBytes)], "\x00", "\uFFFD"), "\uFFFD")
}

// mapSome maps at least the first record. It stops where offsets do not rise, as among rejects they may not.
func (m *Mapped) mapSome(p record.Partition, records []record.Record) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			err = halt.Errorf(halt.Failed, "%s: Map panicked at offset %d: %v\n%s", p, m.current.Offset, fault, debug.Stack())
		}
	}()
	clear(m.made)
	if m.text, m.made, m.sources = m.text[:0], m.made[:0], m.sources[:0]; m.text == nil || cap(m.text) > maxKeptBytes {
		m.text = make([]byte, 0, mappedBytes) // not nil, or an empty row would be a tombstone
	}
	for i := 0; i < len(records) && len(m.made) < mappedRows && len(m.text) < mappedBytes && (i == 0 || records[i].Offset > m.current.Offset); i++ {
		m.current, m.firstRow, m.firstAt, m.currentIsOversized = &records[i], len(m.made), len(m.text), false
		reason := m.mapper(p, m.current, m.emit)
		if reason == nil && m.currentIsOversized {
			reason = errMappedTooMuch
		}
		if reason != nil {
			m.made, m.text = m.made[:m.firstRow], m.text[:m.firstAt]
		}
		m.sources = append(m.sources, mapping{len(m.made), reason})
	}
	return nil
}

func (m *Mapped) add(row []byte) {
	if len(m.made)-m.firstRow == maxMappedRows || len(m.text)-m.firstAt+len(row) > MaxRecordBytes {
		m.currentIsOversized = true
		return
	}
	made := *m.current
	m.text = append(m.text, row...)
	made.Value = m.text[len(m.text)-len(row):]
	m.made = append(m.made, made)
}
