package json

import "github.com/weir/weir/internal/record"

// object is what is wanted from one JSON object: a record, a struct or a step of a path.
type object struct {
	fields  []*field // the wanted ones
	byName  map[string]*field
	columns []*record.Column // all that one object adds a value to
	first   guess
	visits  uint64
	shown   bool // the output holds some of it

	// For keys that come in no steady order.
	misses, erratic int // wrong guesses in this visit, and visits in a row that had several
	glanceUntil     uint64
	byWord          *[256]*field
}

// field is a key. An unwanted one has no columns, and is known only so that it can be guessed.
type field struct {
	name      string
	fillers   []*filler        // take its whole value
	inner     *object          // takes the paths that go on through it, if any
	columns   []*record.Column // those of fillers and inner
	following guess
	spelling  spelling
	shown     bool   // the output holds some of it
	lastVisit uint64 // equals its object's visits once this object has held the key
}

// guess is the key that came next the last time. Its lead is all the text
// up to the value, such as `, "id": `, so one comparison stands for scanning that.
type guess struct {
	lead  []byte
	field *field
}

// These bound what an object remembers of the records that it has seen.
const (
	maxLead     = 256
	maxUnwanted = 256
)

func (g *guess) matches(data []byte, i int) bool {
	end := i + len(g.lead)
	return g.field != nil && end <= len(data) && string(data[i:end]) == string(g.lead)
}

func (g *guess) learn(lead []byte, f *field) {
	if len(lead) <= maxLead {
		g.lead, g.field = append(g.lead[:0], lead...), f
	}
}

func newObject() *object { return &object{byName: map[string]*field{}} }

func (o *object) add(path []string, k *filler, hidden bool) {
	f := o.byName[path[0]]
	if f == nil {
		f = o.newField(path[0])
		o.fields = append(o.fields, f)
	}
	o.shown, f.shown = o.shown || !hidden, f.shown || !hidden
	o.columns, f.columns = append(o.columns, k.Column), append(f.columns, k.Column)
	if len(path) == 1 {
		f.fillers = append(f.fillers, k)
		return
	}
	if f.inner == nil {
		f.inner = newObject()
	}
	f.inner.add(path[1:], k, hidden)
}

func (o *object) newField(name string) *field {
	f := &field{name: name, spelling: spellingOf(name)}
	o.byName[name] = f
	return f
}

// lookup returns nil for an unwanted key that there is no room to remember.
func (o *object) lookup(name []byte) *field {
	f := o.byName[string(name)]
	if f == nil && len(name) < maxLead && len(o.byName)-len(o.fields) < maxUnwanted {
		return o.newField(string(name))
	}
	return f
}
