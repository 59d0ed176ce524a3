package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/bucket"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
)

// partitionKinds are those whose spelling in a path every dialect reads back.
var partitionKinds = []record.Kind{record.Boolean, record.Int, record.Long, record.Date}

// declare gives t its columns and partitions.
func (d *Dialect) declare(t *Table, fields record.Schema, folders []bucket.Folder) {
	if obstacle := t.obstacleTo(folders, fields); obstacle != "" {
		t.note("The table has no partitions, so each query reads every file: %s.", obstacle)
		t.recursive, folders = true, nil
	}
	names := nameSet{}
	for _, folder := range folders {
		kind := record.String
		if i := slices.IndexFunc(fields, func(f record.Field) bool { return f.Name == folder.Column }); i >= 0 && slices.Contains(partitionKinds, fields[i].Type.Kind) {
			kind = fields[i].Type.Kind
		}
		t.Partitions = append(t.Partitions, Column{names.take(folder.Key), d.scalars[kind]})
	}
	for _, f := range fields {
		if t.delimited() {
			t.Columns = append(t.Columns, d.positional(t, f, names))
		} else if names[strings.ToLower(f.Name)] {
			t.note("%q is read from the folders' names, where empty text is null and long text is cut.", f.Name)
		} else if typ := d.fieldType(t, f, "", d.takesColumn); typ != "" {
			t.Columns = append(t.Columns, Column{f.Name, typ})
		}
	}
	if len(t.Columns) == 0 {
		t.note("A table needs a column, so it has one that is always null.")
		t.Columns = []Column{{names.take("nothing"), d.scalars[record.String]}}
	}
}

// obstacleTo says why folders cannot be partitions, or returns "".
func (t *Table) obstacleTo(folders []bucket.Folder, fields record.Schema) string {
	keys := nameSet{}
	for _, folder := range folders {
		if !plain.MatchString(folder.Key) {
			return "not every level of sink.path that varies is KEY=VALUE, with a key of letters, digits and _"
		}
		if keys.take(folder.Key) != folder.Key {
			return fmt.Sprintf("sink.path has the key %q twice", folder.Key)
		}
		hidden := func(f record.Field) bool { return strings.EqualFold(f.Name, folder.Key) && f.Name != folder.Column }
		if !t.delimited() && slices.ContainsFunc(fields, hidden) {
			return fmt.Sprintf("the key %q in sink.path would hide the column of that name", folder.Key)
		}
	}
	return ""
}

// positional declares a field of a CSV file, which cannot be left out but can have any name.
func (d *Dialect) positional(t *Table, f record.Field, names nameSet) Column {
	c := Column{f.Name, d.scalars[record.String]}
	if !d.takesColumn(c.Name) {
		c.Name = plainName(c.Name)
	}
	if c.Name = names.take(c.Name); c.Name != f.Name {
		t.note("The files' %q is named %q here.", f.Name, c.Name)
		t.headerAgrees = false
	}
	if kind := f.Type.Kind; !d.serDes && kind != 0 && kind != record.Bytes && !kind.Nested() {
		c.Type = d.typeOf(t, f.Type, f.Name)
	}
	return c
}

// fieldType returns "" for a field that must be left out, and notes why.
func (d *Dialect) fieldType(t *Table, f record.Field, parent string, takes func(string) bool) string {
	if !takes(f.Name) {
		t.note("%q is left out, since its name cannot be declared. Rename it with format.columns.", parent+f.Name)
		return ""
	}
	return d.typeOf(t, f.Type, parent+f.Name)
}

func (d *Dialect) typeOf(t *Table, typ record.Type, path string) string {
	switch typ.Kind {
	case record.List, record.Map:
		if element := d.typeOf(t, *typ.Element, path); element != "" {
			return fmt.Sprintf(d.nested[typ.Kind], element)
		}
		return ""
	case record.Struct:
		var fields []string
		for _, f := range typ.Fields {
			if inner := d.fieldType(t, f, path+".", d.takesField); inner != "" {
				fields = append(fields, d.quote(f.Name)+d.beforeFieldType+inner)
			}
		}
		if len(fields) == 0 {
			return ""
		}
		return fmt.Sprintf(d.nested[record.Struct], strings.Join(fields, ", "))
	case record.Decimal:
		return strings.ToUpper(typ.String())
	default:
		return d.scalars[d.readAs(t, typ.Kind, path)]
	}
}

// readAs returns the kind that reads what the files hold, or 0 if there is none.
func (d *Dialect) readAs(t *Table, kind record.Kind, path string) record.Kind {
	jsonSerDe := d.serDes && t.Format == job.JSONLines
	switch {
	case kind == 0 && (t.Format == job.Parquet || jsonSerDe):
		t.note("%q is left out, since it has more than one type.", path)
		return 0
	case kind == record.JSON && jsonSerDe:
		t.note("%q is left out, since the JSON SerDe has no type for any JSON.", path)
		return 0
	case kind == 0 || kind == record.JSON:
		return record.String
	case jsonSerDe && (kind == record.Timestamp || kind == record.Bytes):
		t.note("Timestamps are read as ISO 8601 text, and bytes as base64.")
		return record.String
	case kind == record.Timestamp && d.scalars[kind] == "":
		t.note("Timestamps are read as microseconds since 1970, since Hive 2 cannot read Parquet's.")
		return record.Long
	default:
		return kind
	}
}
