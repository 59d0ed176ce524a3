package parquet

import (
	"slices"
	"unsafe"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

const (
	// runRows is how many rows a column takes between looks at its page's size.
	runRows = 128

	// footerBytesPerChunk and heapPerChunk are typical of one column in one row group.
	footerBytesPerChunk = 90
	heapPerChunk        = int64(unsafe.Sizeof(meta.ColumnChunk{})) + 4*maxBoundBytes
)

type file struct {
	writer *writer
	spool  *spool.Spool
	schema record.Schema
	err    error             // why Parquet cannot hold the schema
	label  func(*schemaTree) // nil, or what changes the footer

	// The open row group.
	columns []column // the schema's scalars, depth first
	rows    int64
	spilled bool

	// The finished row groups.
	groups  []meta.RowGroup
	extents []spool.Extent
	stored  int64
}

func newFile(w *writer, schema record.Schema, s *spool.Spool) *file {
	f := &file{writer: w, spool: s, schema: schema}
	leaves, err := leavesOf(schema)
	f.columns, f.err = make([]column, len(leaves)), err
	for i, leaf := range leaves {
		f.columns[i].leaf = leaf
	}
	return f
}

func (f *file) Append(rows *record.Rows, indexes []int32) error {
	if f.err != nil {
		return f.err
	}
	for run := range slices.Chunk(indexes, runRows) {
		rest := f.columns
		for _, values := range rows.Columns {
			rest = f.writer.addRun(rest, values, places{indexes: run})
		}
		f.rows += int64(len(run))
		if err := f.endFullParts(); err != nil {
			return err
		}
	}
	return nil
}

// endFullParts runs between rows, so that no row spans two pages.
func (f *file) endFullParts() error {
	limits, stored := f.writer.limits, int64(0)
	for i := range f.columns {
		c := &f.columns[i]
		if c.page.size() >= c.pageLimit(limits.page) {
			if err := c.endPage(f.writer, f.spool); err != nil {
				return err
			}
		}
		stored += c.data.stored
	}
	if stored >= limits.group || f.spilled && stored >= limits.spilledGroup {
		return f.endGroup()
	}
	return nil
}

func (f *file) Size() int64 {
	size := f.stored + int64((len(f.groups)+1)*len(f.columns))*footerBytesPerChunk
	for i := range f.columns {
		size += f.columns[i].size()
	}
	return size
}

func (f *file) Memory() int64 {
	memory := int64(unsafe.Sizeof(*f)) + heapOf(f.columns) + heapOf(f.extents) + heapOf(f.groups)
	for i := range f.columns {
		memory += f.columns[i].memory()
	}
	return memory + int64(len(f.groups)*len(f.columns))*heapPerChunk
}

func heapOf[E any](s []E) int64 {
	var element E
	return int64(cap(s)) * int64(unsafe.Sizeof(element))
}

// Spill ends the open pages and dictionaries, and leaves the row group open.
func (f *file) Spill() error {
	f.spilled = f.rows > 0
	for i := range f.columns {
		if err := f.columns[i].spill(f.writer, f.spool); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) Finish() ([]spool.Extent, error) {
	if f.err != nil {
		return nil, f.err
	}
	if err := f.endGroup(); err != nil {
		return nil, err
	}
	footer, err := encodeFooter(f.schema, f.label, f.groups)
	if err != nil {
		return nil, err
	}
	start, err := f.spool.Append(nil, []byte(magic))
	if err != nil {
		return nil, err
	}
	return f.spool.Append(append(start, f.extents...), footer)
}

// endGroup lays the open row group's chunks after the finished ones.
func (f *file) endGroup() error {
	if f.rows == 0 {
		return nil
	}
	if err := f.Spill(); err != nil {
		return err
	}
	group := meta.RowGroup{
		Columns: make([]meta.ColumnChunk, len(f.columns)), NumRows: f.rows,
		FileOffset: int64(len(magic)) + f.stored, Ordinal: int16(len(f.groups)),
	}
	for i := range f.columns {
		c := &f.columns[i]
		chunk := c.metadata(f.writer.codec, group.FileOffset+group.TotalCompressedSize)
		group.Columns[i].MetaData = chunk
		group.TotalByteSize += chunk.TotalUncompressedSize
		group.TotalCompressedSize += chunk.TotalCompressedSize
		f.extents = append(append(f.extents, c.dictionaryPage.extents...), c.data.extents...)
		*c = column{leaf: c.leaf}
	}
	f.groups = append(f.groups, group)
	f.stored += group.TotalCompressedSize
	f.rows, f.spilled = 0, false
	return nil
}
