package parquet

import (
	"errors"
	"io"
	"reflect"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/spool"
)

const valuesPerRead = 1024

// Repacker merges files of one schema. Unlike Join it encodes their values afresh, so
// that many small row groups become a few large ones. The file keeps the first's labels.
type Repacker struct {
	file   *file
	tree   schemaTree
	pages  *pageReader
	values []pq.Value
}

// NewRepacker starts a file in s. After an error, it is only fit to be dropped.
func NewRepacker(c job.Compression, s *spool.Spool) *Repacker {
	r := &Repacker{file: &file{writer: newWriter(c, defaultLimits), spool: s}, pages: newPageReader(), values: make([]pq.Value, valuesPerRead)}
	r.file.label = func(tree *schemaTree) { *tree = r.tree }
	return r
}

// Add appends a file's rows. It does not keep the file.
func (r *Repacker) Add(source *io.SectionReader) (err error) {
	defer recoverDamage(&err)
	f, err := openStored(source)
	if err != nil {
		return err
	}
	if r.tree.elements == nil {
		r.adopt(f)
	} else if !reflect.DeepEqual(r.tree.elements, f.root.elements()) {
		return errors.New("its schema is not that of the files before it")
	}
	for g, group := range f.RowGroups() {
		for i, chunk := range group.ColumnChunks() {
			if err := r.pages.check(f, &f.Metadata().RowGroups[g].Columns[i].MetaData); err != nil {
				return err
			}
			if err := r.copyChunk(&r.file.columns[i], chunk); err != nil {
				return err
			}
		}
		r.file.rows += group.NumRows()
		if err := r.file.endFullParts(); err != nil {
			return err
		}
	}
	return nil
}

// Finish completes the file, and returns its bytes as parts of the spool.
func (r *Repacker) Finish() ([]spool.Extent, error) { return r.file.Finish() }

func (r *Repacker) adopt(f storedFile) {
	r.tree = schemaTree{elements: f.root.elements(), notes: slices.Clone(f.Metadata().KeyValueMetadata)}
	for _, n := range f.root.leaves() {
		l := leaf{physical: n.element.Type.V, kind: record.Bytes, max: n.max}
		l.width = map[meta.Type]uint8{
			meta.Boolean: 1, meta.Int32: 4, meta.Float: 4, meta.Int64: 8, meta.Double: 8, meta.FixedLenByteArray: uint8(n.element.TypeLength.V),
		}[l.physical]
		if l.physical == meta.ByteArray && n.element.ConvertedType.Valid { // its bounds must be cut between characters
			l.kind = record.String
		}
		r.file.columns, r.tree.paths = append(r.file.columns, column{leaf: l}), append(r.tree.paths, n.path)
	}
}

func (r *Repacker) copyChunk(c *column, chunk pq.ColumnChunk) error {
	values := pq.NewColumnChunkValueReader(chunk)
	defer values.Close()
	for {
		n, readErr := values.ReadValues(r.values)
		for _, v := range r.values[:n] {
			// A page ends only between rows.
			if v.RepetitionLevel() == 0 && c.page.size() >= r.file.writer.limits.page {
				if err := c.endPage(r.file.writer, r.file.spool); err != nil {
					return err
				}
			}
			c.addStored(v)
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		}
		if readErr != nil {
			return readErr
		}
	}
}

func (c *column) addStored(v pq.Value) {
	if c.max.repetition > 0 {
		c.page.repetitions = append(c.page.repetitions, uint8(v.RepetitionLevel()))
	}
	if definition := uint8(v.DefinitionLevel()); definition < c.max.definition {
		c.addNull(definition)
		return
	}
	if c.physical == meta.ByteArray {
		c.page.values = le.AppendUint32(c.page.values, uint32(len(v.ByteArray())))
	}
	c.page.values = v.AppendBytes(c.page.values)
	c.page.count++
}
