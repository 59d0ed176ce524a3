package avro

import (
	"errors"
	"fmt"
)

var (
	errShort    = errors.New("the record ends before its value does")
	errOverlong = errors.New("a number is longer than 64 bits")
	errProbe    = errors.New("the record does not fit")
)

// wire is what is left of a record.
type wire struct {
	rest    []byte
	probing bool // failure is expected, and no one reads its reason
}

// fault formats a reason. Its numbers are not boxed unless someone is to read it.
func (w *wire) fault(format string, numbers ...int64) error {
	if w.probing {
		return errProbe
	}
	boxed := make([]any, len(numbers))
	for i, n := range numbers {
		boxed[i] = n
	}
	return fmt.Errorf(format, boxed...)
}

func (w *wire) long() (int64, error) {
	v, n := varint(w.rest)
	if n == 0 {
		return 0, errShort
	} else if n < 0 {
		return 0, errOverlong
	}
	w.rest = w.rest[n:]
	return v, nil
}

func (w *wire) int() (int64, error) {
	v, err := w.long()
	if v != int64(int32(v)) {
		return 0, w.fault("%d does not fit an int", v)
	}
	return v, err
}

// index reads which of n symbols or branches a value is.
func (w *wire) index(n int) (int64, error) {
	i, err := w.long()
	if err == nil && (i < 0 || i >= int64(n)) {
		return 0, w.fault("it is choice %d, but the schema has %d, counted from 0", i, int64(n))
	}
	return i, err
}

// take reads that many bytes, or, if unsized, as many as the record says.
func (w *wire) take(size int) (taken []byte, err error) {
	n := int64(size)
	if size == unsized {
		if n, err = w.long(); err != nil {
			return nil, err
		}
	}
	if n < 0 || n > int64(len(w.rest)) {
		return nil, w.fault("its length is %d, but the record has %d more bytes", n, int64(len(w.rest)))
	}
	taken, w.rest = w.rest[:n], w.rest[n:]
	return taken, nil
}

// block starts a run of an array's or map's entries. If the record gives its
// size, left is how many bytes follow it; otherwise it is unsized.
func (w *wire) block() (count, left int64, err error) {
	if count, err = w.long(); count >= 0 {
		return count, unsized, err
	}
	size, err := w.long()
	if left = int64(len(w.rest)) - size; err == nil && (size < 0 || left < 0 || -count < 0) {
		err = w.fault("a block of %d entries takes %d bytes, but the record has %d more", -count, size, int64(len(w.rest)))
	}
	return -count, left, err
}

func (w *wire) end() error {
	if len(w.rest) > 0 {
		return w.fault("%d bytes follow its last value, so it was written with another schema", int64(len(w.rest)))
	}
	return nil
}
