package lines

import (
	"bytes"

	"github.com/weir/weir/internal/format/digest"
)

// The functions here read back what a dialect wrote. encoding/csv would not do: it
// takes "" for null, drops empty lines, and changes \r\n within a field.

// splitRows ends a line only outside quotes.
func splitRows(text []byte, atEnd bool) (int, []byte, error) {
	return lineUpTo(indexUnquoted(text, '\n'), text, atEnd)
}

func splitFields(dst [][]byte, line []byte, delimiter byte) [][]byte {
	for {
		end := indexUnquoted(line, delimiter)
		if end < 0 {
			return append(dst, line)
		}
		dst, line = append(dst, line[:end]), line[end+1:]
	}
}

// indexUnquoted finds the first b that follows an even number of quotes, or returns -1.
func indexUnquoted(text []byte, b byte) int {
	for start, quotes := 0, 0; ; {
		n := bytes.IndexByte(text[start:], b)
		if n < 0 {
			return -1
		}
		if quotes += bytes.Count(text[start:start+n], []byte(`"`)); quotes%2 == 0 {
			return start + n
		}
		start += n + 1
	}
}

// fieldHasher hashes a field that holds a JSON object as JSON, since it may be a struct that later gains fields.
type fieldHasher struct {
	json     jsonHasher
	unquoted []byte
}

func (h *fieldHasher) hash(field []byte) uint64 {
	if bytes.HasPrefix(field, []byte(`"{`)) || bytes.HasPrefix(field, []byte(`"[`)) {
		h.unquoted = h.unquoted[:0]
		for i := 1; i < len(field)-1; i++ {
			if h.unquoted = append(h.unquoted, field[i]); field[i] == '"' {
				i++
			}
		}
		if hash, err := h.json.hash(h.unquoted); err == nil && field[len(field)-1] == '"' {
			return hash
		}
	}
	return digest.Of(field)
}
