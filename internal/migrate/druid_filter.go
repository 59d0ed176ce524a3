package migrate

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var number = regexp.MustCompile(`^-?\d+(\.\d+)?$`)

// setFilter carries over all of a filter or none of it, since a part could drop what the whole keeps.
func (d *druid) setFilter(filter *setting) {
	if filter == nil {
		return
	}
	columns, notes, derived := slices.Clone(d.columns), len(d.Notes), len(d.job.in("derive").entries)
	text := d.condition(filter)
	if text == "" {
		d.columns, d.Notes, d.job.in("derive").entries = columns, d.Notes[:notes], d.job.in("derive").entries[:derived]
		filter.leave("Weir cannot translate it, so the records that it dropped will land. Write it under filter.")
		return
	}
	d.job.set("filter", text)
	if !d.rollup && len(d.columns) > len(columns) {
		d.note("The fields that the filter reads land as columns too.")
	}
}

// condition returns a filter as an expression, or nothing if there is none for it.
func (d *druid) condition(s *setting) string {
	switch kind := s.get("type").take(); kind {
	case "and", "or":
		var parts []string
		for _, part := range s.get("fields").all() {
			parts = append(parts, "("+d.condition(part)+")")
		}
		if slices.Contains(parts, "()") {
			return ""
		}
		return strings.Join(parts, " "+kind+" ")
	case "not":
		inner := d.condition(s.get("field"))
		if inner == "" {
			return ""
		}
		d.note("The filter's `not` keeps a record that lacks the field, as Druid did before version 28. To drop it, take out `?? false`.")
		return "not ((" + inner + ") ?? false)"
	default:
		field := cmp.Or(s.get("dimension"), s.get("column")).take()
		if d.path(field) == nil || s.get("extractionFn") != nil {
			return ""
		}
		return d.comparison(s, kind, field)
	}
}

func (d *druid) comparison(s *setting, test, field string) string {
	kind := d.kindOf(field)
	if order := cmp.Or(s.get("ordering"), s.get("matchValueType")); order.takeIf("numeric", "long", "float", "double") && kind == "string" {
		kind = "double"
	} else if test == "regex" || test == "bound" && order == nil || order.takeIf("lexicographic", "string") {
		kind = "string"
	} else if order != nil && !order.carried {
		return ""
	}
	column, fits := ref(d.declare(field, kind)), kind != "json" && kind != "timestamp"
	literal := func(value *setting) string {
		if fits = fits && value != nil && value.take() != "" && (kind == "string" || number.MatchString(value.value)); kind == "string" {
			return strconv.Quote(value.peek())
		}
		return value.peek()
	}
	var parts []string
	switch test {
	case "null", "selector", "equals":
		if value := cmp.Or(s.get("value"), s.get("matchValue")); value != nil {
			parts = append(parts, column+" == "+literal(value))
		} else {
			parts = append(parts, column+" is null")
		}
	case "in":
		var values []string
		for _, value := range s.get("values").all() {
			values = append(values, literal(value))
		}
		parts = append(parts, column+" in ["+strings.Join(values, ", ")+"]")
	case "regex":
		_, err := regexp.Compile(s.get("pattern").peek())
		fits = fits && err == nil
		parts = append(parts, "matches("+column+", "+literal(s.get("pattern"))+")")
	case "bound", "range":
		for _, end := range [][2]string{{"lower", " >"}, {"upper", " <"}} {
			if cmp.Or(s.get(end[0]+"Strict"), s.get(end[0]+"Open")).take() != "true" {
				end[1] += "="
			}
			if limit := s.get(end[0]); limit != nil {
				parts = append(parts, column+end[1]+" "+literal(limit))
			}
		}
		fits = fits && s.get("alphaNumeric").take() != "true"
	}
	if !fits {
		return ""
	}
	return strings.Join(parts, " and ")
}
