// Package json reads JSON records straight into columns, in one strict pass.
//
// It accepts exactly RFC 8259's grammar in valid UTF-8, less the escapes that
// are half a surrogate pair. Of an object's repeated keys, the last wins.
package json

import (
	"bytes"

	"github.com/weir/weir/internal/format/scalar"
	"github.com/weir/weir/internal/record"
)

const (
	// MaxDepth is how deeply a record's objects and arrays may nest.
	MaxDepth = 1000

	// MaxElementBytes bounds the column memory that a record's list and map entries
	// take beyond their text. Three bytes of JSON can ask for a slot in many columns.
	MaxElementBytes = 32 << 20

	// maxScratch is the longest scratch buffer that outlives its record.
	maxScratch = 64 << 10
)

// Reader reads JSON objects into its targets. One goroutine uses it.
type Reader struct {
	scanner scanner
	root    *object
	walker  walker
	batch   *batch // nil unless records have been offered
}

// NewReader returns a reader for targets whose columns are distinct and equally
// long. Their paths may overlap. With no targets it only validates.
func NewReader(targets []scalar.Target) *Reader {
	root := newObject()
	root.shown = true
	for _, t := range targets {
		root.add(t.Path, newFiller(t.Column, t), t.Hidden)
	}
	return &Reader{root: root, walker: walker{output: outlineOf(targets)}}
}

// Read appends one value to every target's column, and returns the record less any
// byte order mark. After an error the columns may hold part of a row, to be truncated.
func (r *Reader) Read(value []byte) ([]byte, error) {
	s := &r.scanner
	start := s.begin(value)
	err := s.record(r.root, start)
	s.data, s.scratch = nil, reusable(s.scratch) // data belongs to the caller
	return withoutMark(value), err
}

// DoubtBase64 says whether the records to come may hold decimals in base64, as Kafka Connect sends
// them. If so, no numeric column takes a string that could be one: "1234" may be -26588.24.
func (r *Reader) DoubtBase64(doubts bool) { r.scanner.doubtsBase64 = doubts }

// AppendDocument appends text, which must be one JSON value of any kind, to a JSON column.
func AppendDocument(c *record.Column, text []byte) error {
	var s scanner
	start := s.begin(text)
	end, err := s.document(start)
	switch {
	case err != nil:
		return err
	case text[start] == 'n':
		c.AppendNull()
	default:
		c.AppendBytes(text[start:end])
	}
	return nil
}

// reusable empties a scratch buffer, or drops one that a huge record has enlarged.
func reusable[T any](scratch []T) []T {
	if cap(scratch) > maxScratch {
		return nil
	}
	return scratch[:0]
}

func withoutMark(data []byte) []byte { return bytes.TrimPrefix(data, []byte("\uFEFF")) }

// begin returns where the value in data starts.
func (s *scanner) begin(data []byte) int {
	s.data, s.depth, s.elementBytes = data, 0, 0
	s.strangers, s.misfits = false, reusable(s.misfits)
	return s.space(len(data) - len(withoutMark(data)))
}

func (s *scanner) record(root *object, start int) error {
	if s.at(start) != '{' {
		if _, err := s.document(start); err != nil {
			return err
		}
		return notAnObject(s.data[start:])
	}
	end, err := s.object(root, start)
	if err != nil {
		return err
	}
	return s.finish(end)
}

func (s *scanner) document(start int) (end int, err error) {
	if err := checkText(s.data, start); err != nil {
		return 0, err
	}
	if end, err = s.skip(start); err != nil {
		return 0, err
	}
	return end, s.finish(end)
}

func (s *scanner) finish(end int) error {
	if end = s.space(end); end < len(s.data) {
		return s.expected(end, "the end of the record")
	}
	return nil
}
