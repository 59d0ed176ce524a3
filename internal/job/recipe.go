package job

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

	"github.com/weir/weir/internal/record"
)

// Recipe stands for all the settings that turn records into rows. While it is the same, so are a record's row and outcome.
func (j *Job) Recipe() string {
	text := fmt.Sprint(j.Sink.EscapeFormulas, j.Default.recipe())
	for _, name := range slices.Sorted(maps.Keys(j.Topics)) {
		text += fmt.Sprintf("%q%s", name, j.Topics[name].recipe())
	}
	return digest(text)
}

func (t Topic) recipe() string {
	f := t.Format
	text := fmt.Sprintf("%s %q %v %q %q %q %q", t.Timing(), f.Key, f.Infer, f.NewFields, f.Metadata, f.Message, f.KeyMessage)
	for _, c := range f.Columns {
		text += fmt.Sprintf(" %q %s %q %q", c.Name, c.Type, c.From, c.TimeFormat)
	}
	for _, d := range t.Derive {
		text += fmt.Sprintf(" %q=%q", d.Name, d.Text)
	}
	if t.Filter != nil {
		text += fmt.Sprintf(" if %q", t.Filter.Text)
	}
	return text
}

// Timing stands for the settings that give a record its event time.
func (t Topic) Timing() string {
	f := t.Format
	if t.Time.From != FieldClock {
		return string(t.Time.From)
	}
	text := fmt.Sprintf("%q %q %s %q %q %q %v", t.Time.Field, t.Time.Format, t.Time.Zone, f.Value, f.Envelope, f.Delimiter, f.Charset)
	for i, c := range f.Columns {
		if !slices.Equal(c.From, t.Time.Field) {
			continue
		}
		if c.Type.Kind == record.Date { // it says that a number counts days
			text += " date"
		}
		if f.Value.Delimited() {
			text += fmt.Sprint(" at ", i)
		}
	}
	return digest(text)
}

func digest(text string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(text))) }

// TimesOnly returns a job that reads nothing of a record but its event time, and so rejects far fewer.
func (j *Job) TimesOnly() *Job {
	bare := *j
	bare.Default, bare.Topics = j.Default.timesOnly(), map[string]Topic{}
	for name, t := range j.Topics {
		bare.Topics[name] = t.timesOnly()
	}
	return &bare
}

func (t Topic) timesOnly() Topic {
	bare := Topic{Format: t.Format, Time: t.Time}
	f := &bare.Format
	f.Columns, f.Metadata, f.Infer, f.NewFields = nil, nil, false, ""
	if t.Time.From != FieldClock {
		bare.Format = Format{Value: Bytes, Key: Bytes}
		return bare
	}
	for _, c := range t.Format.Columns {
		if slices.Equal(c.From, t.Time.Field) {
			f.Columns = append(f.Columns, c)
		} else if f.Value.Delimited() { // it only holds its place
			c.Type = record.Type{Kind: record.String}
			f.Columns = append(f.Columns, c)
		}
	}
	return bare
}
