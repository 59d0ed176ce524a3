package record

import "slices"

// Rows is a run of decoded records, held column by column. It is small enough
// to stay in the processor's cache, and is reused for the next run.
type Rows struct {
	// Schema and Columns are what the output holds. Both are empty for JSON
	// that lands as it was sent, in which case Values are the rows.
	Schema  Schema
	Columns []*Column
	Version int // rises when the topic's schema grows

	Records []*Record // each row's source
	Values  [][]byte  // each row's source value: views into the supplier's buffers
	Times   []int64   // each row's event time, in UTC microseconds
	Deletes []bool    // empty unless the table has a key; of a row that deletes, only the key's columns count

	Buckets  []*Column // the columns that the sink's path and file name use, in their order
	Keys     []*Column // those of the dedupe key
	Operands []*Column // those that the aggregate reads
}

// Len is the number of rows.
func (r *Rows) Len() int { return len(r.Times) }

// CopyColumns makes r a copy of from's columns and times, in the memory that r has.
func (r *Rows) CopyColumns(from *Rows) {
	r.Schema, r.Version, r.Times = from.Schema, from.Version, append(r.Times[:0], from.Times...)
	r.Columns = copyColumns(r.Columns, from.Columns)
}

// SizeOf returns the bytes that the columns' values take.
func SizeOf(columns []*Column) (size int) {
	for _, c := range columns {
		size += len(c.Valid) + len(c.Data) + 4*len(c.Offsets) + 8*(len(c.Ints)+len(c.Floats)) + 16*len(c.Decimals) + SizeOf(c.Children)
	}
	return size
}

func copyColumns(to, from []*Column) []*Column {
	for len(to) < len(from) {
		to = append(to, new(Column))
	}
	for i, c := range from {
		d := to[i]
		*d = Column{
			Type: c.Type, Valid: append(d.Valid[:0], c.Valid...),
			Ints: append(d.Ints[:0], c.Ints...), Floats: append(d.Floats[:0], c.Floats...), Decimals: append(d.Decimals[:0], c.Decimals...),
			Offsets: append(d.Offsets[:0], c.Offsets...), Data: append(d.Data[:0], c.Data...), Children: copyColumns(d.Children, c.Children),
		}
	}
	return to[:len(from)]
}

// IsDelete reports whether row i takes its key out of the table.
func (r *Rows) IsDelete(i int) bool { return i < len(r.Deletes) && r.Deletes[i] }

// Outcomes is what became of a run of records: each is a row, a reject or a drop.
// A later stage may strike a row out, which leaves it in Rows but gives it another outcome.
type Outcomes struct {
	Rows    *Rows
	Rejects []Reject
	Dropped int

	Filtered int64 // the latest event time of the records that the filter dropped, or 0
	Cursor   int64 // the one that the records were read for

	// Mapped says that a record may have several rows, which lie together. They land or are rejected as one.
	Mapped bool

	struck  []bool // nil while every row stands
	strikes int
}

// Counts tallies the outcomes.
func (o Outcomes) Counts() Counts {
	landed := o.StandingRows()
	for i := 1; o.Mapped && i < o.Rows.Len(); i++ {
		if o.Stands(i) && o.Rows.Records[i] == o.Rows.Records[i-1] {
			landed--
		}
	}
	return Counts{Landed: landed, Rejected: int64(len(o.Rejects)), Dropped: int64(o.Dropped)}
}

// StandingRows is how many rows are still to land.
func (o *Outcomes) StandingRows() int64 { return int64(o.Rows.Len() - o.strikes) }

// Omit strikes out the rows from first up to next, and gives their records no outcome.
func (o *Outcomes) Omit(first, next int) {
	for i := first; i < next; i++ {
		o.strike(i)
	}
}

// Stands reports whether row i is still to land.
func (o *Outcomes) Stands(i int) bool { return o.struck == nil || !o.struck[i] }

// Reject strikes out a row that stands, and keeps its record.
func (o *Outcomes) Reject(i int, reason string) {
	first, next, records := i, i+1, o.Rows.Records
	for o.Mapped && first > 0 && records[first-1] == records[i] {
		first--
	}
	for o.Mapped && next < len(records) && records[next] == records[i] {
		next++
	}
	o.Omit(first, next)
	o.Rejects = append(o.Rejects, Reject{o.Rows.Records[i], reason})
}

// Drop strikes out a row that stands, and counts it.
func (o *Outcomes) Drop(i int) {
	o.strike(i)
	o.Dropped++
}

func (o *Outcomes) strike(i int) {
	if o.struck == nil {
		o.struck = make([]bool, o.Rows.Len())
	}
	o.struck[i] = true
	o.strikes++
}

// Standing removes from indexes, in place, the rows that are struck out.
func (o *Outcomes) Standing(indexes []int32) []int32 {
	if o.struck == nil {
		return indexes
	}
	return slices.DeleteFunc(indexes, func(i int32) bool { return o.struck[i] })
}

// Newest returns the latest event time of the rows that stand, or 0. Filtered records count
// too, or a busy partition with none to keep would hold the watermark for ever. A time past now
// says nothing of how far the partition has got: if all are, the first record's arrival stands in.
func (o *Outcomes) Newest(now int64) (newest int64) {
	if o.Filtered <= now {
		newest = o.Filtered
	}
	ahead := -1
	for i, t := range o.Rows.Times {
		if t > now && ahead < 0 {
			ahead = i
		} else if t > newest && t <= now && o.Stands(i) {
			newest = t
		}
	}
	if newest == 0 && ahead >= 0 {
		return min(max(o.Rows.Records[ahead].Timestamp, 0), now/1000) * 1000
	}
	return newest
}
