package parquet

import (
	"encoding/binary"
	"math"
	"slices"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/record"
)

// lengthBytes is the size of the length before a PLAIN byte array, or before a page's levels.
const lengthBytes = 4

// shortValue is the longest byte array that is copied by a few fixed moves.
const shortValue = 64

var le, be = binary.LittleEndian, binary.BigEndian

// appendPlain appends the given rows' values, none of them null, in the PLAIN encoding.
func (l leaf) appendPlain(dst []byte, c *record.Column, rows []int32) []byte {
	if l.physical == meta.ByteArray {
		return appendByteArrays(dst, c, rows)
	}
	start, size := len(dst), len(rows)*int(l.width)
	dst = slices.Grow(dst, size)[:start+size]
	switch out := dst[start:]; {
	case l.kind == record.Decimal:
		l.putDecimals(out, c.Decimals, rows)
	case l.physical == meta.Float || l.physical == meta.Double:
		l.putFloats(out, c.Floats, rows)
	default:
		l.putInts(out, c.Ints, rows)
	}
	return dst
}

func appendByteArrays(dst []byte, c *record.Column, rows []int32) []byte {
	offsets, data := c.Offsets, c.Data
	for _, i := range rows {
		value := data[offsets[i]:offsets[i+1]]
		dst = le.AppendUint32(dst, uint32(len(value)))
		if room := dst[len(dst):cap(dst)]; len(value) <= shortValue && min(cap(value), len(room)) >= shortValue {
			// Copying too much takes no call, and no branch on the length.
			to, from := (*[shortValue]byte)(room), (*[shortValue]byte)(value[:shortValue])
			*(*[16]byte)(to[:]), *(*[16]byte)(to[16:]) = [16]byte(from[:]), [16]byte(from[16:])
			*(*[16]byte)(to[32:]), *(*[16]byte)(to[48:]) = [16]byte(from[32:]), [16]byte(from[48:])
			dst = dst[:len(dst)+len(value)]
		} else {
			dst = append(dst, value...)
		}
	}
	return dst
}

func (l leaf) putInts(out []byte, values []int64, rows []int32) {
	switch l.physical {
	case meta.Boolean:
		for n, i := range rows {
			out[n] = byte(values[i])
		}
	case meta.Int32:
		for n, i := range rows {
			le.PutUint32(out[4*n:], uint32(values[i]))
		}
	default:
		for n, i := range rows {
			le.PutUint64(out[8*n:], uint64(values[i]))
		}
	}
}

func (l leaf) putFloats(out []byte, values []float64, rows []int32) {
	if l.physical == meta.Float {
		for n, i := range rows {
			le.PutUint32(out[4*n:], math.Float32bits(float32(values[i])))
		}
		return
	}
	for n, i := range rows {
		le.PutUint64(out[8*n:], math.Float64bits(values[i]))
	}
}

func (l leaf) putDecimals(out []byte, values []record.Int128, rows []int32) {
	var whole [16]byte
	for n, i := range rows {
		be.PutUint64(whole[:], uint64(values[i].High))
		be.PutUint64(whole[8:], values[i].Low)
		copy(out[n*int(l.width):], whole[16-l.width:])
	}
}

// sizeOfFirst is the length of the PLAIN value that plain starts with.
func (l leaf) sizeOfFirst(plain []byte) int {
	if l.width == 0 {
		return lengthBytes + int(le.Uint32(plain))
	}
	return int(l.width)
}
