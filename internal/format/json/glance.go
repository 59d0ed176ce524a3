package json

import (
	"encoding/binary"
	"math/bits"
)

// Some producers write a hash map, whose keys come in another order each time. Guesses then only
// cost, and a key is found by its first word instead, in a third of the time that seek takes.

const (
	// An object whose guesses miss twice or more in each of so many visits in a row
	erraticVisits = 4
	// goes without them for so many.
	glancingVisits = 1000
)

// spelling is a key as it is usually written, less its opening quote and with its colon.
type spelling struct {
	text         string // empty if the name needs escapes, or is not ASCII
	words, masks [2]uint64
}

func spellingOf(name string) (s spelling) {
	if plain([]byte(name), 0) < len(name) {
		return s
	}
	s.text = name + `":`
	var start [16]byte
	size := copy(start[:], s.text)
	s.words = [2]uint64{binary.LittleEndian.Uint64(start[:]), binary.LittleEndian.Uint64(start[8:])}
	s.masks = [2]uint64{1<<(8*size) - 1, 1<<(8*max(size-8, 0)) - 1}
	return s
}

// slotOf hashes the name that a word starts with.
func slotOf(w uint64) uint8 {
	name := w & (1<<(bits.TrailingZeros64(special(w))&^7) - 1)
	return uint8(name * 0x9e3779b97f4a7c15 >> 56)
}

// glancing reports whether this visit is to go without guesses.
func (o *object) glancing() bool {
	switch {
	case o.visits < o.glanceUntil:
		return true
	case o.misses < 2:
		o.erratic = 0
	case o.erratic < erraticVisits:
		o.erratic++
	default:
		o.startGlancing()
	}
	o.misses = 0
	return false
}

func (o *object) startGlancing() {
	if o.byWord == nil {
		o.byWord = new([256]*field)
	}
	for _, f := range o.byName {
		if f.spelling.text != "" {
			o.byWord[slotOf(f.spelling.words[0])] = f // of two that collide, seek finds the other
		}
	}
	o.glanceUntil = o.visits + glancingVisits
}

// glance returns the field whose key follows the brace or comma at i, and the end of its colon, or else nil.
func (o *object) glance(data []byte, i int, first bool) (f *field, end int) {
	opening := uint16(',' | '"'<<8)
	if first {
		opening = '{' | '"'<<8
	}
	if i+18 > len(data) {
		return nil, 0
	}
	text := (*[18]byte)(data[i:])
	low, high := binary.LittleEndian.Uint64(text[2:]), binary.LittleEndian.Uint64(text[10:])
	if f = o.byWord[slotOf(low)]; f == nil || binary.LittleEndian.Uint16(text[:]) != opening {
		return nil, 0
	}
	key := &f.spelling
	if end = i + 2 + len(key.text); (low^key.words[0])&key.masks[0]|(high^key.words[1])&key.masks[1] != 0 ||
		len(key.text) > 16 && (end > len(data) || string(data[i+2:end]) != key.text) {
		return nil, 0
	}
	return f, end
}
