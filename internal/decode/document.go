package decode

import (
	"context"
	"fmt"
	"slices"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/json"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/format/serde"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// translators outlive a topic's decoders, and so do the schemas that they have fetched.
type translators struct{ value, key format.Translator }

func newTranslators(topic job.Topic) (t translators, err error) {
	value := topic.Format.ValueSerde()
	if e := topic.Format.Envelope; (e == "" || e == job.AutoEnvelope) && readsEnvelope(topic) {
		value.Envelope = job.NoEnvelope
	}
	if t.value, err = serde.NewTranslator(value); err != nil {
		return t, err
	}
	t.key, err = serde.NewTranslator(topic.Format.KeySerde())
	return t, err
}

// readsEnvelope reports whether the job would want a Kafka Connect record whole.
func readsEnvelope(topic job.Topic) bool {
	inPayload := func(path []string) bool { return len(path) > 0 && path[0] == "payload" }
	return topic.Format.Verbatim() || inPayload(topic.Time.Field) ||
		slices.ContainsFunc(topic.Format.Columns, func(c job.Column) bool { return inPayload(c.From) })
}

// document reads the encodings that are JSON, or are translated to it.
type document struct {
	translator format.Translator
	reader     *json.Reader
	shortcut   format.Shortcut // nil if the encoding has none, or the sink wants the values' text
	newFields  job.NewFields
	rescued    *record.Column // nil unless columns are inferred
	witness    witness

	wrapped  []byte
	last     sighting
	offering bool
	direct   bool // the offered values are with the shortcut
}

// witness is told of each row, where columns are inferred.
type witness func(*sighting)

// sighting is a record, as JSON that is valid until the next is read.
type sighting struct {
	object []byte
	writer *record.Type // as its schema has it, if it has one
	json.Leftovers
}

func (p *plan) newDocument() *document {
	d := &document{translator: p.translators.value, reader: json.NewReader(p.targets), newFields: p.Format.NewFields, rescued: p.rescued, witness: p.witness}
	if s, ok := d.translator.(format.Shortcutter); ok && !p.KeepsText && len(p.rows.Schema) > 0 {
		d.shortcut = s.NewShortcut(p.targets, d.mindsNewFields())
	}
	return d
}

func (d *document) mindsNewFields() bool {
	return d.newFields == job.RejectNew || d.rescued != nil && d.newFields == job.AddNew
}

func (d *document) Read(ctx context.Context, value []byte) ([]byte, error) {
	text, writer, err := d.translator.Translate(ctx, value)
	if err != nil {
		return nil, err
	}
	return d.fill(text, writer)
}

// fill is Read for a value that is translated already.
func (d *document) fill(text []byte, writer *record.Type) (_ []byte, err error) {
	object := text
	if writer != nil && writer.Kind != record.Struct {
		d.wrapped = wrap(d.wrapped[:0], text)
		object = d.wrapped
		_, err = d.reader.Read(object)
	} else {
		text, err = d.reader.Read(text)
	}
	if err != nil || d.rescued == nil && d.newFields != job.RejectNew {
		return text, err
	}
	d.last.object, d.last.writer = object, writer
	return text, d.keepLeftovers()
}

// wrap makes a record of a value that has no fields.
func wrap(dst, value []byte) []byte {
	return append(append(append(dst, `{"`+job.ValueColumn+`":`...), value...), '}')
}

// wrapType is the type of what wrap makes.
func wrapType(t record.Type) record.Type {
	if t.Kind == record.Struct {
		return t
	}
	return record.Type{Kind: record.Struct, Fields: []record.Field{{Name: job.ValueColumn, Type: t}}}
}

func (d *document) keepLeftovers() (err error) {
	left := &d.last.Leftovers
	*left, err = d.reader.Leftovers(d.last.object, d.newFields == job.AddNew || d.newFields == job.RejectNew)
	switch {
	case err != nil:
		return err
	case left.FirstNew != nil && d.newFields == job.RejectNew:
		return fmt.Errorf("field %s: no column holds it, and new_fields is reject", scalar.Excerpt(left.FirstNew))
	case d.rescued == nil:
	case left.Text == nil:
		d.rescued.AppendNull()
	default:
		d.rescued.AppendBytes(left.Text)
	}
	return nil
}

func (d *document) Landed() {
	if d.witness != nil {
		d.witness(&d.last)
	}
}
