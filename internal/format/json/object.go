package json

import "github.com/weir/weir/internal/record"

// object reads the object at i, and adds one value to each of o's columns.
func (s *scanner) object(o *object, i int) (end int, err error) {
	if s.depth == MaxDepth {
		return 0, errDepth
	}
	depth, found := s.depth, 0
	o.visits++
	for g, glancing := &o.first, o.glancing(); ; {
		f, keyEnd := g.field, i+len(g.lead)
		if glancing {
			f, keyEnd = o.glance(s.data, i, g == &o.first)
		} else if !g.matches(s.data, i) {
			f = nil
		}
		if f != nil {
			i, s.depth = s.space(keyEnd), depth+1
		} else if f, i, err = s.seek(o, g, i); f == nil {
			break
		}
		if g = &f.following; !f.shown {
			s.notice(o, i)
		}
		if len(f.columns) == 0 {
			if i, err = s.skip(i); err != nil {
				return 0, err
			}
			continue
		}
		if f.lastVisit == o.visits {
			dropLast(f.columns)
		} else {
			f.lastVisit = o.visits
			found++
		}
		if len(f.columns) == 1 && f.inner == nil {
			i, err = s.value(f.fillers[0], i)
		} else {
			i, err = s.shared(f, i)
		}
		if err != nil {
			return 0, within(err, f.name)
		}
	}
	if err == nil && found < len(o.fields) {
		o.fillMissing()
	}
	return i, err
}

// member reads the value at i into all of f's columns.
func (s *scanner) member(f *field, i int) (end int, err error) {
	if len(f.columns) == 0 {
		return s.skip(i)
	}
	return s.shared(f, i)
}

// seek skips to the value of the next known key, and teaches g that key.
// If there is none it returns a nil field, and the end of the object.
func (s *scanner) seek(o *object, g *guess, i int) (f *field, next int, err error) {
	var more bool
	if g == &o.first {
		next, more, err = s.open(i, '}')
	} else {
		next, more, err = s.next(i, '}')
	}
	for adjacent := true; more; adjacent = false {
		var name []byte
		if name, next, err = s.key(next); err != nil {
			return nil, 0, err
		}
		if f = o.lookup(name); f != nil {
			if o.misses++; adjacent {
				g.learn(s.data[i:next], f)
			}
			return f, next, nil
		}
		s.notice(o, next)
		if next, err = s.skip(next); err != nil {
			return nil, 0, err
		}
		next, more, err = s.next(next, '}')
	}
	return nil, next, err
}

// notice notes that o takes no column from the value at i, which may thus be a new field.
func (s *scanner) notice(o *object, i int) {
	s.strangers = s.strangers || o.shown && s.at(i) != 'n'
}

// shared reads a value that feeds several columns, or that paths go through.
func (s *scanner) shared(f *field, start int) (end int, err error) {
	switch {
	case f.inner == nil:
	case s.at(start) == '{':
		end, err = s.object(f.inner, start)
	default:
		appendNulls(f.inner.columns)
		s.notice(f.inner, start)
		end, err = s.skip(start)
	}
	for _, k := range f.fillers {
		switch {
		case err != nil:
			return 0, err
		case end > start && k.kind == record.JSON && s.at(start) != 'n':
			k.Column.AppendBytes(s.data[start:end])
		default:
			end, err = s.value(k, start)
		}
	}
	return end, err
}

func (o *object) fillMissing() {
	for _, f := range o.fields {
		if f.lastVisit != o.visits {
			appendNulls(f.columns)
		}
	}
}

func appendNulls(columns []*record.Column) {
	for _, c := range columns {
		c.AppendNull()
	}
}

func dropLast(columns []*record.Column) {
	for _, c := range columns {
		c.Truncate(c.Len() - 1)
	}
}
