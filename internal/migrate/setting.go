package migrate

import (
	"strconv"
	"strings"
)

// setting is a value in an old tool's file, or a section or list of them. Each remembers whether it was
// accounted for, so that what no code looked at is still reported. A nil setting is one that is not given.
type setting struct {
	key, value string
	parent     *setting // nil for a file, whose key is its path
	items      []*setting
	shape      shape

	carried bool
	reason  string // why it, or whatever in it was not carried, is left
}

type shape int

const (
	scalar shape = iota
	object
	list
)

// get follows keys down. Of a repeated key the last counts, as in Java.
func (s *setting) get(keys ...string) *setting {
	for _, key := range keys {
		var found *setting
		for _, item := range s.all() {
			if item.key == key {
				found.leave("A later one of the same name takes its place.")
				found = item
			}
		}
		s = found
	}
	return s
}

func (s *setting) all() []*setting {
	if s == nil {
		return nil
	}
	return s.items
}

// peek returns the value, and leaves it to be accounted for.
func (s *setting) peek() string {
	if s == nil {
		return ""
	}
	return s.value
}

// take returns the value, which the caller carries over.
func (s *setting) take() string {
	if s != nil && s.shape == scalar {
		s.carried = true
	}
	return s.peek()
}

// takeAll accounts for a whole section.
func (s *setting) takeAll() {
	s.take()
	for _, item := range s.all() {
		item.takeAll()
	}
}

// takeIf carries over a setting that has one of these values, in any case.
func (s *setting) takeIf(values ...string) bool {
	for _, value := range values {
		if s != nil && strings.EqualFold(s.value, value) {
			s.take()
			return true
		}
	}
	return false
}

// leave says why a setting, with all that is in it, is not carried over.
func (s *setting) leave(reason string) {
	if s != nil {
		s.carried, s.reason = false, reason
	}
}

func (s *setting) name() string {
	switch {
	case s.parent == nil:
		return ""
	case s.parent.shape == list:
		return s.parent.name() + "[" + s.key + "]"
	case s.parent.parent == nil:
		return s.key
	}
	return s.parent.name() + "." + s.key
}

func (s *setting) file() string {
	for s.parent != nil {
		s = s.parent
	}
	return s.key
}

func (s *setting) add(item *setting) {
	if item.parent = s; s.shape == list {
		item.key = strconv.Itoa(len(s.items))
	}
	s.items = append(s.items, item)
}

// walk visits each value, but a section that was left as a whole in place of those in it.
func (s *setting) walk(visit func(*setting)) {
	if s.shape == scalar || s.reason != "" && len(s.items) > 0 {
		visit(s)
		return
	}
	for _, item := range s.items {
		item.walk(visit)
	}
}
