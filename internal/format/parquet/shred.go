package parquet

import (
	"bytes"
	"slices"
	"unsafe"

	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/record"
)

// The functions here take values apart into their leaves' pages. Each uses as
// many of columns as the value's type has leaves, and returns the rest.

// places are values of one column whose parents are all there, at one definition level.
type places struct {
	indexes     []int32 // ascending
	repetitions []uint8 // one for each, or none outside lists and maps
	definition  uint8
	lists       uint8 // how many lists and maps they lie in
}

func (p places) slice(from, to int) places {
	if p.indexes = p.indexes[from:to]; p.lists > 0 {
		p.repetitions = p.repetitions[from:to]
	}
	return p
}

func (p places) levels(n int) levels {
	if p.lists == 0 {
		return levels{definition: p.definition}
	}
	return levels{definition: p.definition, repetition: p.repetitions[n]}
}

// addRun adds one or more values. Each stretch with no null or empty one goes down to the leaves at once.
func (w *writer) addRun(columns []column, values *record.Column, run places) (rest []column) {
	if !values.Type.Kind.Nested() {
		w.addScalars(&columns[0], values, run)
		return columns[1:]
	}
	start := 0
	for n, i := range run.indexes {
		if values.Valid[i] && (values.Type.Kind == record.Struct || values.Offsets[i] < values.Offsets[i+1]) {
			continue
		}
		if start < n {
			w.addParts(columns, values, run.slice(start, n))
		}
		at := run.levels(n)
		if values.Valid[i] {
			at.definition++
		}
		rest, start = addAbsent(columns, values, at), n+1
	}
	if start < len(run.indexes) {
		rest = w.addParts(columns, values, run.slice(start, len(run.indexes)))
	}
	return rest
}

// addParts adds structs' fields, lists' elements, or maps' keys and values.
func (w *writer) addParts(columns []column, values *record.Column, run places) []column {
	if run.definition++; values.Type.Kind != record.Struct {
		run = w.entriesOf(values.Offsets, run)
	}
	for _, part := range values.Children {
		columns = w.addRun(columns, part, run)
	}
	return columns
}

// entriesOf is valid until the next call for lists of the same depth.
func (w *writer) entriesOf(offsets []int32, run places) places {
	if int(run.lists) == len(w.entries) {
		w.entries = append(w.entries, places{})
	}
	e := w.entries[run.lists]
	e = places{codec.Reuse(e.indexes), codec.Reuse(e.repetitions), run.definition + 1, run.lists + 1}
	for n, i := range run.indexes {
		repetition := run.levels(n).repetition
		for entry := offsets[i]; entry < offsets[i+1]; entry++ {
			e.indexes, e.repetitions, repetition = append(e.indexes, entry), append(e.repetitions, repetition), e.lists
		}
	}
	w.entries[run.lists] = e
	return e
}

func (w *writer) addScalars(c *column, values *record.Column, run places) {
	present := run.indexes
	if allValid(values.Valid, present) {
		c.page.count += int32(len(present))
	} else {
		w.present = codec.Reuse(w.present)
		for _, i := range run.indexes {
			if values.Valid[i] {
				w.present = append(w.present, i)
				c.page.count++
			} else {
				c.addNull(run.definition)
			}
		}
		present = w.present
	}
	c.page.repetitions = append(c.page.repetitions, run.repetitions...)
	c.page.values = c.appendPlain(c.page.values, values, present)
}

func allValid(valid []bool, run []int32) bool {
	if adjacent(run) {
		// As bytes, they are searched many at a time.
		return bytes.IndexByte(unsafe.Slice((*byte)(unsafe.Pointer(&valid[run[0]])), len(run)), 0) < 0
	}
	return !slices.ContainsFunc(run, func(i int32) bool { return !valid[i] })
}

// addAbsent tells every leaf under a null or empty value how far its path reaches.
func addAbsent(columns []column, values *record.Column, at levels) []column {
	if len(values.Children) == 0 {
		c := &columns[0]
		if c.addNull(at.definition); c.max.repetition > 0 {
			c.page.repetitions = append(c.page.repetitions, at.repetition)
		}
		return columns[1:]
	}
	for _, child := range values.Children {
		columns = addAbsent(columns, child, at)
	}
	return columns
}
