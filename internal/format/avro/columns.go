package avro

import (
	"encoding/binary"
	"math"
	"math/bits"
	"unicode/utf8"

	"github.com/weir/weir/internal/format/json"
	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/format/spell"
	"github.com/weir/weir/internal/record"
)

// batch is records of one schema, which are read a field at a time. Each of its fills reads one value from
// records [i, end), and returns the first whose value is not sound and usual. The column is then to be truncated.
type batch struct {
	records [json.MaxBatch][]byte
	at      [json.MaxBatch]int // how much of each has been read
	count   int

	numbers [json.MaxBatch]int64
}

var noScales [json.MaxBatch]uint8

// varint is binary.Varint with no branch on the length, up to eight bytes.
func varint(data []byte) (v int64, size int) {
	if len(data) >= 8 {
		w := binary.LittleEndian.Uint64(data)
		if ends := ^w & 0x8080808080808080; ends != 0 {
			w &= ends ^ (ends - 1)
			w = w&0x007f007f007f007f | w&0x7f007f007f007f00>>1
			w = w&0x00003fff00003fff | w&0x3fff00003fff0000>>2
			w = w&0x000000000fffffff | w&0x0fffffff00000000>>4
			return int64(w>>1) ^ -int64(w&1), bits.TrailingZeros64(ends)>>3 + 1
		}
	}
	return binary.Varint(data)
}

// readNumbers fills numbers with those from least to most.
func (b *batch) readNumbers(i, end int, least, most int64) int {
	for ; i < end; i++ {
		v, size := varint(b.records[i][b.at[i]:])
		if size <= 0 || v < least || v > most {
			break
		}
		b.numbers[i], b.at[i] = v, b.at[i]+size
	}
	return i
}

// fill is for a target that takesAsItIs.
func (b *batch) fill(t *scalar.Target, n *node, i, end int) int {
	switch n.op {
	case opInt, opLong:
		return b.fillIntegers(t, n, i, end)
	case opString, opBytes:
		return b.fillArrays(t.Column, n, i, end)
	case opEnum:
		end = b.readNumbers(i, end, 0, int64(len(n.names))-1)
		for _, symbol := range b.numbers[i:end] {
			t.Column.Data = append(t.Column.Data, n.names[symbol]...)
			t.Column.EndBytes()
		}
		return end
	case opBoolean:
		return b.fillBooleans(t.Column, i, end)
	default:
		return b.fillFloats(t.Column, n.op, i, end)
	}
}

func (b *batch) fillIntegers(t *scalar.Target, n *node, i, end int) int {
	least, most, unit := int64(math.MinInt64), int64(math.MaxInt64), int64(1)
	switch n.count.Meaning {
	case spell.Day:
		least, most = 0, daysTo10000-1
	case spell.Instant:
		unit = n.count.Unit.Microseconds()
		least, most = 0, microsTo10000/unit-1
	}
	if n.op == opInt {
		least, most = max(least, math.MinInt32), min(most, math.MaxInt32)
	}
	end = b.readNumbers(i, end, least, most)
	numbers := b.numbers[i:end]
	if n.count.Meaning == 0 {
		return i + t.AppendShorts(numbers, noScales[i:end])
	}
	for k := range numbers {
		numbers[k] *= unit
	}
	t.Column.AppendInts(numbers)
	return end
}

func (b *batch) fillArrays(c *record.Column, n *node, first, end int) (i int) {
	if n.size == unsized {
		end = b.readNumbers(first, end, 0, math.MaxInt32)
	}
	data, offsets, split := c.Data, c.Offsets, false
	for i = first; i < end; i++ {
		rest, size := b.records[i][b.at[i]:], n.size
		if size == unsized {
			size = int(b.numbers[i])
		}
		if size > len(rest) {
			break
		}
		split = split || size > 0 && !utf8.RuneStart(rest[0])
		data, b.at[i] = append(data, rest[:size]...), b.at[i]+size
		offsets = append(offsets, int32(len(data)))
	}
	added, row := data[len(c.Data):], c.Len()
	c.Data, c.Offsets = data, offsets
	c.EndValues(i - first)
	if n.op == opString && (split || !utf8.Valid(added)) { // else each is valid too
		for i = first; utf8.Valid(c.Bytes(row + i - first)); {
			i++
		}
	}
	return i
}

func (b *batch) fillBooleans(c *record.Column, first, end int) (i int) {
	for i = first; i < end && b.at[i] < len(b.records[i]) && b.records[i][b.at[i]] <= 1; i++ {
		b.numbers[i] = int64(b.records[i][b.at[i]])
		b.at[i]++
	}
	c.AppendInts(b.numbers[first:i])
	return i
}

func (b *batch) fillFloats(c *record.Column, kind op, first, end int) (i int) {
	floats := c.Floats
	for i = first; i < end; i++ {
		v := math.NaN() // it has many forms, and JSON gives one
		if rest := b.records[i][b.at[i]:]; kind == opDouble && len(rest) >= 8 {
			v, b.at[i] = math.Float64frombits(binary.LittleEndian.Uint64(rest)), b.at[i]+8
		} else if kind == opFloat && len(rest) >= 4 {
			v, b.at[i] = float64(math.Float32frombits(binary.LittleEndian.Uint32(rest))), b.at[i]+4
		}
		if math.IsNaN(v) {
			break
		}
		floats = append(floats, v)
	}
	c.Floats = floats
	c.EndValues(i - first)
	return i
}

// fillNullable is fill for a union of null and value.
func (b *batch) fillNullable(t *scalar.Target, union, value *node, end int) (i int) {
	end = b.readNumbers(0, end, 0, int64(len(union.fields))-1)
	for choices := b.numbers; i < end; {
		next := i
		for next < end && union.fields[choices[next]].op != opNull {
			next++
		}
		if next == i {
			t.Column.AppendNull()
			i++
		} else if i = b.fill(t, value, i, next); i < next {
			break
		}
	}
	return i
}

// skip checks a value that no column takes.
func (b *batch) skip(w *walker, n *node, end int) (i int) {
	for w.probing = true; i < end; i++ {
		if w.rest, w.text = b.records[i][b.at[i]:], spell.Reuse(w.text); w.value(n, 1) != nil {
			break
		}
		b.at[i] = len(b.records[i]) - len(w.rest)
	}
	w.rest, w.probing = nil, false
	return i
}
