package job

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// newTopic carries over the zone and the lateness.
func newTopic(t Time) Topic {
	return Topic{Format: Format{Value: JSON, Key: Bytes}, Time: Time{Zone: t.Zone, Lateness: t.Lateness}}
}

// finishTopics reads per_topic, and checks each topic's settings against the sink, whose templates use columns.
func (j *Job) finishTopics(given settings, columns []placeholder, dir string) error {
	entries, err := given["per_topic"].entries()
	if err != nil {
		return err
	}
	if err := j.Default.Time.finish(given); err != nil {
		return err
	}
	j.Topics = make(map[string]Topic, len(entries))
	for _, entry := range entries {
		topic, inForce, err := j.readTopic(entry, given, dir)
		if err == nil {
			topic.chooseShape(j)
			err = topic.check(inForce, j.Sink, columns)
		}
		if err != nil {
			return err
		}
		j.Topics[entry.key] = topic.withTimeFormats()
	}
	if j.Default.chooseShape(j); j.UsesDefault() {
		err = j.Default.check(given, j.Sink, columns)
	}
	j.Default = j.Default.withTimeFormats()
	return err
}

// UsesDefault reports whether any topic can meet the job's own sections, rather than per_topic's.
func (j *Job) UsesDefault() bool {
	return j.Source.Pattern != nil || len(j.Topics) < len(j.Source.Topics)
}

// chooseShape decides whether columns are inferred, or records land as they were sent.
func (t *Topic) chooseShape(j *Job) {
	f, output := &t.Format, j.Sink.Format
	if t.DedupeKey, t.Operands = j.Dedupe.Key, j.Aggregate.Operands(); j.Aggregate.Window == "" {
		t.TableKey = j.Sink.Key
	}
	t.Timed, t.KeepsText = j.Sink.Kind == Iceberg, output == Text
	asSent := output == Text || output == JSONLines && f.Value == JSON && len(f.Metadata)+len(t.Derive)+len(t.Operands) == 0 && f.NewFields == ""
	asSent = asSent && f.Envelope != DebeziumEnvelope
	switch {
	case !f.Value.NamesFields():
	case len(f.Columns) > 0:
		f.Infer = f.NewFields == AddNew
	case !asSent:
		f.Infer, f.NewFields = true, cmp.Or(f.NewFields, AddNew)
	}
}

// HasOperation reports whether rows have the OperationColumn. A table with a key applies changes instead.
func (t Topic) HasOperation() bool {
	return t.Format.Envelope == DebeziumEnvelope && len(t.TableKey) == 0
}

// readTopic returns one topic's settings, and where each of those in force was given.
func (j *Job) readTopic(v value, jobs settings, dir string) (Topic, settings, error) {
	if !topicName.MatchString(v.key) || !j.Source.Reads(v.key) {
		return Topic{}, nil, v.errorf("per_topic names %s, which the source does not read", quote(v.key)).Try("name one of the source's topics exactly, or remove it")
	}
	t := newTopic(j.Default.Time)
	own, err := topicKeys(&t, dir).read(v)
	if err != nil {
		return t, nil, err
	}
	if !own["format"].given() {
		t.Format = j.Default.Format
	}
	if !own["time"].given() {
		t.Time = j.Default.Time
	}
	if !own["filter"].given() {
		t.Filter = j.Default.Filter
	}
	if !own["derive"].given() {
		t.Derive = j.Default.Derive
	}
	inForce := maps.Clone(jobs)
	maps.DeleteFunc(inForce, func(name string, _ value) bool {
		section, _, _ := strings.Cut(name, ".")
		return own[section].given()
	})
	maps.Copy(inForce, own)
	return t, inForce, t.Time.finish(inForce)
}

// withTimeFormats fills in the formats not given. The time field and a column
// that holds it read the same text, so a format given for one serves both.
func (t Topic) withTimeFormats() Topic {
	t.Format.Columns = slices.Clone(t.Format.Columns)
	for i := range t.Format.Columns {
		c := &t.Format.Columns[i]
		if slices.Equal(c.From, t.Time.Field) {
			t.Time.Format = cmp.Or(t.Time.Format, c.TimeFormat)
			c.TimeFormat = cmp.Or(c.TimeFormat, t.Time.Format)
		}
		c.TimeFormat = cmp.Or(c.TimeFormat, autoFormat)
	}
	t.Time.Format = cmp.Or(t.Time.Format, autoFormat)
	return t
}

func (t Topic) check(given settings, sink Sink, columns []placeholder) error {
	if err := cmp.Or(t.Format.check(given), t.checkFields(given), t.checkNames(given), t.checkOutput(given, sink.Format), t.checkUses(given)); err != nil {
		return err
	}
	for _, p := range columns {
		if err := t.checkPlaceholder(p, given); err != nil {
			return err
		}
	}
	return nil
}

func (t Topic) checkFields(given settings) error {
	field := given["time.field"]
	if field.given() && t.Format.Value.Scalar() && !slices.Equal(t.Time.Field, []string{ValueColumn}) {
		return t.Format.scalarError(field, given)
	}
	namesColumn := slices.ContainsFunc(t.Format.Columns, func(c Column) bool { return slices.Equal([]string{c.Name}, t.Time.Field) })
	isRead := slices.ContainsFunc(t.Format.Columns, func(c Column) bool { return slices.Equal(c.From, t.Time.Field) })
	if namesColumn && !isRead {
		return field.errorf("%s is a path into the record, but %s is a column that is read from another", field.name, quote(field.text)).
			Try("give the column's `from` as the field")
	}
	if field.given() && t.Format.Value.Delimited() && !isRead {
		return field.errorf("%s is %s, which is not one of the columns", field.name, quote(field.text)).Try("use a column's exact name")
	}
	return nil
}

// checkNames refuses columns that readers could not tell apart.
func (t Topic) checkNames(given settings) error {
	taken := map[string]string{}
	for _, m := range t.Format.Metadata {
		taken[m.Column()] = "the one that metadata adds for " + string(m)
	}
	if t.Format.Infer {
		taken[RescuedColumn] = "the one for values that fit no other"
	}
	if t.HasOperation() {
		taken[OperationColumn] = "the one for a change event's operation"
	}
	if t.Format.Value.Scalar() {
		taken[ValueColumn] = "the record's value"
	}
	for i, c := range t.Format.Columns {
		if other, ok := taken[strings.ToLower(c.Name)]; ok {
			return given["format.columns"].items[i].errorf("the column %s clashes with %s", c.Name, other).Try("rename it, and give its key with `from`")
		}
		taken[strings.ToLower(c.Name)] = "one of format.columns"
	}
	for i, d := range t.Derive {
		if other, ok := taken[strings.ToLower(d.Name)]; ok {
			return given["derive"].items[i].errorf("the derived column %s clashes with %s", d.Name, other).Try("rename one of them")
		}
		taken[strings.ToLower(d.Name)] = "another derived one"
	}
	return nil
}

func (t Topic) checkOutput(given settings, output FileFormat) error {
	if output == Text && t.Format.Envelope == DebeziumEnvelope {
		return given["format.envelope"].errorf("text files hold only each value's bytes, so they cannot say what a change did").Try("use sink.format jsonl, tsv or parquet")
	}
	for _, key := range []string{"format.metadata", "derive"} {
		if v := given[key]; output == Text && len(v.items)+len(v.text) > 0 {
			return v.errorf("%s has no place in text files, which hold only each value's bytes", v.name).Try("use sink.format tsv, jsonl or parquet, or remove it")
		}
	}
	return nil
}
