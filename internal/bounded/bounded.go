// Package bounded reads the small files that users name.
package bounded

import (
	"errors"
	"io"
	"os"
)

// ReadFile stops one byte past the limit, since the path may name a data file or an endless pipe.
func ReadFile(path string, limit int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(f, limit+1))
	return data, errors.Join(err, f.Close())
}
