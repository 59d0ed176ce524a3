package ddl

import (
	"fmt"
	"maps"
	"net/url"
	"path"
	"regexp"
	"strings"
	"unicode"

	"github.com/weir/weir/internal/record"
)

// Dialect is one engine's SQL.
type Dialect struct {
	quoteMark       string
	scalars         map[record.Kind]string
	nested          map[record.Kind]string // formats
	beforeFieldType string
	s3Scheme        string
	serDes          bool // it reads as Hive does, and keeps types in a metastore as Hive spells them
	statements      func(*Table) []string
}

// ParseDialect returns the dialect of that name.
func ParseDialect(name string) (*Dialect, error) {
	d := Dialect{
		quoteMark: "`", beforeFieldType: ": ", s3Scheme: "s3a",
		scalars: map[record.Kind]string{
			record.Boolean: "BOOLEAN", record.Int: "INT", record.Long: "BIGINT", record.Float: "FLOAT", record.Double: "DOUBLE",
			record.String: "STRING", record.Bytes: "BINARY", record.Date: "DATE", record.Timestamp: "TIMESTAMP",
		},
		nested: map[record.Kind]string{record.List: "ARRAY<%s>", record.Map: "MAP<STRING, %s>", record.Struct: "STRUCT<%s>"},
	}
	switch strings.ToLower(strings.TrimSpace(name)) {
	case "spark":
		d.statements = d.spark
	case "hive":
		d.statements, d.serDes = d.hive, true
		delete(d.scalars, record.Timestamp)
	case "trino":
		d.statements, d.serDes, d.quoteMark, d.beforeFieldType, d.s3Scheme = d.trino, true, `"`, " ", "s3"
		maps.Copy(d.scalars, map[record.Kind]string{record.Int: "INTEGER", record.Float: "REAL", record.String: "VARCHAR", record.Bytes: "VARBINARY"})
		d.nested = map[record.Kind]string{record.List: "ARRAY(%s)", record.Map: "MAP(VARCHAR, %s)", record.Struct: "ROW(%s)"}
	default:
		return nil, fmt.Errorf("%q is not spark, hive or trino", name)
	}
	return &d, nil
}

func (d *Dialect) location(sink *url.URL, folder string) string {
	scheme := sink.Scheme
	if scheme == "s3" {
		scheme = d.s3Scheme
	}
	return scheme + "://" + sink.Host + path.Join("/", sink.Path, folder)
}

func (d *Dialect) quote(name string) string {
	if d.serDes { // as a metastore keeps it for a partition, or Spark cannot read that with the JSON SerDe
		name = strings.ToLower(name)
	}
	return d.quoteMark + strings.ReplaceAll(name, d.quoteMark, d.quoteMark+d.quoteMark) + d.quoteMark
}

var plain = regexp.MustCompile(`^\w+$`)

// takesColumn refuses what no quotes protect, since a name may come from anyone's record.
func (d *Dialect) takesColumn(name string) bool {
	if d.serDes && (strings.ContainsAny(name, ".:,") || name != strings.TrimSpace(name)) {
		return false
	}
	return name != "" && escapeRisky(name, "%c.") == name
}

// takesField knows that a metastore keeps a struct's names without quotes.
func (d *Dialect) takesField(name string) bool {
	return d.takesColumn(name) && (!d.serDes || plain.MatchString(name))
}

// escapeRisky spells by a format what SQL shells act on even inside quotes and
// comments: they split at semicolons, and replace ${NAME} with a variable's value.
func escapeRisky(text, format string) string {
	var escaped strings.Builder
	previous := rune(0)
	for _, r := range text {
		if r == ';' || r == '{' && previous == '$' || unicode.IsControl(r) {
			fmt.Fprintf(&escaped, format, r)
		} else {
			escaped.WriteRune(r)
		}
		previous = r
	}
	return escaped.String()
}
