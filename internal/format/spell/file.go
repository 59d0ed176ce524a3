package spell

import (
	"bytes"
	"fmt"

	"github.com/weir/weir/internal/bounded"
)

// MaxSchemaBytes bounds a schema, together with all that it refers to.
const MaxSchemaBytes = 16 << 20

// ReadSchema returns the text of a schema's file, less any byte order mark.
func ReadSchema(path string) (string, error) {
	text, err := bounded.ReadFile(path, MaxSchemaBytes)
	switch {
	case err != nil:
		return "", err
	case len(text) > MaxSchemaBytes:
		return "", fmt.Errorf("it is longer than the limit of %d MB", MaxSchemaBytes>>20)
	case bytes.IndexByte(text, 0) >= 0:
		return "", fmt.Errorf("it is not text in UTF-8: byte %d is zero, as in UTF-16 or a compiled file", bytes.IndexByte(text, 0)+1)
	}
	return string(bytes.TrimPrefix(text, []byte("\uFEFF"))), nil
}
