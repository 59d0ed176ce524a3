package parquet

import (
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/format/codec"
	"github.com/weir/weir/internal/spool"
)

const dictionaryEncoding = meta.PlainDictionary //nolint:staticcheck // version 1's name for it, which every reader knows

// column is one leaf's chunk of the open row group.
type column struct {
	leaf
	page       page
	dictionary *dictionary // nil unless the next page is to use it
	bounds     bounds

	dictionaryPage, data     pages
	indexedPages, plainPages int32
	count, nulls             int64
	gathered                 int64 // the finished pages' sizes while they were open
}

// page is the page that a column is filling.
type page struct {
	values       []byte  // PLAIN
	definitions  []uint8 // up to the last null; those after it are all the highest level
	repetitions  []uint8 // empty outside lists and maps
	count, nulls int32
}

func (p *page) size() int { return len(p.values) + len(p.repetitions) + int(p.count) }

// addNull counts a null whose path reaches the given level.
func (c *column) addNull(definition uint8) {
	p := &c.page
	p.definitions = append(padded(p.definitions, int(p.count), c.max.definition), definition)
	p.count, p.nulls = p.count+1, p.nulls+1
}

// endPage moves the open page to the spool.
func (c *column) endPage(w *writer, s *spool.Spool) error {
	p := &c.page
	body := appendLevels(w.body, p.repetitions, int(p.count), c.max.repetition)
	body = appendLevels(body, p.definitions, int(p.count), c.max.definition)
	body, encoding := c.appendValues(body, w)
	err := w.writePage(s, &c.data, meta.PageHeader{
		Type: meta.DataPage,
		DataPageHeader: thrift.New(meta.DataPageHeader{
			NumValues: p.count, Encoding: encoding, DefinitionLevelEncoding: meta.RLE, RepetitionLevelEncoding: meta.RLE,
			Statistics: meta.Statistics{NullCount: int64(p.nulls)},
		}),
	}, body)
	c.count += int64(p.count)
	c.nulls += int64(p.nulls)
	c.gathered += int64(p.size())
	w.body, w.ids = codec.Reuse(body), codec.Reuse(w.ids)
	*p = page{values: codec.Reuse(p.values), definitions: codec.Reuse(p.definitions), repetitions: codec.Reuse(p.repetitions)}
	if err == nil && c.dictionary != nil && c.dictionary.outlook >= w.limits.dictionary {
		return c.endDictionary(w, s)
	}
	return err
}

// pageLimit grows with a dictionary, which each page must bring back into the cache.
func (c *column) pageLimit(usual int) int {
	if c.dictionary == nil {
		return usual
	}
	return min(max(usual, len(c.dictionary.plain)), 4*usual)
}

// appendValues appends the open page's values, as dictionary indexes if it can.
func (c *column) appendValues(dst []byte, w *writer) ([]byte, meta.Encoding) {
	plain := c.page.values
	if c.dictionary != nil {
		w.ids = c.dictionary.indexPage(w.ids, plain, &w.recent)
	} else if c.count == 0 && c.physical != meta.Boolean {
		c.tryDictionary(w)
	}
	if c.dictionary != nil {
		c.indexedPages++
		width := c.dictionary.indexWidth()
		return appendHybrid(append(dst, byte(width)), w.ids, width), dictionaryEncoding
	}
	c.plainPages++
	c.bounds.include(c.leaf, plain)
	if c.physical == meta.Boolean {
		return appendPacked(dst, plain, 1), meta.Plain
	}
	return append(dst, plain...), meta.Plain
}

// tryDictionary indexes the chunk's first page. It keeps the dictionary if that
// saves space already, or if more pages are coming and it should hold their values.
func (c *column) tryDictionary(w *writer) {
	d := newDictionary(c.leaf)
	w.ids = d.indexPage(w.ids, c.page.values, &w.recent)
	// Indexes count double, since compression about halves values and leaves them as they are.
	saves := len(d.plain)+2*len(w.ids)*d.indexWidth()/8 < len(c.page.values)
	if saves || c.page.size() >= w.limits.page && 0 < d.outlook && d.outlook < w.limits.dictionary {
		c.dictionary = d
	}
}

// endDictionary moves the dictionary to the spool. The chunk's later pages are PLAIN.
func (c *column) endDictionary(w *writer, s *spool.Spool) error {
	d := c.dictionary
	c.dictionary, c.data.rests = nil, 0 // how indexes compress says nothing of values
	c.bounds.include(c.leaf, d.plain)
	return w.writePage(s, &c.dictionaryPage, meta.PageHeader{
		Type:                 meta.DictionaryPage,
		DictionaryPageHeader: thrift.New(meta.DictionaryPageHeader{NumValues: int32(d.count), Encoding: dictionaryEncoding}),
	}, d.plain)
}

// spill moves the open page and the dictionary to the spool, and frees them.
func (c *column) spill(w *writer, s *spool.Spool) error {
	if c.page.count > 0 {
		if err := c.endPage(w, s); err != nil {
			return err
		}
	}
	c.page = page{}
	if c.dictionary == nil {
		return nil
	}
	return c.endDictionary(w, s)
}

// size expects the open page to shrink as the finished ones did.
func (c *column) size() int64 {
	size := c.dictionaryPage.stored + c.data.stored + int64(c.page.size())*(c.data.stored+1)/(c.gathered+1)
	if c.dictionary != nil {
		size += int64(len(c.dictionary.plain)) / 2 // compression about halves it
	}
	return size
}

// memory is the heap that the column points to.
func (c *column) memory() int64 {
	memory := heapOf(c.page.values) + heapOf(c.page.definitions) + heapOf(c.page.repetitions) +
		heapOf(c.data.extents) + heapOf(c.dictionaryPage.extents) + heapOf(c.bounds.lowBytes) + heapOf(c.bounds.highBytes)
	if c.dictionary != nil {
		memory += c.dictionary.memory()
	}
	return memory
}

// metadata describes a spilled chunk that starts at offset. The footer adds its path.
func (c *column) metadata(compression meta.CompressionCodec, offset int64) meta.ColumnMetaData {
	m := meta.ColumnMetaData{
		Type: c.physical, Encoding: []meta.Encoding{meta.RLE}, Codec: compression, NumValues: c.count,
		TotalUncompressedSize: c.dictionaryPage.uncompressed + c.data.uncompressed,
		TotalCompressedSize:   c.dictionaryPage.stored + c.data.stored,
		DataPageOffset:        offset + c.dictionaryPage.stored,
		Statistics:            c.bounds.statistics(c.leaf, c.nulls),
	}
	// Readers skip a chunk by its dictionary only when these show that no page is PLAIN.
	if c.indexedPages > 0 {
		m.DictionaryPageOffset = offset
		m.Encoding = append(m.Encoding, dictionaryEncoding)
		m.EncodingStats = []meta.PageEncodingStats{
			{PageType: meta.DictionaryPage, Encoding: dictionaryEncoding, Count: 1},
			{PageType: meta.DataPage, Encoding: dictionaryEncoding, Count: c.indexedPages},
		}
	}
	if c.plainPages > 0 {
		m.Encoding = append(m.Encoding, meta.Plain)
		m.EncodingStats = append(m.EncodingStats, meta.PageEncodingStats{PageType: meta.DataPage, Encoding: meta.Plain, Count: c.plainPages})
	}
	return m
}
