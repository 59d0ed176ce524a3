package json

import (
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"math/bits"
	"unicode/utf16"
	"unicode/utf8"
)

// These apply one byte's arithmetic to all eight of a word.
const (
	eachByte = 0x0101010101010101
	highBits = 0x80 * eachByte
)

// special sets the high bit of the first byte in w that is a quote, a backslash,
// a control character or not ASCII. Borrows may also set those of later bytes.
func special(w uint64) uint64 {
	// Flipping bit 1 moves the quote to 0x20, right after the control characters.
	quoteOrControl := (w ^ 0x02*eachByte) - 0x21*eachByte
	backslash := (w ^ '\\'*eachByte) - eachByte
	return (quoteOrControl | backslash | w) & highBits
}

// plain returns the position of the first special byte from i on, or len(data).
func plain(data []byte, i int) int {
	for ; i+8 <= len(data); i += 8 {
		if found := special(binary.LittleEndian.Uint64(data[i : i+8])); found != 0 {
			return i + bits.TrailingZeros64(found)/8
		}
	}
	for i < len(data) && special(uint64(data[i]))&0x80 == 0 {
		i++
	}
	return i
}

// PlainPrefix returns the length of the ASCII at the start of text that a JSON string holds with no escapes.
// It may look past the end, within the capacity.
func PlainPrefix(text []byte) int {
	return min(plain(text[:min(cap(text), (len(text)+7)&^7)], 0), len(text))
}

// string validates the string at i.
func (s *scanner) string(i int) (end int, escaped bool, err error) {
	for i++; ; {
		i = plain(s.data, i)
		switch c := s.at(i); {
		case c == '"':
			return i + 1, escaped, nil
		case c == '\\':
			escaped = true
			_, i, err = s.escape(i)
		case c >= utf8.RuneSelf:
			i, err = s.multibyte(i)
		case i == len(s.data):
			err = s.expected(i, "a closing quote")
		default:
			err = invalid(i, "a string holds %s, which must be escaped", describe(c))
		}
		if err != nil {
			return 0, false, err
		}
	}
}

// multibyte validates a run of characters that are not ASCII.
func (s *scanner) multibyte(i int) (int, error) {
	for s.at(i) >= utf8.RuneSelf {
		_, size := utf8.DecodeRune(s.data[i:])
		if size == 1 {
			return 0, invalid(i, "a string holds %s, which is not UTF-8", describe(s.data[i]))
		}
		i += size
	}
	return i, nil
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// escape reads the character that starts with the backslash at i.
func (s *scanner) escape(i int) (r rune, end int, err error) {
	if c := shortEscapes[s.at(i+1)]; c != 0 {
		return rune(c), i + 2, nil
	}
	r, ok := s.codeUnit(i)
	if !ok {
		return 0, 0, invalid(i, "a backslash starts no valid escape")
	}
	if !utf16.IsSurrogate(r) {
		return r, i + codeUnitSize, nil
	}
	low, _ := s.codeUnit(i + codeUnitSize)
	if r = utf16.DecodeRune(r, low); r == utf8.RuneError {
		return 0, 0, invalid(i, "%s is half of a surrogate pair, which UTF-8 cannot hold", s.data[i:i+codeUnitSize])
	}
	return r, i + 2*codeUnitSize, nil
}

const codeUnitSize = len(`\uFFFF`)

func (s *scanner) codeUnit(i int) (rune, bool) {
	if i+codeUnitSize > len(s.data) || s.data[i] != '\\' || s.data[i+1] != 'u' {
		return 0, false
	}
	var unit [2]byte
	if _, err := hex.Decode(unit[:], s.data[i+2:i+codeUnitSize]); err != nil {
		return 0, false
	}
	return rune(binary.BigEndian.Uint16(unit[:])), true
}

// text returns the characters of the string at i, which are valid until the next string is read.
func (s *scanner) text(i int) (text []byte, end int, err error) {
	end, escaped, err := s.string(i)
	if err != nil {
		return nil, 0, err
	}
	if !escaped {
		return s.data[i+1 : end-1], end, nil
	}
	s.scratch = s.unescape(s.scratch[:0], i+1, end-1)
	return s.scratch, end, nil
}

// unescape appends the characters from i to end, which are already validated.
func (s *scanner) unescape(dst []byte, i, end int) []byte {
	for {
		n := bytes.IndexByte(s.data[i:end], '\\')
		if n < 0 {
			return append(dst, s.data[i:end]...)
		}
		r, next, _ := s.escape(i + n)
		dst, i = utf8.AppendRune(append(dst, s.data[i:i+n]...), r), next
	}
}
