package parquet

import (
	"bufio"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
	"strings"

	pq "github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

var errDisagrees = errors.New("the file is damaged: its parts do not agree")

// storedFile is a finished file whose footer agrees with itself.
type storedFile struct {
	*pq.File
	root *node
}

func openStored(file *io.SectionReader) (_ storedFile, err error) {
	defer recoverDamage(&err)
	f, err := pq.OpenFile(file, file.Size(), pq.SkipPageIndex(true), pq.SkipBloomFilters(true))
	if err != nil {
		return storedFile{}, err
	}
	elements := []meta.SchemaElement(f.Metadata().Schema)
	root, hollow := parseTree(&elements, nil, new(0)), false
	root.walk(func(n *node) { hollow = hollow || !n.isLeaf() && len(n.children) == 0 })
	if hollow || root.isLeaf() || len(elements) > 0 || !agrees(f.Metadata(), root.leaves()) {
		return storedFile{}, errDisagrees
	}
	return storedFile{f, root}, nil
}

// recoverDamage is deferred around parquet-go, which panics at some damage.
func recoverDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("the file is damaged: %v", cause)
	}
}

// agrees compares what a footer says twice, since it has no checksum.
func agrees(footer *meta.FileMetaData, leaves []*node) bool {
	rows := int64(0)
	for _, group := range footer.RowGroups {
		for i, leaf := range leaves {
			m := &group.Columns[i].MetaData
			if m.Type != leaf.element.Type.V || !slices.Equal(m.PathInSchema, leaf.path) ||
				group.NumRows < 0 || m.NumValues < group.NumRows || leaf.max.repetition == 0 && m.NumValues != group.NumRows {
				return false
			}
		}
		rows += group.NumRows
	}
	return rows == footer.NumRows
}

// pageReader reads the pages of one chunk after another, as they are stored.
type pageReader struct {
	input *bufio.Reader
	body  []byte
}

func newPageReader() *pageReader { return &pageReader{input: bufio.NewReader(nil)} }

// each passes on a chunk's pages. It holds their bodies to their checksums, and their headers to the footer.
func (r *pageReader) each(f storedFile, m *meta.ColumnMetaData, do func(meta.PageHeader, []byte) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("column %q: %w", strings.Join(m.PathInSchema, "."), err)
		}
	}()
	start := m.DataPageOffset
	if m.DictionaryPageOffset != 0 {
		start = m.DictionaryPageOffset
	}
	if start < 0 || m.TotalCompressedSize < 0 || m.TotalCompressedSize > f.Size()-start {
		return errDisagrees
	}
	chunk := &io.LimitedReader{R: io.NewSectionReader(f, start, m.TotalCompressedSize), N: m.TotalCompressedSize}
	r.input.Reset(chunk)
	decoder := thrift.NewDecoder(new(thrift.CompactProtocol).NewReader(r.input))
	left := func() int64 { return chunk.N + int64(r.input.Buffered()) }
	values, uncompressed := m.NumValues, m.TotalUncompressedSize
	for before := left(); before > 0; before = left() {
		var header meta.PageHeader
		if err := decoder.Decode(&header); err != nil {
			return fmt.Errorf("reading a page's header: %w", err)
		}
		values -= int64(header.DataPageHeader.V.NumValues)
		uncompressed -= before - left() + int64(header.UncompressedPageSize)
		if values < 0 || uncompressed < 0 || !isPlausible(&header, left()) {
			return errDisagrees
		}
		if err := r.readBody(&header); err != nil {
			return err
		}
		if err := do(header, r.body); err != nil {
			return err
		}
	}
	if values != 0 || uncompressed != 0 {
		return errDisagrees
	}
	return nil
}

func isPlausible(h *meta.PageHeader, left int64) bool {
	if h.CompressedPageSize < 0 || int64(h.CompressedPageSize) > left || h.UncompressedPageSize < 0 {
		return false
	}
	if h.Type == meta.DictionaryPage {
		return h.DictionaryPageHeader.Valid && h.DictionaryPageHeader.V.NumValues <= h.UncompressedPageSize
	}
	return h.Type == meta.DataPage && h.DataPageHeader.Valid
}

func (r *pageReader) readBody(h *meta.PageHeader) error {
	r.body = slices.Grow(r.body[:0], int(h.CompressedPageSize))[:h.CompressedPageSize]
	if _, err := io.ReadFull(r.input, r.body); err != nil {
		return err
	}
	if h.CRC != 0 && uint32(h.CRC) != crc32.ChecksumIEEE(r.body) {
		return errors.New("the file is damaged: a page fails its checksum")
	}
	return nil
}

// check comes before parquet-go reads a chunk, since it allocates what a header asks for, and takes a short chunk for whole.
func (r *pageReader) check(f storedFile, m *meta.ColumnMetaData) error {
	return r.each(f, m, func(meta.PageHeader, []byte) error { return nil })
}
