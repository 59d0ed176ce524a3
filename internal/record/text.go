package record

import (
	"encoding/base64"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// AppendText appends the plain text of value i, which must be a scalar and not
// null: ISO dates, RFC 3339 timestamps in UTC, decimals with all of their scale,
// the shortest floats that read back exactly, and base64 for bytes.
func AppendText(dst []byte, c *Column, i int) []byte {
	switch c.Type.Kind {
	case Boolean:
		return strconv.AppendBool(dst, c.Ints[i] != 0)
	case Int, Long:
		return strconv.AppendInt(dst, c.Ints[i], 10)
	case Float:
		return AppendFloatText(dst, c.Floats[i], 32)
	case Double:
		return AppendFloatText(dst, c.Floats[i], 64)
	case Decimal:
		return appendDecimal(dst, c.Decimals[i], c.Type.Scale)
	case String, JSON:
		return append(dst, c.Bytes(i)...)
	case Bytes:
		return base64.StdEncoding.AppendEncode(dst, c.Bytes(i))
	case Date:
		return time.Unix(c.Ints[i]*secondsPerDay, 0).UTC().AppendFormat(dst, time.DateOnly)
	case Timestamp:
		return appendTimestamp(dst, c.Ints[i])
	default:
		panic("record: a " + c.Type.Kind.String() + " has no plain text")
	}
}

// appendTimestamp fills in a template, in a third of the time that the time package takes.
func appendTimestamp(dst []byte, micros int64) []byte {
	t := time.UnixMicro(micros).UTC()
	year, month, day := t.Date()
	if micros < 0 || year > 9999 {
		return t.AppendFormat(dst, time.RFC3339Nano)
	}
	dst = append(dst, "0000-00-00T00:00:00.000000"...)
	text := (*[26]byte)(dst[len(dst)-26:])
	put := func(at int, n uint32) { text[at], text[at+1] = '0'+byte(n/10), '0'+byte(n%10) }
	second, micro := uint32(micros/1e6%secondsPerDay), uint32(micros%1e6)
	put(0, uint32(year/100))
	put(2, uint32(year%100))
	put(5, uint32(month))
	put(8, uint32(day))
	put(11, second/3600)
	put(14, second/60%60)
	put(17, second%60)
	put(20, micro/10000)
	put(22, micro/100%100)
	put(24, micro%100)
	return append(trimFraction(dst), 'Z')
}

// trimFraction drops the zeros that end a fraction, and the point if it was all zeros.
func trimFraction(text []byte) []byte {
	n := len(text) - 1
	for text[n] == '0' {
		n--
	}
	if text[n] == '.' {
		return text[:n]
	}
	return text[:n+1]
}

// AppendFloatText spells infinities as Java does, and keeps exponents for the very large and very small.
func AppendFloatText(dst []byte, v float64, bitSize int) []byte {
	switch size := math.Abs(v); {
	case math.IsInf(v, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(v, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, v, 'e', -1, bitSize)
	case bitSize == 64 && 0 < size && size < 1e9:
		return appendModestDouble(dst, v)
	default:
		return strconv.AppendFloat(dst, v, 'f', -1, bitSize)
	}
}

// appendModestDouble spells one with up to four decimals, such as a price, in half of strconv's time.
// No two numbers of 13 digits read as the same double, so the one that reads back is the shortest.
func appendModestDouble(dst []byte, v float64) []byte {
	scaled := int64(math.Abs(v)*1e4 + 0.5)
	if float64(scaled)/1e4 != math.Abs(v) {
		return strconv.AppendFloat(dst, v, 'f', -1, 64)
	}
	if v < 0 {
		dst = append(dst, '-')
	}
	dst = strconv.AppendInt(dst, scaled/1e4, 10)
	part := scaled % 1e4
	dst = append(dst, '.', '0'+byte(part/1000), '0'+byte(part/100%10), '0'+byte(part/10%10), '0'+byte(part%10))
	return trimFraction(dst)
}

func appendDecimal(dst []byte, v Int128, scale int) []byte {
	high, low := uint64(v.High), v.Low
	if v.High < 0 {
		dst = append(dst, '-')
		var borrow uint64
		low, borrow = bits.Sub64(0, low, 0)
		high, _ = bits.Sub64(0, high, borrow)
	}
	start := len(dst)
	for digits := 0; high|low != 0 || digits <= scale; digits++ {
		if digits == scale && scale > 0 {
			dst = append(dst, '.')
		}
		var digit uint64
		low, digit = bits.Div64(high%10, low, 10)
		high /= 10
		dst = append(dst, '0'+byte(digit))
	}
	slices.Reverse(dst[start:])
	return dst
}
