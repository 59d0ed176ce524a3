package parquet

import (
	"encoding/binary"
	"math"
	"slices"
	"unsafe"

	meta "github.com/parquet-go/parquet-go/format"
	"golang.org/x/sys/cpu"

	"github.com/weir/weir/internal/record"
)

// lengthBytes is the size of the length before a PLAIN byte array, or before a page's levels.
const lengthBytes = 4

// stride is how many bytes of a byte array are copied at a time.
const stride = 32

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
	case l.physical == meta.Int64 && adjacent(rows) && !cpu.IsBigEndian:
		copy(out, bytesOf(c.Ints[rows[0]:]))
	case l.physical == meta.Double && adjacent(rows) && !cpu.IsBigEndian:
		copy(out, bytesOf(c.Floats[rows[0]:]))
	case l.physical == meta.Float || l.physical == meta.Double:
		l.putFloats(out, c.Floats, rows)
	default:
		l.putInts(out, c.Ints, rows)
	}
	return dst
}

// adjacent reports whether ascending rows have no gaps.
func adjacent(rows []int32) bool {
	return len(rows) > 0 && int(rows[len(rows)-1]-rows[0]) == len(rows)-1
}

func appendByteArrays(dst []byte, c *record.Column, rows []int32) []byte {
	if adjacent(rows) && cap(c.Data)-int(c.Offsets[rows[len(rows)-1]+1]) >= stride {
		return appendAdjacentArrays(dst, c.Data, c.Offsets[rows[0]:][:len(rows)+1])
	}
	for _, i := range rows {
		value := c.Bytes(int(i))
		dst = append(le.AppendUint32(dst, uint32(len(value))), value...)
	}
	return dst
}

// appendAdjacentArrays copies whole strides, so data must have room for one after its last value.
// With no call for each value, it takes half the time.
func appendAdjacentArrays(dst, data []byte, offsets []int32) []byte {
	start, end := offsets[0], offsets[len(offsets)-1]
	size := len(dst) + int(end-start) + lengthBytes*(len(offsets)-1)
	dst = slices.Grow(dst, size-len(dst)+stride)
	from, to := unsafe.Pointer(unsafe.SliceData(data[:end+stride])), unsafe.Pointer(&dst[:size][len(dst)])
	for _, next := range offsets[1:] {
		if next < start || next > end {
			panic("parquet: a column's offsets do not ascend")
		}
		length := int(next - start)
		le.PutUint32((*[lengthBytes]byte)(to)[:], uint32(length))
		for n := 0; ; {
			source, target := (*[2][stride / 2]byte)(unsafe.Add(from, int(start)+n)), (*[2][stride / 2]byte)(unsafe.Add(to, lengthBytes+n))
			target[0] = source[0]
			target[1] = source[1]
			if n += stride; n >= length {
				break
			}
		}
		start, to = next, unsafe.Add(to, lengthBytes+length)
	}
	return dst[:size]
}

// bytesOf views numbers as they lie in memory.
func bytesOf[N int64 | float64](numbers []N) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(numbers))), 8*len(numbers))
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
