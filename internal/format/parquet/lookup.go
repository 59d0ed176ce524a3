package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"slices"
	"unsafe"
)

// The functions here find a page's values in a dictionary, each for the kind of column that it is quickest for.

// wordBlock is how many words are looked up together.
const wordBlock = 256

// indexWords tries each value's first slot in loops that have no branch on the values. The
// processor then waits for many cache misses at once, which halves the time for a large table.
func indexWords[W word](d *dictionary, ids []uint32, plain []byte) []uint32 {
	width := int(unsafe.Sizeof(W(0)))
	if d.count == 0 && len(plain) > 0 {
		indexWord[W](d, plain)
	}
	for block := range slices.Chunk(plain, wordBlock*width) {
		start := len(ids)
		ids = slices.Grow(ids, wordBlock)[:start+len(block)/width]
		guesses := ids[start:]
		guessWords[W](guesses, block, d.slots)
		var wrong [wordBlock]uint8
		for _, n := range wrong[:findWrong[W](&wrong, guesses, block, d.plain)] {
			guesses[n] = indexWord[W](d, block[int(n)*width:])
		}
	}
	return ids
}

func guessWords[W word](guesses []uint32, block []byte, slots []uint32) {
	for n := range guesses {
		guesses[n] = slots[int(hashWord(uint64(wordAt[W](block, uint32(n)))))&(len(slots)-1)]
	}
}

// findWrong turns what the slots held into indexes, and lists those that name another value.
func findWrong[W word](wrong *[wordBlock]uint8, guesses []uint32, block, known []byte) (count int) {
	for n, number := range guesses {
		index := number - 1
		index &^= uint32(int32(index) >> 31) // an empty slot guesses the first value
		guesses[n], wrong[uint8(count)] = index, uint8(n)
		difference := uint64(wordAt[W](known, index) ^ wordAt[W](block, uint32(n)))
		count += int((difference | -difference) >> 63)
	}
	return count
}

// indexWord is indexArray for the word that plain starts with, which needs no call to hash or compare.
func indexWord[W word](d *dictionary, plain []byte) uint32 {
	value, slots := wordAt[W](plain, 0), d.slots
	at := int(hashWord(uint64(value))) & (len(slots) - 1)
	for slots[at] != 0 && wordAt[W](d.plain, slots[at]-1) != value {
		at = (at + 1) & (len(slots) - 1)
	}
	if slots[at] == 0 {
		return d.add(at, plain[:unsafe.Sizeof(value)]) - 1
	}
	return slots[at] - 1
}

// recentArrays remembers a page's values by their first and last words, which are all of a short one.
// For a column of few values, that takes half the time of hashing and comparing each.
type recentArrays [256]struct {
	head, tail uint64
	number     uint32 // index+1
}

func (d *dictionary) indexArrays(ids []uint32, plain []byte, recent *recentArrays) []uint32 {
	clear(recent[:])
	for len(plain) >= 8 {
		size := d.sizeOfFirst(plain)
		mask := ^uint64(0) >> (8 * max(8-size, 0) & 63)
		head, tail := le.Uint64(plain)&mask, le.Uint64(plain[max(size-8, 0):])&mask
		r := &recent[uint8(hashWord(head+bits.RotateLeft64(tail, 29)))]
		if r.head != head || r.tail != tail || r.number == 0 || size > 16 && !bytes.Equal(d.value(r.number-1), plain[:size]) {
			r.head, r.tail, r.number = head, tail, d.indexArray(plain[:size], maphash.Bytes(seed, plain[:size]))+1
		}
		ids, plain = append(ids, r.number-1), plain[size:]
	}
	return d.indexManyArrays(ids, plain)
}

// manyArrays is past what recentArrays can hold.
const manyArrays = 1024

// indexManyArrays first loads what a block of lookups will need, so that their cache misses overlap.
func (d *dictionary) indexManyArrays(ids []uint32, plain []byte) []uint32 {
	var hashes [64]uint64
	var numbers [64]uint32
	for len(plain) > 0 {
		n := 0
		for rest := plain; n < len(hashes) && len(rest) > 0; n++ {
			size := d.sizeOfFirst(rest)
			hashes[n], rest = maphash.Bytes(seed, rest[:size]), rest[size:]
		}
		for i, hash := range hashes[:n] {
			numbers[i] = d.slots[int(hash)&(len(d.slots)-1)]
		}
		for i := 0; i < n && d.count > 0; i++ {
			index := numbers[i] - 1
			d.touched += d.value(index &^ uint32(int32(index)>>31))[0]
		}
		for _, hash := range hashes[:n] {
			size := d.sizeOfFirst(plain)
			ids, plain = append(ids, d.indexArray(plain[:size], hash)), plain[size:]
		}
	}
	return ids
}

// indexArray finds a value, or learns it.
func (d *dictionary) indexArray(value []byte, hash uint64) uint32 {
	slots := d.slots
	at := int(hash) & (len(slots) - 1)
	for slots[at] != 0 && !bytes.Equal(d.value(slots[at]-1), value) {
		at = (at + 1) & (len(slots) - 1)
	}
	if slots[at] == 0 {
		return d.add(at, value) - 1
	}
	return slots[at] - 1
}
