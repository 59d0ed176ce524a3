package parquet

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"
)

const (
	trailerBytes = int64(lengthBytes + len(magic))
	usualFooter  = 64 << 10
)

// ErrNoFooter says that a file does not end as a Parquet file does.
var ErrNoFooter = errors.New("it has no sound Parquet footer")

// Summary is what a footer says of a whole file.
type Summary struct {
	Rows    int64
	Groups  []int64 // where each row group starts
	Columns []ColumnSummary
	Note    string
	Schema  [sha256.Size]byte // the same for files that a Repacker can merge
}

// ColumnSummary describes one leaf of the schema.
type ColumnSummary struct {
	FieldID              int32
	Repeated             bool // it lies in a list or map
	Bytes, Values, Nulls int64

	// Low and High are PLAIN values, less any length. They are nil if all values are null, or if some are not within bounds.
	Low, High []byte
}

// Summarize reads the footer of a file of the given size. Tail returns the file's last n bytes.
func Summarize(size int64, tail func(n int64) ([]byte, error)) (Summary, error) {
	end, err := tail(min(size, usualFooter))
	if err != nil {
		return Summary{}, err
	}
	if int64(len(end)) < trailerBytes || !bytes.HasSuffix(end, []byte(magic)) {
		return Summary{}, ErrNoFooter
	}
	length := int64(le.Uint32(end[int64(len(end))-trailerBytes:])) + trailerBytes
	if int64(len(end)) < length && length <= min(size, maxFooterBytes) {
		if end, err = tail(length); err != nil {
			return Summary{}, err
		}
	}
	if int64(len(end)) < length {
		return Summary{}, ErrNoFooter
	}
	s, err := summarize(end[int64(len(end))-length : int64(len(end))-trailerBytes])
	if err != nil {
		return Summary{}, errors.Join(ErrNoFooter, err)
	}
	return s, nil
}

func summarize(encoded []byte) (s Summary, err error) {
	defer recoverDamage(&err)
	var footer meta.FileMetaData
	if err := thrift.Unmarshal(new(thrift.CompactProtocol), encoded, &footer); err != nil {
		return s, err
	}
	elements := []meta.SchemaElement(footer.Schema)
	leaves := parseTree(&elements, nil, new(0)).leaves()
	if !agrees(&footer, leaves) {
		return s, errDisagrees
	}
	schema, err := thrift.Marshal(new(thrift.CompactProtocol), &meta.FileMetaData{Schema: footer.Schema})
	s = Summary{Rows: footer.NumRows, Schema: sha256.Sum256(schema)}
	for _, note := range footer.KeyValueMetadata {
		if note.Key == noteKey {
			s.Note = note.Value
		}
	}
	for _, group := range footer.RowGroups {
		s.Groups = append(s.Groups, group.FileOffset)
	}
	for _, leaf := range leaves {
		s.Columns = append(s.Columns, summarizeColumn(leaf, footer.RowGroups))
	}
	return s, err
}

func summarizeColumn(leaf *node, groups []meta.RowGroup) ColumnSummary {
	c, bounded := ColumnSummary{FieldID: leaf.element.FieldID, Repeated: leaf.max.repetition > 0}, true
	for _, group := range groups {
		m := &group.Columns[leaf.first].MetaData
		s := &m.Statistics
		c.Bytes, c.Values, c.Nulls = c.Bytes+m.TotalCompressedSize, c.Values+m.NumValues, c.Nulls+s.NullCount
		if s.MinValue == nil || s.MaxValue == nil {
			bounded = bounded && s.NullCount == m.NumValues
			continue
		}
		if c.Low == nil || comparePlain(m.Type, s.MinValue, c.Low) < 0 {
			c.Low = bytes.Clone(s.MinValue)
		}
		if c.High == nil || comparePlain(m.Type, s.MaxValue, c.High) > 0 {
			c.High = bytes.Clone(s.MaxValue)
		}
	}
	if !bounded {
		c.Low, c.High = nil, nil
	}
	return c
}

func comparePlain(physical meta.Type, a, b []byte) int {
	switch physical {
	case meta.ByteArray:
		return bytes.Compare(a, b)
	case meta.FixedLenByteArray:
		return compareSigned(a, b)
	default:
		x, _ := numberRange(physical, a)
		y, _ := numberRange(physical, b)
		return cmp.Compare(x, y)
	}
}
