package avro

import (
	"slices"
	"time"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/format/spell"
	"github.com/weir/weir/internal/record"
)

// A flat record whose fields have their columns' types needs no JSON on its way, which saves
// most of its decoding. Any other schema or value is left to Translate.

const (
	// maxRoutes bounds the schemas that a shortcut remembers.
	maxRoutes = 64

	// maxShortRecord leaves the limit on a record's JSON to Translate.
	maxShortRecord = 64 << 10

	// Times in the years 1970 to 9999 are spelled in a form that reads back unchanged.
	daysTo10000   = 2_932_897
	microsTo10000 = daysTo10000 * 24 * int64(time.Hour/time.Microsecond)
)

type shortcut struct {
	*translator
	targets   []scalar.Target
	newFields bool

	routes map[*schema]*route // nil for a schema that has none
	last   *route
	batch  batch
}

// route says where each of a schema's fields goes.
type route struct {
	schema *schema
	steps  []step
	absent []*record.Column // those that no field fills
}

type step struct {
	whole, value *node // value is the branch that is not null, or else the whole
	targets      []*scalar.Target
}

// NewShortcut implements format.Shortcutter.
func (t *translator) NewShortcut(targets []scalar.Target, newFields bool) format.Shortcut {
	return &shortcut{translator: t, targets: targets, newFields: newFields, routes: map[*schema]*route{}}
}

func (s *shortcut) Offer(data []byte) (*record.Type, bool) {
	writer := s.file
	if writer == nil || likelyFramed(data) {
		if s.registry == nil {
			return nil, false
		}
		var known bool
		if writer, data, known = s.registry.Known(data); !known {
			return nil, false
		}
	}
	b := &s.batch
	if b.count == len(b.records) || len(data) > maxShortRecord || b.count > 0 && writer != s.last.schema || s.routeOf(writer) == nil {
		return nil, false
	}
	b.records[b.count], b.at[b.count] = data, 0
	b.count++
	return &writer.columns, true
}

func (s *shortcut) ReadOffered() (read int) {
	b := &s.batch
	if b.count == 0 {
		return 0
	}
	rows, end := s.targets[0].Column.Len(), b.count
	for i := range s.last.steps {
		end = s.last.steps[i].take(b, &s.walker, end)
	}
	for ; read < end && b.at[read] == len(b.records[read]); read++ {
		for _, c := range s.last.absent {
			c.AppendNull()
		}
	}
	for _, t := range s.targets {
		t.Column.Truncate(rows + read)
	}
	clear(b.records[:b.count]) // they would keep a fetch alive
	b.count = 0
	return read
}

// take reads one field of the batch's records up to end, and returns the first that it declines.
func (st *step) take(b *batch, w *walker, end int) int {
	if len(st.targets) == 0 {
		return b.skip(w, st.whole, end)
	}
	start := b.at
	for _, t := range st.targets {
		if b.at = start; st.whole == st.value {
			end = b.fill(t, st.value, 0, end)
		} else {
			end = b.fillNullable(t, st.whole, st.value, end)
		}
	}
	return end
}

func (s *shortcut) routeOf(writer *schema) *route {
	if s.last != nil && s.last.schema == writer {
		return s.last
	}
	r, met := s.routes[writer]
	if !met {
		if len(s.routes) == maxRoutes {
			clear(s.routes)
		}
		r = s.newRoute(writer)
		s.routes[writer] = r
	}
	s.last = r
	return r
}

func (s *shortcut) newRoute(writer *schema) *route {
	if len(s.targets) == 0 || writer.root.op != opRecord || writer.columns.Kind != record.Struct {
		return nil
	}
	r := &route{schema: writer}
	for _, f := range writer.root.fields {
		st := step{whole: f.node, value: f.node}
		if f.op == opNullable && len(f.valued()) == 1 {
			st.value = f.valued()[0].node
		}
		r.steps = append(r.steps, st)
	}
	for i := range s.targets {
		t := &s.targets[i]
		switch n := slices.IndexFunc(writer.root.fields, func(f field) bool { return f.name == t.Path[0] }); {
		case n < 0:
			r.absent = append(r.absent, t.Column)
		case len(t.Path) > 1 || !takesAsItIs(t, r.steps[n].value):
			return nil
		default:
			r.steps[n].targets = append(r.steps[n].targets, t)
		}
	}
	isNew := func(st step) bool {
		return !slices.ContainsFunc(st.targets, func(t *scalar.Target) bool { return !t.Hidden })
	}
	if s.newFields && slices.ContainsFunc(r.steps, isNew) {
		return nil
	}
	return r
}

func takesAsItIs(t *scalar.Target, n *node) bool {
	switch kind := t.Column.Type.Kind; {
	case n.count.Meaning == spell.Instant && kind == record.Timestamp:
		return n.count.Unit >= time.Microsecond && t.Times.Guesses()
	case n.count.Meaning != 0:
		return n.count.Meaning == spell.Day && kind == record.Date && t.Times.Guesses()
	case n.op == opInt || n.op == opLong:
		return kind == record.Int || kind == record.Long || kind == record.Timestamp && !t.Inferred
	case n.op == opString:
		return kind == record.String
	default:
		return kind == n.scalar.Kind && slices.Contains([]op{opBoolean, opFloat, opDouble, opEnum, opBytes}, n.op)
	}
}
