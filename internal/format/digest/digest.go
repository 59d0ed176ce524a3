// Package digest builds a row's hash from those of its values. The hashes find
// accidents: they are the same in every process, and would not stop a forger.
package digest

import (
	"encoding/binary"

	"github.com/cespare/xxhash/v2"
)

// Of hashes one value.
func Of(value []byte) uint64 { return xxhash.Sum64(value) }

// Chain hashes two hashes in order. Sums of chained names and values hash a set of fields in any order.
func Chain(first, second uint64) uint64 {
	var both [16]byte
	binary.LittleEndian.PutUint64(both[:], first)
	binary.LittleEndian.PutUint64(both[8:], second)
	return xxhash.Sum64(both[:])
}
