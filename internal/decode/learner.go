package decode

import (
	"cmp"
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/debezium"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/infer"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// maxWriters bounds the schemas that a learner remembers having seen.
const maxWriters = 4096

// Catalog keeps what has been learnt about each topic, so that all lanes and workers agree.
type Catalog interface {
	// Grow replaces a topic's fields with what grow makes of them, and returns that. It may call grow again.
	Grow(ctx context.Context, topic string, grow func(record.Type) record.Type) (record.Type, error)

	// Sample passes on some of a topic's values, from which to choose its first types.
	Sample(ctx context.Context, topic string, see func(value []byte)) error
}

// Unsampled is a catalog that infers from the records in hand alone.
type Unsampled struct{ Catalog }

// Sample implements Catalog.
func (Unsampled) Sample(context.Context, string, func([]byte)) error { return nil }

// learner decodes one topic whose columns are inferred. It reads a run with the columns
// that it has, and if that shows new fields it adds them, and reads the run again.
type learner struct {
	*Topics
	name        string
	topic       job.Topic
	translators translators
	events      *debezium.Reader // nil unless the values are Debezium's

	decoder       *Decoder
	learnt        record.Type
	version       int
	growing       bool
	warned        bool
	warnedOfTypes bool

	// What the run has shown.
	sample  *infer.Sample
	writers []*record.Type
	rescued string
	known   map[*record.Type]bool // the writers' types that have been learnt from
}

func (l *learner) Decode(ctx context.Context, p record.Partition, records []record.Record) (record.Outcomes, error) {
	if l.decoder == nil {
		if err := l.begin(ctx, records); err != nil {
			return record.Outcomes{Rows: new(record.Rows)}, err
		}
	}
	l.rescued = ""
	outcomes, stop := l.decoder.Decode(ctx, p, records)
	if l.sample != nil || len(l.writers) > 0 {
		before := l.version
		if err := l.learn(ctx); err != nil {
			return record.Outcomes{Rows: new(record.Rows)}, err
		}
		if l.version > before {
			// Only as far as before: a record further on may have more to teach.
			l.rescued = ""
			outcomes, stop = l.decoder.Decode(ctx, p, records[:outcomes.Counts().Read()])
			l.sample, l.writers = nil, nil
		}
	}
	if l.rescued != "" && !l.warned {
		l.warned = true
		l.Log.Warn("keeping values that fit no column in "+job.RescuedColumn, "topic", l.name, "first", l.rescued)
	}
	return outcomes, stop
}

// begin takes up the topic's schema. If it has none, a wide sample makes better
// first types than one run would: a price of 10 does not show that 10.5 will follow.
func (l *learner) begin(ctx context.Context, records []record.Record) error {
	l.known = map[*record.Type]bool{}
	learnt, err := l.Catalog.Grow(ctx, l.name, func(t record.Type) record.Type { return t })
	if err != nil {
		return err
	}
	unknown := slices.ContainsFunc(pinnedFields(l.topic), func(t record.Type) bool {
		return !reflect.DeepEqual(infer.Grow(learnt, t, l.topic.Format.Columns), learnt)
	}) || slices.ContainsFunc(l.topic.TableKey, func(name string) bool { // a delete may come before any row
		return !l.topic.Names(name) && infer.At(learnt, []string{name}).Kind == 0
	})
	if !unknown && (len(learnt.Fields) > 0 || len(l.topic.Format.Columns) > 0) {
		return l.adopt(learnt)
	}
	var outage error
	see := func(value []byte) {
		if outage == nil && value != nil && len(value) <= MaxRecordBytes {
			outage = l.preview(ctx, value)
		}
	}
	for i := range records {
		see(records[i].Value)
	}
	if outage == nil {
		err = l.Catalog.Sample(ctx, l.name, see)
	}
	if err = cmp.Or(outage, err); err != nil {
		return err
	}
	return l.learn(ctx)
}

// preview learns from a value that is not being landed. It returns only outages.
func (l *learner) preview(ctx context.Context, value []byte) error {
	text, writer, err := l.translators.value.Translate(ctx, value)
	if _, outage := errors.AsType[*format.Outage](err); outage {
		return err
	}
	if err == nil && l.events != nil {
		var event debezium.Event
		event, err = l.events.Open(text, writer)
		text, writer = event.Row, event.Type
	}
	if err == nil && text != nil {
		l.note(text, writer, true)
	}
	return nil
}

func (l *learner) witness(s *sighting) {
	if s.Text != nil && !l.warned && l.rescued == "" {
		l.rescued = scalar.Excerpt(s.Text)
	}
	if l.growing {
		l.note(s.object, s.writer, s.FirstNew != nil)
	}
}

// note keeps what there is to learn from a record: its writer's type, or else its new fields.
func (l *learner) note(text []byte, writer *record.Type, hasNew bool) {
	switch {
	case writer != nil:
		if !l.known[writer] && !slices.Contains(l.writers, writer) {
			l.writers = append(l.writers, writer)
		}
	case hasNew:
		if l.sample == nil {
			l.sample = new(infer.Sample)
		}
		l.sample.Observe(text)
	}
}

// learn adds what has been noted to the catalog, and takes up the result.
func (l *learner) learn(ctx context.Context) error {
	var seen []record.Type
	for _, writer := range l.writers {
		seen = append(seen, wrapType(*writer))
	}
	if l.sample != nil {
		seen = append(seen, l.sample.Type())
		l.warnOfTypes()
	}
	if l.decoder == nil {
		l.doubtOperands(seen)
	}
	writers := l.writers
	l.sample, l.writers = nil, nil
	grow := func(t record.Type) record.Type {
		more := pinnedFields(l.topic)
		if l.takesNew(t) {
			more = slices.Concat(seen, more)
		}
		for _, fields := range more {
			t = infer.Grow(t, fields, slices.Concat(l.topic.Format.Columns, replacedFields(l.topic)))
		}
		return t
	}
	if l.decoder == nil || !reflect.DeepEqual(grow(l.learnt), l.learnt) {
		learnt, err := l.Catalog.Grow(ctx, l.name, grow)
		if err == nil {
			err = l.adopt(learnt)
		}
		if err != nil {
			return err
		}
	}
	if len(l.known) > maxWriters {
		clear(l.known)
	}
	for _, writer := range writers {
		l.known[writer] = true
	}
	return nil
}

func (l *learner) warnOfTypes() {
	if l.events != nil && !l.warnedOfTypes {
		l.warnedOfTypes = true
		l.Log.Warn("the change events carry no schema, so undeclared columns hold what was sent: a date is a count of days, and a decimal may be base64", "topic", l.name)
	}
}

// doubtOperands warns of the fields that an aggregate reads, and that a topic's sample lacks.
func (l *learner) doubtOperands(seen []record.Type) {
	for _, o := range l.topic.Operands {
		path, err := job.SplitPath(o.Name)
		if err == nil && !l.topic.Names(o.Name) && !slices.ContainsFunc(seen, func(t record.Type) bool { return infer.At(t, path).Kind != 0 }) {
			l.Log.Warn("the aggregate reads a field that no sampled record has; if it is misspelt, it is always null", "topic", l.name, "field", o.Name)
		}
	}
}

// takesNew reports whether a schema may grow. Unless new fields are added, only its first version is inferred.
func (l *learner) takesNew(learnt record.Type) bool {
	return l.topic.Format.NewFields == job.AddNew || len(learnt.Fields) == 0
}

func (l *learner) adopt(learnt record.Type) error {
	topic := l.topic
	topic.Format.Columns = infer.Columns(topic.Format.Columns, learnt, reservedNames(topic))
	topic.Format.Columns = slices.DeleteFunc(topic.Format.Columns, func(c job.Column) bool {
		return c.Inferred && slices.ContainsFunc(topic.Derive, func(d job.Derived) bool { return d.Name == c.Key })
	})
	if l.takesNew(learnt) {
		topic.Format.NewFields = job.AddNew
	}
	decoder, err := (&plan{Topic: topic, translators: l.translators, witness: l.witness, learnt: learnt}).decoder(l.Buckets, l.Now)
	if err != nil {
		return err
	}
	l.version++
	l.decoder, l.learnt, decoder.rows.Version = decoder, learnt, l.version
	l.growing = l.takesNew(learnt) && infer.Count(learnt) < infer.MaxColumns
	if infer.Count(learnt) >= infer.MaxColumns {
		l.Log.Warn("the topic has as many inferred columns as it can", "topic", l.name, "limit", infer.MaxColumns)
	}
	return nil
}

func reservedNames(topic job.Topic) []string {
	names := []string{job.RescuedColumn}
	if topic.Timed {
		names = append(names, job.EventTimeColumn)
	}
	if topic.HasOperation() {
		names = append(names, job.OperationColumn)
	}
	for _, m := range topic.Format.Metadata {
		names = append(names, m.Column())
	}
	for _, d := range topic.Derive {
		names = append(names, d.Name)
	}
	return names
}

// replacedFields are those that derived columns take the places of, so that email: sha256(email) lands no address.
func replacedFields(topic job.Topic) (fields []job.Column) {
	for _, d := range topic.Derive {
		fields = append(fields, job.Column{Field: record.Field{Type: record.Type{Kind: record.JSON}}, From: []string{d.Name}})
	}
	return fields
}
