package json

import (
	"encoding/binary"
	"math/bits"
)

// The scans here start at one record of a batch, and return the first whose value is not of the usual form.

func (t *padded) word(at place) uint64 { return binary.LittleEndian.Uint64(t[at:][:8]) }

func (t *padded) twoWords(at place) (low, high uint64) {
	both := (*[16]byte)(t[at:])
	return binary.LittleEndian.Uint64(both[:8]), binary.LittleEndian.Uint64(both[8:])
}

// passLead finds the values that come after lead, which it compares two words at a time.
func (b *batch) passLead(lead []byte) {
	for from := &b.before; len(lead) > 0; from = &b.value {
		var part [16]byte
		size := copy(part[:], lead)
		wantLow, wantHigh := binary.LittleEndian.Uint64(part[:8]), binary.LittleEndian.Uint64(part[8:])
		maskLow, maskHigh := uint64(1)<<(8*size)-1, uint64(1)<<(8*max(size-8, 0))-1
		for i, at := range from[:b.count] {
			low, high := b.text.twoWords(at)
			if at += place(size); (low^wantLow)&maskLow|(high^wantHigh)&maskHigh != 0 {
				at = nowhere
			}
			b.value[i] = at
		}
		lead = lead[size:]
	}
}

// scanStrings copies strings of ASCII with no escapes to characters, and notes their ends.
func (b *batch) scanStrings(i int) int {
	var size place
	for count := min(b.count, MaxBatch); i >= 0 && i < count; i++ {
		at := b.value[i]
		if b.text[at] != '"' {
			break
		}
		for at++; ; at, size = at+8, size+8 {
			w := b.text.word(at)
			binary.LittleEndian.PutUint64(b.characters[size:][:8], w)
			if found := special(w); found != 0 {
				plain := place(bits.TrailingZeros64(found) / 8)
				at, size = at+plain, size+plain
				break
			}
		}
		if b.text[at] != '"' {
			break
		}
		b.after[i], b.ends[i] = at+1, int32(size)
	}
	return i
}

// scanBooleans puts 1 or 0 in digits, with no branch on which.
func (b *batch) scanBooleans(i int) int {
	const (
		isTrue  = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		isFalse = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
	)
	for count := min(b.count, MaxBatch); i >= 0 && i < count; i++ {
		w := b.text.word(b.value[i])
		truth := w >> 4 & 1 // the bit that t has and f lacks
		if w<<(24+8*truth&63) != isFalse<<24+truth*(isTrue<<32-isFalse<<24) {
			break
		}
		b.after[i], b.digits[i] = b.value[i]+5-place(truth), int64(truth)
	}
	return i
}

// scanNumbers fills digits and scales from short numbers with no exponent.
func (b *batch) scanNumbers(i int) int {
	for count := min(b.count, MaxBatch); i >= 0 && i < count; i++ {
		first := b.value[i]
		negative := b.text[first] == '-'
		if negative {
			first++
		}
		value, size := leadingDigits(b.text.word(first))
		at := first + place(size)
		if size == 8 {
			value, at = b.text.moreDigits(at, value)
		}
		whole, scale := at-first, place(0)
		if b.text[at] == '.' {
			point := at
			value, at = b.text.moreDigits(point+1, value)
			if scale = at - point - 1; scale == 0 {
				break
			}
		}
		if whole == 0 || b.text[first] == '0' && whole > 1 || whole+scale > maxShortDigits || int64(value) < 0 || b.text[at]|0x20 == 'e' {
			break
		}
		if negative {
			if value = -value; value == 0 {
				break
			}
		}
		b.after[i], b.digits[i], b.scales[i] = at, int64(value), uint8(scale)
	}
	return i
}

// moreDigits appends the digits that start at a place to value, which wraps if they are too many.
func (t *padded) moreDigits(at place, value uint64) (_ uint64, end place) {
	for {
		more, count := leadingDigits(t.word(at))
		if value, at = value*powersOfTen[count]+more, at+place(count); count < 8 {
			return value, at
		}
	}
}
