package migrate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/weir/weir/internal/job"
)

// column is a field of the spec, as format.columns declares it.
type column struct {
	name, field string
	kind        string // empty for a position in a row that nothing has used
}

// unfitInName matches what a path, a list, a measure or an expression would read as its own syntax.
var unfitInName = regexp.MustCompile("[.,*+/()\\[\\]\\\\`]")

func (d *druid) find(field string) *column {
	if i := slices.IndexFunc(d.columns, func(c column) bool { return c.field == field }); i >= 0 {
		return &d.columns[i]
	}
	return nil
}

func (d *druid) taken(name string) bool {
	return slices.ContainsFunc(d.columns, func(c column) bool { return strings.EqualFold(c.name, name) }) ||
		slices.ContainsFunc(d.job.in("derive").entries, func(e *entry) bool { return strings.EqualFold(e.key, name) })
}

func (d *druid) columnName(field string) string {
	name := unfitInName.ReplaceAllString(field, "_")
	for d.taken(name) {
		name += "_"
	}
	if name != field {
		d.note("%s is the column %s.", field, name)
	}
	return name
}

func ref(column string) string {
	return "`" + column + "`"
}

// declare returns the name of a column that holds a field as this type. A field's second type is derived from its first.
func (d *druid) declare(field, kind string, arguments ...string) string {
	c := d.find(field)
	if c == nil {
		d.columns = append(d.columns, column{name: d.columnName(field), field: field})
		c = &d.columns[len(d.columns)-1]
	}
	if c.kind = cmp.Or(c.kind, kind); c.kind == kind {
		return c.name
	}
	input := ref(c.name)
	for _, argument := range arguments {
		input += ", " + strconv.Quote(argument)
	}
	d.job.in("derive").set(c.name+"_"+kind, kind+"("+input+")")
	return c.name + "_" + kind
}

func (d *druid) writeColumns() {
	for _, c := range d.columns {
		to, kind := d.job.in("format", "columns"), cmp.Or(c.kind, "string")
		path := d.path(c.field)
		if path == nil { // a position in a row, whose name a transform has taken
			path = []string{c.field}
		}
		if from := job.JoinPath(path); from == c.name {
			to.set(c.name, kind)
		} else {
			to.in(c.name).set("type", kind)
			to.in(c.name).set("from", from)
		}
	}
}

// declareDimensions returns their columns.
func (d *druid) declareDimensions(dimensions []*setting) (names []string) {
	for _, s := range dimensions {
		field, kind := cmp.Or(s.get("name"), s).take(), s.get("type")
		switch {
		case d.path(field) == nil:
			s.leave(uncomputed)
		case kind == nil || kind.takeIf("string", "long", "float", "double"):
			names = append(names, d.declare(field, strings.ToLower(cmp.Or(kind.peek(), "string"))))
		case !d.rollup && kind.takeIf("json"):
			names = append(names, d.declare(field, "json"))
		default:
			kind.leave("The dimension lands as text, which is JSON for a nested value.")
			names = append(names, d.declare(field, "string"))
		}
	}
	return names
}
