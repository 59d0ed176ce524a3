package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/weir/weir/internal/job"
)

const csvSerDeNote = "The CSV SerDe reads every field as text, and null as empty. It cannot read a value that has a line break."

func (d *Dialect) spark(t *Table) []string {
	source := map[job.FileFormat]string{job.Parquet: "parquet", job.JSONLines: "json", job.Text: "text", job.CSVFile: "csv", job.TSVFile: "csv"}[t.Format]
	var options []string
	if t.delimited() {
		// Any nullValue but the default keeps "" from being null.
		options = []string{"sep " + hiveText(t.delimiter()), "header 'true'", `escape '"'`, "multiLine 'true'", `nullValue '\uFFFF'`}
		if t.headerAgrees {
			options = append(options, "enforceSchema 'false'") // a file with other columns fails the query
		}
	}
	if t.recursive {
		options = append(options, "recursiveFileLookup 'true'")
	}
	create := "CREATE TABLE " + d.quote(t.Name) + " " + d.declarations(t.Columns, t.Partitions) + "\nUSING " + source
	if len(options) > 0 {
		create += "\nOPTIONS " + list(options)
	}
	if len(t.Partitions) > 0 {
		create += "\nPARTITIONED BY (" + spellNames(t.Partitions, d.quote) + ")"
	}
	return d.withRepair(t, create+"\nLOCATION "+hiveText(t.Location))
}

func (d *Dialect) hive(t *Table) []string {
	create := "CREATE EXTERNAL TABLE " + d.quote(t.Name) + " " + d.declarations(t.Columns)
	if len(t.Partitions) > 0 {
		create += "\nPARTITIONED BY " + d.declarations(t.Partitions)
	}
	storage, properties := "TEXTFILE", ""
	switch t.Format {
	case job.Parquet:
		storage = "PARQUET"
	case job.JSONLines:
		create += serDe("org.apache.hive.hcatalog.data.JsonSerDe")
	case job.Text: // each line is whole, and none is null
		create += serDe("org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", "'serialization.last.column.takes.rest' = 'true'", `'serialization.null.format' = '\n'`)
	default: // the SerDe must have an escape, and DEL is the least likely
		create += serDe("org.apache.hadoop.hive.serde2.OpenCSVSerde", "'separatorChar' = "+hiveText(t.delimiter()), `'escapeChar' = '\177'`)
		properties = "\nTBLPROPERTIES ('skip.header.line.count' = '1')"
		t.note(csvSerDeNote)
	}
	create += "\nSTORED AS " + storage + "\nLOCATION " + hiveText(t.Location) + properties
	if t.recursive {
		t.note("Each session that reads it needs the SET statements.")
		return []string{"SET mapreduce.input.fileinputformat.input.dir.recursive=true", "SET hive.mapred.supports.subdirectories=true", create}
	}
	return d.withRepair(t, create)
}

func serDe(class string, properties ...string) string {
	clause := "\nROW FORMAT SERDE '" + class + "'"
	if len(properties) > 0 {
		clause += "\nWITH SERDEPROPERTIES " + list(properties)
	}
	return clause
}

func (d *Dialect) withRepair(t *Table, create string) []string {
	return t.withDiscovery(create, "MSCK REPAIR TABLE "+d.quote(t.Name))
}

func (t *Table) withDiscovery(create, discover string) []string {
	if len(t.Partitions) == 0 {
		return []string{create}
	}
	t.note("Run the last statement again to find new partitions.")
	return []string{create, discover}
}

func (d *Dialect) trino(t *Table) []string {
	storage := map[job.FileFormat]string{job.Parquet: "PARQUET", job.JSONLines: "JSON", job.Text: "TEXTFILE", job.CSVFile: "CSV", job.TSVFile: "CSV"}[t.Format]
	properties := []string{"format = '" + storage + "'", "external_location = " + trinoText(t.Location)}
	if t.delimited() {
		properties = append(properties, "csv_separator = "+trinoText(t.delimiter()), "csv_escape = "+trinoText("\x7f"), "skip_header_line_count = 1")
		t.note(csvSerDeNote)
	}
	if len(t.Partitions) > 0 {
		properties = append(properties, "partitioned_by = ARRAY["+spellNames(t.Partitions, func(key string) string { return trinoText(strings.ToLower(key)) })+"]")
	}
	if t.recursive {
		t.note("The catalog needs hive.recursive-directories=true.")
	}
	create := "CREATE TABLE " + d.quote(t.Name) + " " + d.declarations(t.Columns, t.Partitions) + "\nWITH " + list(properties)
	return t.withDiscovery(create, fmt.Sprintf("CALL system.sync_partition_metadata(current_schema, %s, 'ADD', false)", trinoText(t.Name)))
}

func (t *Table) delimiter() string {
	if t.Format == job.TSVFile {
		return "\t"
	}
	return ","
}

func (d *Dialect) declarations(lists ...[]Column) string {
	var lines []string
	for _, c := range slices.Concat(lists...) {
		lines = append(lines, d.quote(c.Name)+" "+c.Type)
	}
	return list(lines)
}

func list(items []string) string { return "(\n  " + strings.Join(items, ",\n  ") + "\n)" }

func spellNames(columns []Column, spell func(string) string) string {
	var names []string
	for _, c := range columns {
		names = append(names, spell(c.Name))
	}
	return strings.Join(names, ", ")
}

var hiveEscapes = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// hiveText is a string in Hive's and Spark's SQL.
func hiveText(text string) string {
	return "'" + escapeRisky(hiveEscapes.Replace(text), `\u%04X`) + "'"
}

func trinoText(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if escapeRisky(text, `\%04X`) == text {
		return quoted
	}
	return "U&" + escapeRisky(strings.ReplaceAll(quoted, `\`, `\\`), `\%04X`)
}
