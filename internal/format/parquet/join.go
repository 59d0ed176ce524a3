package parquet

import (
	"bufio"
	"bytes"
	"io"
	"slices"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

// joiner copies the row groups of one file after another.
type joiner struct {
	out    *bufio.Writer
	err    error // the first from out
	offset int64
	writer *writer
	pages  *pageReader

	root   *node
	leaves []*node
	groups [][]byte // encoded, in a seventh of the memory
	rows   int64
}

func newJoiner(dst io.Writer, w *writer, root *node) *joiner {
	j := &joiner{out: bufio.NewWriterSize(dst, 64<<10), writer: w, pages: newPageReader(), root: root, leaves: root.leaves()}
	j.write([]byte(magic))
	return j
}

func (j *joiner) write(parts ...[]byte) {
	for _, part := range parts {
		j.offset += int64(len(part))
		if j.err == nil {
			_, j.err = j.out.Write(part)
		}
	}
}

func (j *joiner) add(file *io.SectionReader) (err error) {
	defer recoverDamage(&err)
	f, err := openStored(file)
	if err != nil {
		return err
	}
	for g := range f.RowGroups() {
		if err := j.addGroup(f, g); err != nil {
			return err
		}
	}
	return nil
}

func (j *joiner) addGroup(f storedFile, g int) (err error) {
	from := &f.Metadata().RowGroups[g]
	group := meta.RowGroup{
		Columns: make([]meta.ColumnChunk, len(j.leaves)), NumRows: from.NumRows, FileOffset: j.offset, Ordinal: int16(len(j.groups)),
	}
	for i, leaf := range j.leaves {
		m := &group.Columns[i].MetaData
		if nearest := f.root.nearest(leaf.path); nearest.isLeaf() {
			*m, err = j.copyChunk(f, &from.Columns[nearest.first].MetaData)
		} else {
			*m, err = j.nullChunk(leaf, j.levelsOf(f, g, nearest))
		}
		if err != nil {
			return err
		}
		group.TotalByteSize += m.TotalUncompressedSize
		group.TotalCompressedSize += m.TotalCompressedSize
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &group)
	j.groups, j.rows = append(j.groups, bytes.Clone(encoded)), j.rows+group.NumRows
	return err
}

// copyChunk changes no page unless it is in another compression: some readers take a file to have only one.
func (j *joiner) copyChunk(f storedFile, from *meta.ColumnMetaData) (meta.ColumnMetaData, error) {
	m := meta.ColumnMetaData{
		Type: from.Type, Encoding: from.Encoding, PathInSchema: from.PathInSchema, Codec: j.writer.codec, NumValues: from.NumValues,
		DataPageOffset: j.offset, Statistics: from.Statistics, EncodingStats: from.EncodingStats,
	}
	err := j.pages.each(f, from, func(header meta.PageHeader, stored []byte) error {
		if from.Codec == m.Codec {
			return j.writePage(&m, header, stored)
		}
		body, err := pq.LookupCompressionCodec(from.Codec).Decode(nil, stored)
		if err != nil {
			return err
		}
		if len(body) != int(header.UncompressedPageSize) {
			return errDisagrees
		}
		return j.compressPage(&m, header, body)
	})
	return m, err
}

func (j *joiner) compressPage(m *meta.ColumnMetaData, header meta.PageHeader, body []byte) error {
	stored, err := j.writer.compressor.Compress(body)
	if err != nil {
		return err
	}
	describePage(&header, body, stored)
	return j.writePage(m, header, stored)
}

// writePage adds a page to the chunk that m describes.
func (j *joiner) writePage(m *meta.ColumnMetaData, header meta.PageHeader, stored []byte) error {
	encoded, err := j.writer.encodeHeader(header)
	if err != nil {
		return err
	}
	size := int64(len(encoded) + len(stored))
	if header.Type == meta.DictionaryPage {
		m.DictionaryPageOffset, m.DataPageOffset = j.offset, j.offset+size
	}
	m.TotalUncompressedSize += int64(len(encoded)) + int64(header.UncompressedPageSize)
	m.TotalCompressedSize += size
	j.write(encoded, stored)
	return j.err
}

func (j *joiner) finish(createdBy string) error {
	footer := meta.FileMetaData{
		Version: 1, Schema: j.root.elements(), NumRows: j.rows, CreatedBy: createdBy,
		ColumnOrders: slices.Repeat([]meta.ColumnOrder{{Value: &meta.TypeDefinedOrder{}}}, len(j.leaves)),
	}
	before, after, err := aroundGroups(&footer, len(j.groups))
	if err != nil {
		return err
	}
	start := j.offset
	j.write(before)
	j.write(j.groups...)
	j.write(after)
	j.write(le.AppendUint32(nil, uint32(j.offset-start)), []byte(magic))
	return j.out.Flush()
}

// aroundGroups encodes a footer that has no row groups, as the bytes before and after so many of them.
func aroundGroups(footer *meta.FileMetaData, groups int) (before, after []byte, err error) {
	var protocol thrift.CompactProtocol
	start := struct {
		Version int32                `thrift:"1,required"`
		Schema  []meta.SchemaElement `thrift:"2,required"`
		NumRows int64                `thrift:"3,required"`
	}{footer.Version, footer.Schema, footer.NumRows}
	head, err := thrift.Marshal(&protocol, &start)
	if err != nil {
		return nil, nil, err
	}
	whole, err := thrift.Marshal(&protocol, footer)
	if err != nil {
		return nil, nil, err
	}
	// Where head has its last byte, whole has a byte that names the next field, and then one for the empty list.
	list := bytes.NewBuffer(slices.Clone(whole[:len(head)]))
	err = protocol.NewWriter(list).WriteList(thrift.List{Size: int32(groups), Type: thrift.STRUCT})
	return list.Bytes(), whole[len(head)+1:], err
}
