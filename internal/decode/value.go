package decode

import (
	"context"
	"fmt"
	"unicode/utf8"

	"github.com/weir/weir/internal/format/charset"
	"github.com/weir/weir/internal/format/csv"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// valueReader reads values into the targets that it was made with, and keeps the text that stands for each.
type valueReader struct {
	fieldReader
	texts []byte // those of the run that are not views of their records
}

// fieldReader is all that differs between encodings.
type fieldReader interface {
	// Read appends one value, or a null, to each target's column, and returns the value as
	// text, which is valid until the next call. An error may leave part of a row, which the caller drops.
	Read(ctx context.Context, value []byte) ([]byte, error)

	// Landed says that the last value that was read has become a row.
	Landed()
}

// Read returns text that is valid until Reset.
func (v *valueReader) Read(ctx context.Context, value []byte) ([]byte, error) {
	text, err := v.fieldReader.Read(ctx, value)
	if err != nil {
		return nil, err
	}
	return v.keep(text, value), nil
}

// keep copies text, unless it is a view of the value that it stands for.
func (v *valueReader) keep(text, value []byte) []byte {
	if len(text) == 0 || len(value) > 0 && &text[len(text)-1] == &value[len(value)-1] {
		return text
	}
	v.texts = append(v.texts, text...)
	return v.texts[len(v.texts)-len(text):]
}

// Held returns the bytes of text that are kept.
func (v *valueReader) Held() int { return len(v.texts) }

// Reset starts another run.
func (v *valueReader) Reset() {
	if v.texts = v.texts[:0]; cap(v.texts) > maxKeptBytes {
		v.texts = nil
	}
}

func (p *plan) newFieldReader(deleter *deleter) (fieldReader, error) {
	switch f := p.Format; {
	case f.Envelope == job.DebeziumEnvelope:
		return p.newChanges(deleter), nil
	case f.Value.Delimited():
		reader, err := csv.NewReader(f.ValueSerde(), f.Columns, p.targets)
		return delimited{reader}, err
	case f.Value == job.String || f.Value == job.Bytes:
		return whole{charsetOf(f.ValueSerde()), p.targets}, nil
	default:
		return p.newDocument(), nil
	}
}

// valueColumns lists the declared columns that come from the value.
func valueColumns(f job.Format) []job.Column {
	if !f.Value.Scalar() {
		return f.Columns
	}
	return []job.Column{{Field: record.Field{Name: job.ValueColumn, Type: wholeType(f.Value)}, From: []string{job.ValueColumn}, TimeFormat: "auto"}}
}

// wholeType is that of a column that takes all of a key or value.
func wholeType(e job.Encoding) record.Type {
	switch e {
	case job.String:
		return record.Type{Kind: record.String}
	case job.Bytes:
		return record.Type{Kind: record.Bytes}
	case job.Long:
		return record.Type{Kind: record.Long}
	case job.Int, job.Short:
		return record.Type{Kind: record.Int}
	case job.Float:
		return record.Type{Kind: record.Float}
	case job.Double:
		return record.Type{Kind: record.Double}
	default:
		return record.Type{Kind: record.JSON}
	}
}

type delimited struct{ reader *csv.Reader }

func (d delimited) Read(_ context.Context, value []byte) ([]byte, error) { return d.reader.Read(value) }
func (delimited) Landed()                                                {}

// whole reads a string or bytes into its column, and into the event time's if it has one.
type whole struct {
	charset *charset.Decoder
	targets []scalar.Target
}

func charsetOf(s job.Serde) *charset.Decoder {
	if !s.Encoding.Text() {
		s.Charset = nil
	}
	return charset.NewDecoder(s.Charset)
}

func (w whole) Read(_ context.Context, value []byte) ([]byte, error) {
	text, err := w.charset.Decode(value)
	if err == nil {
		err = appendBytes(w.targets[0].Column, text)
	}
	for i := 1; i < len(w.targets) && err == nil; i++ {
		err = w.targets[i].AppendText(text)
	}
	if err != nil {
		return nil, fmt.Errorf("value: %w", err)
	}
	return text, nil
}

func (whole) Landed() {}

// appendBytes appends data to a String or Bytes column.
func appendBytes(c *record.Column, data []byte) error {
	if c.Type.Kind == record.String && !utf8.Valid(data) {
		return notUTF8(data)
	}
	c.AppendBytes(data)
	return nil
}

// notUTF8 names the first bad byte of text, counting from 1.
func notUTF8(text []byte) error {
	for i := 0; ; {
		r, size := utf8.DecodeRune(text[i:])
		if r == utf8.RuneError && size == 1 {
			return fmt.Errorf("not a string: byte %d is %02X, which is not UTF-8", i+1, text[i])
		}
		i += size
	}
}
