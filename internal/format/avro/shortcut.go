package avro

import (
	"encoding/binary"
	"math"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/json"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/format/spell"
	"github.com/weir/weir/internal/record"
)

// A flat record whose fields have their columns' types needs no JSON on its way, which saves
// three quarters of its decoding. Any other schema or value is left to Translate.

const (
	// maxRoutes bounds the schemas that a shortcut remembers.
	maxRoutes = 64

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

func (s *shortcut) Read(data []byte) (*record.Type, bool) {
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
	r := s.routeOf(writer)
	if r == nil {
		return nil, false
	}
	w := &s.walker
	w.rest, w.probing = data, true
	ok := r.follow(w)
	w.rest, w.probing = nil, false
	return &writer.columns, ok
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
	if writer.root.op != opRecord || writer.columns.Kind != record.Struct {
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

// follow reports whether the whole record is in the columns.
func (r *route) follow(w *walker) bool {
	for i := range r.steps {
		st := &r.steps[i]
		if len(st.targets) == 0 {
			if w.text = spell.Reuse(w.text); w.value(st.whole, 1) != nil {
				return false
			}
			continue
		}
		null := false
		if st.whole != st.value {
			branch, err := w.index(len(st.whole.fields))
			if err != nil {
				return false
			}
			null = st.whole.fields[branch].op == opNull
		}
		start := w.rest
		for _, t := range st.targets {
			if w.rest = start; null {
				t.Column.AppendNull()
			} else if !w.fill(t, st.value) {
				return false
			}
		}
	}
	for _, c := range r.absent {
		c.AppendNull()
	}
	return len(w.rest) == 0
}

// fill reads a value that t takesAsItIs, and reports whether it is sound and usual.
func (w *wire) fill(t *scalar.Target, n *node) bool {
	switch c := t.Column; n.op {
	case opInt, opLong:
		v, err := w.long()
		return err == nil && (n.op == opLong || v == int64(int32(v))) && fillInteger(t, n.count, v)
	case opString, opBytes:
		b, err := w.take(n.size)
		c.AppendBytes(b)
		return err == nil && (n.op == opBytes || json.PlainPrefix(b) == len(b) || utf8.Valid(b))
	case opEnum:
		i, err := w.index(len(n.symbols))
		if err == nil {
			c.Data = append(c.Data, n.names[i]...)
			c.EndBytes()
		}
		return err == nil
	case opBoolean:
		b, err := w.take(1)
		if err == nil {
			c.AppendInt(int64(b[0]))
		}
		return err == nil && b[0] <= 1
	case opFloat:
		b, err := w.take(4)
		return err == nil && fillFloat(c, float64(math.Float32frombits(binary.LittleEndian.Uint32(b))))
	default:
		b, err := w.take(8)
		return err == nil && fillFloat(c, math.Float64frombits(binary.LittleEndian.Uint64(b)))
	}
}

func fillInteger(t *scalar.Target, count spell.Count, v int64) bool {
	switch count.Meaning {
	case spell.Day:
		t.Column.AppendInt(v)
		return 0 <= v && v < daysTo10000
	case spell.Instant:
		micros := v * count.Unit.Microseconds()
		t.Column.AppendInt(micros)
		return 0 <= v && v <= math.MaxInt64/1000 && micros < microsTo10000
	default:
		return t.AppendShort(v, 0)
	}
}

func fillFloat(c *record.Column, v float64) bool {
	c.AppendFloat(v)
	return !math.IsNaN(v) // it has many forms, and JSON gives one
}
