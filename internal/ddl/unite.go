package ddl

import (
	"slices"
	"strings"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// unite returns the columns of all the topics that share the table.
func (t *Table) unite(outputs map[string]Output) (columns record.Schema) {
	if len(t.Topics) > 1 {
		t.note("These topics share a folder, and so a table. For one each, start sink.path with {topic}.")
	}
	for _, topic := range t.Topics {
		o := outputs[topic]
		if len(o.Columns) == 0 {
			t.Format, t.Notes = job.Text, append(t.Notes, "Each line of the files is a row.")
			return record.Schema{{Name: job.ValueColumn, Type: record.Type{Kind: record.String}}}
		}
		if o.Sampled {
			t.note("The columns come from a sample of the records, and others may have more.")
		} else if o.Grows {
			t.note("The columns are inferred. Make the table again when they grow.")
		}
		if t.delimited() && (o.Grows || !slices.EqualFunc(o.Columns, outputs[t.Topics[0]].Columns, sameName)) {
			t.note("Fields are read by position, so files with other columns are misread. Declare one list of format.columns, or use Parquet.")
		}
		columns = t.uniteFields(columns, o.Columns)
	}
	return columns
}

func sameName(a, b record.Field) bool { return strings.EqualFold(a.Name, b.Name) }

func (t *Table) uniteFields(fields, more []record.Field) []record.Field {
	fields = slices.Clone(fields)
	for _, f := range more {
		i := slices.IndexFunc(fields, func(known record.Field) bool { return sameName(known, f) })
		if i < 0 { // even one topic's JSON, as it was sent, may have names inside that differ only in case
			i, fields = len(fields), append(fields, record.Field{Name: f.Name, Type: withoutFields(f.Type)})
		}
		if fields[i].Name != f.Name {
			t.note("%q and %q are one name in SQL, and only the first is sure to be read.", fields[i].Name, f.Name)
		}
		fields[i].Type = t.uniteTypes(fields[i].Type, f.Type)
	}
	return fields
}

func withoutFields(typ record.Type) record.Type {
	if typ.Fields = nil; typ.Element != nil {
		typ.Element = new(withoutFields(*typ.Element))
	}
	return typ
}

// uniteTypes returns a type with no kind for two that clash.
func (t *Table) uniteTypes(a, b record.Type) record.Type {
	if a.Kind != b.Kind || a.Precision != b.Precision || a.Scale != b.Scale {
		return record.Type{}
	}
	if a.Element != nil {
		a.Element = new(t.uniteTypes(*a.Element, *b.Element))
	}
	a.Fields = t.uniteFields(a.Fields, b.Fields)
	return a
}
