package job

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/weir/weir/internal/record"
)

const (
	defaultLateness = 10 * time.Minute
	defaultHorizon  = 24 * time.Hour

	// WindowColumn holds the start of an event-time window.
	WindowColumn = "window_start"

	nameListFix = "list columns' names, such as [id]"
	windowFix   = "write a length such as 1m, or batch, or all"
	measureFix  = "write NAME: FUNCTION(COLUMN), such as spent: sum(total); for arithmetic, make a column under derive"
)

// Window says which records an aggregate takes together.
type Window string

// The windows.
const (
	EventWindow Window = "event" // those in one Length of event time
	BatchWindow Window = "batch"
	AllWindow   Window = "all"
)

// Function is what a measure computes.
type Function string

// The functions.
const (
	Count         Function = "count"
	Sum           Function = "sum"
	Avg           Function = "avg"
	Min           Function = "min"
	Max           Function = "max"
	First         Function = "first"
	Last          Function = "last"
	CountDistinct Function = "count_distinct"
	CollectSet    Function = "collect_set"
	CollectList   Function = "collect_list"
)

var functions = []string{"count", "sum", "avg", "min", "max", "first", "last", "count_distinct", "collect_set", "collect_list"}

// Measure is a column of an aggregate's results.
type Measure struct {
	Name     string
	Function Function
	Input    string // empty for count()
}

// Aggregate turns records into a row for each window and group. The zero value has no Window, and is no aggregate.
type Aggregate struct {
	Window          Window
	Length, Horizon time.Duration // of an EventWindow
	By              []string
	Measures        []Measure
}

// Operand is a column or field that an aggregate reads.
type Operand struct {
	Name    string
	Numeric bool // it is summed
}

// Operands lists what the aggregate reads, once each. Those of By come first.
func (a Aggregate) Operands() (operands []Operand) {
	for _, name := range a.By {
		operands = append(operands, Operand{Name: name})
	}
	for _, m := range a.Measures {
		i := slices.IndexFunc(operands, func(o Operand) bool { return o.Name == m.Input })
		if i < 0 && m.Input != "" {
			i, operands = len(operands), append(operands, Operand{Name: m.Input})
		}
		if m.Function == Sum || m.Function == Avg {
			operands[i].Numeric = true
		}
	}
	return operands
}

// Key lists the columns that tell results apart. A path's column is named by its last key.
func (a Aggregate) Key() (names []string) {
	if a.Window == EventWindow {
		names = append(names, WindowColumn)
	}
	for _, name := range a.By {
		if path, err := SplitPath(name); err == nil {
			name = path[len(path)-1]
		}
		names = append(names, name)
	}
	return names
}

var parseNames = setOf(text(func(name string) (string, error) { return name, nil }, nameListFix))

func parseSpan(text string) (time.Duration, error) {
	span, err := ParseDuration(text)
	if err == nil && span < time.Millisecond {
		err = fmt.Errorf("%s is shorter than 1 ms", quote(text))
	}
	return span, err
}

func (a *Aggregate) readWindow(v value) (err error) {
	if a.Window = Window(strings.ToLower(strings.TrimSpace(v.text))); a.Window != BatchWindow && a.Window != AllWindow {
		a.Window = EventWindow
		if a.Length, err = text(parseSpan, windowFix)(v); err != nil && v.shape == scalar {
			return v.errorf("aggregate.window cannot be %s", quote(v.text)).Try(windowFix)
		}
	}
	return err
}

var call = regexp.MustCompile(`(?i)^\s*(\w+)\s*\(\s*(distinct\s+)?([^()]*?)\s*\)\s*$`)

func parseMeasures(v value) ([]Measure, error) {
	entries, err := v.entries()
	measures := make([]Measure, len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		if err = checkColumnName(entries[i]); err == nil {
			measures[i], err = text(parseMeasure, measureFix)(entries[i])
			measures[i].Name = entries[i].key
		}
	}
	return measures, err
}

func parseMeasure(text string) (Measure, error) {
	parts := call.FindStringSubmatch(text)
	if parts == nil {
		return Measure{}, fmt.Errorf("%s is not one function of one column", quote(text))
	}
	m := Measure{Function: Function(strings.ToLower(parts[1])), Input: parts[3]}
	switch {
	case !slices.Contains(functions, string(m.Function)):
		return m, usage("there is no measure %s: the nearest is %s", quote(parts[1]), record.Nearest(parts[1], functions)).Try("use one of: %s", strings.Join(functions, ", "))
	case parts[2] != "" && m.Function == Count:
		m.Function = CountDistinct
	case parts[2] != "":
		return m, errors.New("only count takes distinct")
	}
	if m.Input == "*" {
		m.Input = ""
	}
	if m.Input == "" && m.Function != Count {
		return m, fmt.Errorf("%s needs a column", m.Function)
	}
	return m, nil
}

// finish holds an aggregate's keys against each other, and against the sink.
func (a *Aggregate) finish(given settings, sink Sink) error {
	section := given["aggregate"]
	if a.Window == EventWindow && !given["aggregate.horizon"].given() {
		a.Horizon = defaultHorizon
	}
	switch {
	case !section.given():
		return nil
	case a.Window == "":
		return section.errorf("aggregate.window is missing").Try(windowFix)
	case len(a.Measures) == 0:
		return section.errorf("aggregate.measures is missing").Try(measureFix)
	case given["aggregate.horizon"].given() && a.Window != EventWindow:
		return given["aggregate.horizon"].errorf("aggregate.horizon is only for windows of event time").Try("remove it")
	case a.Window == AllWindow && sink.Stored():
		return given["aggregate.window"].errorf("running totals are never complete, so they cannot be written to files").Try("use a SQL sink or stdout, or a window with a length")
	case sink.Format == Text:
		return given["sink.format"].errorf("text files hold records' own bytes, which an aggregate has none of").Try("use jsonl, csv, tsv or parquet")
	case len(sink.Key) > 0 && a.Window != BatchWindow && !slices.Equal(slices.Sorted(slices.Values(sink.Key)), slices.Sorted(slices.Values(a.Key()))):
		return given["sink.key"].errorf("the key of this aggregate's table is [%s]", strings.Join(a.Key(), ", ")).Try("remove sink.key")
	}
	names := a.Key()
	for i, m := range a.Measures {
		if names = append(names, m.Name); m.Function == CollectList && a.Window != BatchWindow {
			return given["aggregate.measures"].items[i].errorf("collect_list is only for window: batch, since its list would grow without end").Try("use collect_set")
		}
	}
	for i, name := range names {
		if slices.ContainsFunc(names[:i], func(other string) bool { return strings.EqualFold(name, other) }) {
			return section.errorf("the results would have two columns named %s", quote(name)).Try("rename the measure, or declare a column with `from` and group by that")
		}
	}
	return nil
}

// checkResultNames makes sure that the sink uses only what an aggregate's results hold.
func (a Aggregate) checkResultNames(given settings, sink Sink, used []placeholder) error {
	for _, p := range used {
		if !slices.Contains(a.Key(), p.name) {
			return p.at.errorf("%s uses {%s}, which is not one of aggregate.by", p.at.name, p.name).Try("group by it, or take it out")
		}
	}
	for _, name := range sink.Key {
		if !slices.Contains(a.Key(), name) && !slices.ContainsFunc(a.Measures, func(m Measure) bool { return m.Name == name }) {
			return given["sink.key"].errorf("sink.key has %s, which is not a column of the results", quote(name)).Try("use names from aggregate.by")
		}
	}
	return nil
}
