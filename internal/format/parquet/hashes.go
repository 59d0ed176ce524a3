package parquet

import (
	"errors"
	"io"
	"slices"

	pq "github.com/parquet-go/parquet-go"

	"github.com/weir/weir/internal/format"
	"github.com/weir/weir/internal/format/digest"
)

const rowsPerRead = 64

// Hashes leaves the decoding to parquet-go, so that a fault in our encoder is not undone by its mirror image.
func (fileCodec) Hashes(file *io.SectionReader, each func(uint64)) error {
	return hashes(file, "", each)
}

// Overlooking is a Codec of Parquet files whose hashes do not depend on one column.
type Overlooking struct {
	format.Codec
	Column string
}

// Hashes implements format.Codec.
func (o Overlooking) Hashes(file *io.SectionReader, each func(uint64)) error {
	return hashes(file, o.Column, each)
}

func hashes(file *io.SectionReader, overlooked string, each func(uint64)) (err error) {
	defer recoverDamage(&err)
	f, err := openStored(file)
	if err != nil {
		return err
	}
	h, pages := &hasher{rows: make([]pq.Row, rowsPerRead)}, newPageReader()
	h.root = h.newField(f.Root())
	if i := slices.IndexFunc(f.Root().Columns(), func(c *pq.Column) bool { return c.Name() == overlooked }); i >= 0 && overlooked != "" {
		h.root.children = slices.Delete(h.root.children, i, i+1)
	}
	for g, group := range f.RowGroups() {
		chunks := f.Metadata().RowGroups[g].Columns
		for i := range chunks {
			if err := pages.check(f, &chunks[i].MetaData); err != nil {
				return err
			}
		}
		if err := h.hashGroup(group, each); err != nil {
			return err
		}
	}
	return nil
}

// hasher hashes rows by putting their values back into their structs and lists.
type hasher struct {
	root    hashedField
	rows    []pq.Row
	leaves  [][]pq.Value // what is left of the row, in each leaf
	scratch []byte
}

type hashedField struct {
	name, kind             uint64
	children               []hashedField
	first, next            int // its leaves
	definition, repetition int
	repeated               bool
}

func (h *hasher) newField(c *pq.Column) hashedField {
	f := hashedField{
		name: digest.Of([]byte(c.Name())), kind: digest.Of([]byte(c.Type().String())), first: len(h.leaves),
		definition: c.MaxDefinitionLevel(), repetition: c.MaxRepetitionLevel(), repeated: c.Repeated(),
	}
	if c.Leaf() {
		h.leaves = append(h.leaves, nil)
	}
	for _, child := range c.Columns() {
		f.children = append(f.children, h.newField(child))
	}
	f.next = len(h.leaves)
	return f
}

func (h *hasher) hashGroup(group pq.RowGroup, each func(uint64)) error {
	reader := group.Rows()
	defer reader.Close()
	for left := group.NumRows(); left > 0; {
		n, err := reader.ReadRows(h.rows[:min(left, rowsPerRead)])
		if err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		if n == 0 {
			return errDisagrees
		}
		for _, row := range h.rows[:n] {
			row.Range(func(leaf int, values []pq.Value) bool {
				h.leaves[leaf] = values
				return true
			})
			each(h.value(&h.root))
		}
		left -= int64(n)
	}
	return nil
}

// value takes one value of f, which is not null.
func (h *hasher) value(f *hashedField) uint64 {
	if f.children == nil {
		h.scratch = h.leaves[f.first][0].AppendBytes(h.scratch[:0])
		h.skip(f)
		return digest.Chain(f.kind, digest.Of(h.scratch))
	}
	sum := uint64(0)
	for i := range f.children {
		if child := &f.children[i]; h.leaves[child.first][0].DefinitionLevel() < child.definition {
			h.skip(child)
		} else {
			sum += h.field(child)
		}
	}
	return sum
}

// field takes f's value, or all of them if it is repeated.
func (h *hasher) field(f *hashedField) uint64 {
	hash := digest.Chain(f.name, h.value(f))
	for f.repeated && len(h.leaves[f.first]) > 0 && h.leaves[f.first][0].RepetitionLevel() == f.repetition {
		hash = digest.Chain(hash, h.value(f))
	}
	return hash
}

func (h *hasher) skip(f *hashedField) {
	for i := f.first; i < f.next; i++ {
		h.leaves[i] = h.leaves[i][1:]
	}
}
