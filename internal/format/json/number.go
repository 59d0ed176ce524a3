package json

import (
	"encoding/binary"
	"math/bits"
)

// short is a number as digits / 10^scale. Any other is long, and is read from its text.
type short struct {
	digits int64
	scale  int // or long
}

const (
	long = -1

	// maxShortDigits is the most digits that cannot overflow a uint64.
	maxShortDigits = 19
)

// number validates the number at start.
func (s *scanner) number(start int) (end int, n short, err error) {
	first := start
	if s.at(first) == '-' {
		first++
	}
	value, end := digits(s.data, first, 0)
	count := end - first
	if count == 0 || count > 1 && s.data[first] == '0' {
		return 0, n, s.badNumber(start, count)
	}
	if s.at(end) == '.' {
		point := end
		if value, end = digits(s.data, point+1, value); end == point+1 {
			return 0, n, s.expected(end, "a digit")
		}
		n.scale = end - point - 1
	}
	if s.at(end)|0x20 == 'e' {
		end, err = s.exponent(end + 1)
		return end, short{scale: long}, err
	}
	n.digits = int64(value)
	if count+n.scale > maxShortDigits || n.digits < 0 {
		n.scale = long
	}
	if first > start {
		if n.digits = -n.digits; n.digits == 0 {
			n.scale = long // a float keeps the sign of -0
		}
	}
	return end, n, nil
}

func (s *scanner) badNumber(start, count int) error {
	if count > 0 {
		return invalid(start, "a number has a leading zero")
	}
	return s.expected(start, "a value")
}

func (s *scanner) exponent(i int) (int, error) {
	if c := s.at(i); c == '+' || c == '-' {
		i++
	}
	_, end := digits(s.data, i, 0)
	if end == i {
		return 0, s.expected(i, "a digit")
	}
	return end, nil
}

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// digits appends the digits at i to value, which wraps if they are too many.
func digits(data []byte, i int, value uint64) (uint64, int) {
	for ; i+8 <= len(data); i += 8 {
		more, count := leadingDigits(binary.LittleEndian.Uint64(data[i : i+8]))
		if value = value*powersOfTen[count] + more; count < 8 {
			return value, i + count
		}
	}
	for ; i < len(data) && data[i]-'0' <= 9; i++ {
		value = value*10 + uint64(data[i]-'0')
	}
	return value, i
}

// leadingDigits reads the digits that a word of text starts with. It joins them into pairs, then fours, then one.
func leadingDigits(w uint64) (value uint64, count int) {
	w ^= '0' * eachByte
	count = bits.TrailingZeros64((w+(0x80-10)*eachByte|w)&highBits) >> 3 // bytes before the first over 9
	w = (w << uint(64-8*count) * (10<<8 + 1) >> 8) & 0x00FF00FF00FF00FF
	w = (w * (100<<16 + 1) >> 16) & 0x0000FFFF0000FFFF
	return w * (10000<<32 + 1) >> 32, count
}
