package draft

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

const maxTypeWidth = 70 // a longer struct has a line for each field

// String returns the job file.
func (d *Draft) String() string {
	var p Page
	p.Comment("# ", fmt.Sprintf("Drafted by weir init from %s of the oldest and newest records of %s. %s", humanize.Comma(int64(d.sampled)), d.Topic, d.Outcome))
	p.Line("# See the rows with `weir sample FILE`, and land them with `weir run FILE`.")
	if len(d.Doubts) > 0 {
		p.Line("#\n# Unsure:")
	}
	for _, doubt := range d.Doubts {
		p.Comment("# - ", doubt)
	}
	p.Set("\nname", d.Topic[:min(len(d.Topic), job.MaxNameBytes)])
	d.writeSource(&p)
	d.writeFormat(&p)
	d.writeTime(&p)
	d.writeSink(&p)
	return p.String()
}

func (d *Draft) writeSource(p *Page) {
	p.Line("\nsource:")
	p.Set("  brokers", strings.Join(d.Brokers, ","))
	p.Line("  topics: [%s]", Quote(d.Topic))
	p.Set("  properties", d.Properties)
}

func (d *Draft) writeFormat(p *Page) {
	f := d.Format
	p.Line("\nformat:")
	p.Set("  value", string(f.Value))
	if d.keyed {
		p.Set("  key", string(f.Key))
	}
	if d.keyed && !d.changes() { // a change's row holds its key
		p.Line("  metadata: [key] # as the column _key; also topic, partition, offset, timestamp, headers")
	}
	if d.Registry != "" && (f.Value.HasSchema() || f.Key.HasSchema()) {
		p.Line("  registry: %s", strconv.Quote(d.Registry))
	}
	p.Set("  schema", f.Schema)
	p.Set("  message", f.Message)
	p.Set("  key_schema", f.KeySchema)
	p.Set("  key_message", f.KeyMessage)
	p.Set("  envelope", string(f.Envelope))
	if f.Delimiter != 0 {
		p.Set("  delimiter", string(f.Delimiter))
	}
	if f.Charset != nil && (f.Value.Text() || f.Key.Text()) {
		name, _ := htmlindex.Name(f.Charset) // it came from the same index
		p.Set("  encoding", name)
	}
	if len(f.Columns) == 0 {
		return
	}
	if f.Value.NamesFields() {
		p.Line("  new_fields: add # a field that is not listed becomes a column too; or ignore, reject")
	}
	p.Line("  columns: # a value that does not fit its column rejects the record")
	for _, c := range f.Columns {
		writeColumn(p, c)
	}
}

func writeColumn(p *Page, c job.Column) {
	from, format := job.JoinPath(c.From), strings.TrimPrefix(c.TimeFormat, autoFormat)
	if from == c.Name && format == "" {
		writeType(p, "    ", Quote(c.Name), c.Type)
		return
	}
	p.Line("    %s:", Quote(c.Name))
	writeType(p, "      ", "type", c.Type)
	if from != c.Name {
		p.Set("      from", from)
	}
	p.Set("      format", format)
}

func writeType(p *Page, indent, key string, t record.Type) {
	if text := t.Indented(indent+"  ", maxTypeWidth); strings.Contains(text, "\n") {
		p.Line("%s%s: |-\n%s  %s", indent, key, indent, Literal(text))
	} else {
		p.Set(indent+key, text)
	}
}

func (d *Draft) writeTime(p *Page) {
	p.Line("\ntime: # the event time, which chooses each record's folder")
	switch {
	case d.clock != nil:
		p.Set("  field", job.JoinPath(d.clock.path))
		p.Set("  format", strings.TrimPrefix(d.clock.format, autoFormat))
	case d.wallClock:
		p.Line("  from: clock")
	default:
		p.Line("  from: kafka # the record's timestamp; or field: NAME")
	}
	p.Line("  zone: UTC # for folders, and for times that carry no offset")
}

func (d *Draft) writeSink(p *Page) {
	p.Line("\nsink:")
	p.Set("  url", d.Sink)
	p.Line("  format: parquet")
	// Readers let a folder's name hide a column of the same name.
	folder := func(name string) string {
		for slices.ContainsFunc(d.Format.Columns, func(c job.Column) bool { return strings.EqualFold(c.Name, name) }) {
			name = "event_" + name
		}
		return name
	}
	path := "{topic}/" + folder("dt") + "={time:yyyy-MM-dd}"
	if d.clock == nil || d.clock.hasClock {
		path += "/" + folder("hour") + "={time:HH}"
	}
	p.Set("  path", path)
}
