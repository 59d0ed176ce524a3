package record

import "slices"

// Int128 is a decimal's unscaled value, in two's complement.
type Int128 struct {
	High int64
	Low  uint64
}

// Column holds the values of one field for a batch of rows. Decoders append to
// its slices directly. A null takes a slot like any value (zero, or empty), so
// index i means the same value in Valid and in the slice that the kind uses.
type Column struct {
	Type  Type
	Valid []bool // false for null

	Ints     []int64   // Boolean (0 or 1), Int, Long, Date (days since 1970), Timestamp (UTC microseconds)
	Floats   []float64 // Float (already rounded to 32 bits), Double
	Decimals []Int128  // Decimal

	// Offsets starts with 0 and has one more entry than Valid. Value i covers
	// Offsets[i]:Offsets[i+1] of Data (String, Bytes, JSON) or of Children (List, Map).
	Offsets []int32
	Data    []byte

	// Children are a List's elements, a Map's keys and values, or a Struct's
	// fields. A Struct's fields have a slot for each of its values, null or not.
	Children []*Column
}

// NewColumn returns an empty column of type t.
func NewColumn(t Type) *Column {
	c := &Column{Type: t}
	switch t.Kind {
	case String, Bytes, JSON:
		c.Offsets = []int32{0}
	case List:
		c.Offsets = []int32{0}
		c.Children = []*Column{NewColumn(*t.Element)}
	case Map:
		c.Offsets = []int32{0}
		c.Children = []*Column{NewColumn(Type{Kind: String}), NewColumn(*t.Element)}
	case Struct:
		for _, f := range t.Fields {
			c.Children = append(c.Children, NewColumn(f.Type))
		}
	}
	return c
}

// Len is the number of values, nulls included.
func (c *Column) Len() int { return len(c.Valid) }

// Bytes returns value i of a String, Bytes or JSON column.
func (c *Column) Bytes(i int) []byte { return c.Data[c.Offsets[i]:c.Offsets[i+1]] }

// AppendInt adds a value to a column that keeps its values in Ints.
func (c *Column) AppendInt(v int64) {
	c.Valid = append(c.Valid, true)
	c.Ints = append(c.Ints, v)
}

// AppendInts is AppendInt for each of values.
func (c *Column) AppendInts(values []int64) {
	c.Ints = append(c.Ints, values...)
	c.EndValues(len(values))
}

// AppendStrings adds values that lie one after another in data, and stop at ends.
func (c *Column) AppendStrings(data []byte, ends []int32) {
	first, start := len(c.Offsets), int32(len(c.Data))
	c.Data, c.Offsets = append(c.Data, data[:ends[len(ends)-1]]...), append(c.Offsets, ends...)
	added := c.Offsets[first:]
	for i := range added {
		added[i] += start
	}
	c.EndValues(len(ends))
}

var allValid = slices.Repeat([]bool{true}, 256)

// EndValues counts n values that were appended to the slice that the kind uses.
func (c *Column) EndValues(n int) {
	for ; n > 0; n -= len(allValid) {
		c.Valid = append(c.Valid, allValid[:min(n, len(allValid))]...)
	}
}

// AppendFloat adds a value to a Float or Double column.
func (c *Column) AppendFloat(v float64) {
	c.Valid = append(c.Valid, true)
	c.Floats = append(c.Floats, v)
}

// AppendDecimal adds an unscaled value to a Decimal column.
func (c *Column) AppendDecimal(v Int128) {
	c.Valid = append(c.Valid, true)
	c.Decimals = append(c.Decimals, v)
}

// AppendBytes adds a copy of v to a String, Bytes or JSON column.
func (c *Column) AppendBytes(v []byte) {
	c.Data = append(c.Data, v...)
	c.EndBytes()
}

// EndBytes makes one value of what was appended to Data since the last.
func (c *Column) EndBytes() {
	c.Valid = append(c.Valid, true)
	c.Offsets = append(c.Offsets, int32(len(c.Data)))
}

// EndNested makes one value of what was appended to Children since the last.
func (c *Column) EndNested() {
	c.Valid = append(c.Valid, true)
	if c.Type.Kind != Struct {
		c.Offsets = append(c.Offsets, int32(c.Children[0].Len()))
	}
}

// AppendNull adds a null to a column of any kind.
func (c *Column) AppendNull() {
	c.Valid = append(c.Valid, false)
	switch c.Type.Kind {
	case Boolean, Int, Long, Date, Timestamp:
		c.Ints = append(c.Ints, 0)
	case Float, Double:
		c.Floats = append(c.Floats, 0)
	case Decimal:
		c.Decimals = append(c.Decimals, Int128{})
	case String, Bytes, JSON, List, Map:
		c.Offsets = append(c.Offsets, c.Offsets[len(c.Offsets)-1])
	case Struct:
		for _, child := range c.Children {
			child.AppendNull()
		}
	}
}

// Truncate keeps the first n values, and drops the rest with any half-built one.
func (c *Column) Truncate(n int) {
	c.Valid = c.Valid[:n]
	switch c.Type.Kind {
	case Boolean, Int, Long, Date, Timestamp:
		c.Ints = c.Ints[:n]
	case Float, Double:
		c.Floats = c.Floats[:n]
	case Decimal:
		c.Decimals = c.Decimals[:n]
	case String, Bytes, JSON:
		c.Offsets = c.Offsets[:n+1]
		c.Data = c.Data[:c.Offsets[n]]
	case List, Map:
		c.Offsets = c.Offsets[:n+1]
		n = int(c.Offsets[n])
	}
	for _, child := range c.Children {
		child.Truncate(n)
	}
}
