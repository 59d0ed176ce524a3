package parquet

import (
	"errors"
	"io"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// levelPages passes on the levels of a chunk of nulls, a page at a time. Outside lists and maps, there are no repetitions.
type levelPages func(do func(repetitions, definitions []uint8) error) error

// nullChunk writes a leaf that a row group lacks.
func (j *joiner) nullChunk(leaf *node, pages levelPages) (meta.ColumnMetaData, error) {
	m := meta.ColumnMetaData{
		Type: leaf.element.Type.V, Encoding: []meta.Encoding{meta.RLE, meta.Plain}, PathInSchema: leaf.path,
		Codec: j.writer.codec, DataPageOffset: j.offset,
	}
	err := pages(func(repetitions, definitions []uint8) error {
		count := len(definitions)
		body := appendLevels(j.writer.body[:0], padded(repetitions, count, 0), count, leaf.max.repetition)
		j.writer.body = appendLevels(body, definitions, count, leaf.max.definition)
		m.NumValues += int64(count)
		return j.compressPage(&m, meta.PageHeader{
			Type: meta.DataPage,
			DataPageHeader: thrift.New(meta.DataPageHeader{
				NumValues: int32(count), Encoding: meta.Plain, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
				Statistics: meta.Statistics{NullCount: int64(count)},
			}),
		}, j.writer.body)
	})
	m.Statistics.NullCount = m.NumValues
	return m, err
}

// levelsOf places a null wherever a struct is, or is cut short, in row group g. Any
// leaf under the struct shows where that is, once what lies deeper is left out.
func (j *joiner) levelsOf(f storedFile, g int, parent *node) levelPages {
	group := &f.Metadata().RowGroups[g]
	if parent == f.root {
		return nullRows(group.NumRows, j.writer.limits.page)
	}
	return func(do func(repetitions, definitions []uint8) error) error {
		if err := j.pages.check(f, &group.Columns[parent.first].MetaData); err != nil {
			return err
		}
		pages := f.RowGroups()[g].ColumnChunks()[parent.first].Pages()
		defer pages.Close()
		for {
			page, err := pages.ReadPage()
			if errors.Is(err, io.EOF) {
				return nil
			}
			if err != nil {
				return err
			}
			err = do(levelsWithin(page, parent.max))
			pq.Release(page)
			if err != nil {
				return err
			}
		}
	}
}

func nullRows(rows int64, perPage int) levelPages {
	return func(do func(repetitions, definitions []uint8) error) error {
		zeros := make([]uint8, min(rows, int64(perPage)))
		for left := rows; left > 0; left -= int64(perPage) {
			if err := do(nil, zeros[:min(left, int64(perPage))]); err != nil {
				return err
			}
		}
		return nil
	}
}

func levelsWithin(page pq.Page, limit levels) (repetitions, definitions []uint8) {
	n := int(page.NumValues())
	stored := padded(page.RepetitionLevels(), n, 0)
	for i, definition := range padded(page.DefinitionLevels(), n, 0) {
		if stored[i] <= limit.repetition {
			repetitions, definitions = append(repetitions, stored[i]), append(definitions, min(definition, limit.definition))
		}
	}
	return repetitions, definitions
}
