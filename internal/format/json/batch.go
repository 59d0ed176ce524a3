package json

import (
	"bytes"
	"math"
	"sync"

	"github.com/weir/weir/internal/record"
)

// Most producers send the same keys in the same order every time. A batch of such records is read
// a field at a time: each loop then does one thing, to records that do not wait for each other.
// That takes under half the time of Read, which stays the judge of whatever is unusual.

// MaxBatch is the most records that are read together. Small ones then stay in the first-level cache.
const MaxBatch = 64

// place is a position in a batch's text. All that it can name is inside the array, so no load needs a check.
type place = uint16

// nowhere is the place of a value that a record lacks. It holds a zero byte, which starts nothing.
const nowhere = 0

// padded has room to load two words at the last place.
type padded [math.MaxUint16 + 1 + 16]byte

type batch struct {
	text   padded              // the records, each followed by a zero byte
	starts [MaxBatch + 1]place // of the records, and of the room after them
	count  int                 // of the records that are still in the running

	// Where each record's last value ended, and where the present one starts and ends.
	before, value, after [MaxBatch]place

	// The present field's values.
	characters padded
	ends       [MaxBatch]int32
	digits     [MaxBatch]int64
	scales     [MaxBatch]uint8
}

var batches = sync.Pool{New: func() any { return new(batch) }}

// Offer copies a record for ReadOffered, if there is room.
func (r *Reader) Offer(value []byte) bool {
	if r.batch == nil {
		r.batch = batches.Get().(*batch)
		r.batch.count, r.batch.starts[0] = 0, nowhere+1
	}
	b := r.batch
	start := int(b.starts[b.count])
	if b.count == MaxBatch || start+len(value) >= math.MaxUint16 {
		return false
	}
	end := start + copy(b.text[start:], value)
	b.text[end] = 0
	b.count++
	b.starts[b.count] = place(end + 1)
	return true
}

// ReadOffered does what Read would for the first of the offered records, returns how many, and forgets the rest.
// It stops at one that is bad, that has leftovers, or whose keys are not among those of earlier records, in their order.
func (r *Reader) ReadOffered(newFields bool) int {
	b := r.batch
	if b == nil {
		return 0
	}
	defer batches.Put(b)
	r.batch = nil
	rows := 0
	if len(r.root.columns) > 0 {
		rows = r.root.columns[0].Len()
	}
	pass := fieldPass{batch: b, scanner: &r.scanner, root: r.root, newFields: newFields}
	pass.readAll()
	r.scanner.data = nil
	for _, c := range r.root.columns {
		c.Truncate(rows + b.count)
	}
	return b.count
}

// fieldPass takes a batch through the fields that its reader expects.
type fieldPass struct {
	*batch
	scanner   *scanner
	root      *object
	newFields bool // whether a field with no column is a leftover
}

func (p *fieldPass) readAll() {
	root := p.root
	if root.first.field == nil {
		p.count = 0
	}
	p.scanner.begin(nil)
	root.visits++
	copy(p.before[:], p.starts[:p.count])
	for g := &root.first; g.field != nil && g.field.lastVisit != root.visits && p.count > 0; g = &g.field.following {
		g.field.lastVisit = root.visits
		p.passLead(g.lead)
		p.readField(g.field)
		p.before = p.after
	}
	p.checkEnds()
	for _, f := range root.fields {
		for i := 0; f.lastVisit != root.visits && i < p.count; i++ {
			appendNulls(f.columns)
		}
	}
}

// readField takes each stretch of usual values at once, and the others one by one.
func (p *fieldPass) readField(f *field) {
	var k *filler
	if len(f.columns) == 1 && f.inner == nil {
		k = f.fillers[0]
	}
	unwanted := len(f.columns) == 0
	for i := 0; i < p.count; i++ {
		switch c := p.text[p.value[i]]; {
		case !f.shown && p.newFields || k == nil && !unwanted:
		case c == '"' && (unwanted || k.kind == record.String):
			i = p.readStrings(k, i)
		case (c == 't' || c == 'f') && (unwanted || k.kind == record.Boolean):
			i = p.readBooleans(k, i)
		case (c-'0' <= 9 || c == '-') && (unwanted || k.takesNumbers):
			i = p.readNumbers(f, k, i)
		}
		if i < p.count {
			p.readOne(f, i)
		}
	}
}

func (p *fieldPass) readStrings(k *filler, first int) (next int) {
	if next = p.scanStrings(first); k != nil && next > first {
		k.Column.AppendStrings(p.characters[:], p.ends[first:next])
	}
	return next
}

func (p *fieldPass) readBooleans(k *filler, first int) (next int) {
	if next = p.scanBooleans(first); k != nil {
		k.Column.AppendInts(p.digits[first:next])
	}
	return next
}

func (p *fieldPass) readNumbers(f *field, k *filler, i int) (next int) {
	for next = p.scanNumbers(i); k != nil && i < min(next, p.count); i++ {
		if i += k.AppendShorts(p.digits[i:next], p.scales[i:next]); i < next {
			p.readOne(f, i)
		}
	}
	return next
}

// readOne leaves record i's value to the scanner, and ends the batch before it unless all is well.
func (p *fieldPass) readOne(f *field, i int) {
	s, start := p.scanner, int(p.value[i])
	if start == nowhere {
		if p.after[i] = p.before[i]; f == p.root.first.field { // its lead holds the opening brace
			p.count = i
		}
		appendNulls(f.columns)
		return
	}
	s.data, s.depth = p.text[:p.starts[i+1]-1], 1
	if start = s.space(start); !f.shown {
		s.notice(p.root, start)
	}
	end, err := s.member(f, start)
	if p.after[i] = place(end); err != nil || len(s.misfits) > 0 || s.strangers && p.newFields {
		p.count, s.strangers, s.misfits = i, false, s.misfits[:0]
	}
}

// checkEnds ends the batch before the first record that holds more than has been read.
func (p *fieldPass) checkEnds() {
	for i := range p.count {
		if rest := p.text[p.before[i] : p.starts[i+1]-1]; string(rest) != "}" && string(bytes.Trim(rest, " \t\r\n")) != "}" {
			p.count = i
			return
		}
	}
}
