package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
	"slices"
	"unsafe"
)

// minSlots keeps a small dictionary's table sparse, so that nearly every lookup takes one probe.
const minSlots = 256

// The hashes differ in each process, so that no input can be made to collide. The output does not depend on them.
var seed, salt = maphash.MakeSeed(), rand.Uint64()

// dictionary numbers a column chunk's distinct values in order of first sight.
// Unlike a Go map, it allocates nothing for each value and knows its own size.
type dictionary struct {
	leaf
	count   uint32
	plain   []byte   // the values, which are the body of the dictionary page
	offsets []uint32 // where each starts, and the last ends, unless they have one width
	slots   []uint32 // a hash table of index+1, never more than half full

	// outlook is how large plain is likely to grow, judging by the last page.
	outlook int64
}

func newDictionary(l leaf) *dictionary {
	return &dictionary{leaf: l, offsets: []uint32{0}, slots: make([]uint32, minSlots)}
}

// indexWidth is how many bits an index takes. Some readers fail on a width of 0.
func (d *dictionary) indexWidth() int { return bits.Len32(max(d.count, 2) - 1) }

func (d *dictionary) value(index uint32) []byte {
	if d.width == 0 {
		return d.plain[d.offsets[index]:d.offsets[index+1]]
	}
	return d.plain[index*uint32(d.width):][:d.width]
}

// indexPage puts the index of each PLAIN value in ids, and learns the new ones.
func (d *dictionary) indexPage(ids []uint32, plain []byte, recent *recentArrays) []uint32 {
	countBefore, sizeBefore := d.count, len(d.plain)
	switch d.width {
	case 4:
		ids = indexWords[uint32](d, ids[:0], plain)
	case 8:
		ids = indexWords[uint64](d, ids[:0], plain)
	default:
		ids = d.indexArrays(ids[:0], plain, recent)
	}
	// If one value in ten was known already, about a tenth of them all are in the dictionary.
	known := len(ids) - int(d.count-countBefore)
	d.outlook = max(int64(sizeBefore+len(d.plain))/2*int64(len(ids)+1)/int64(known+1), int64(len(d.plain)))
	return ids
}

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
			r.head, r.tail, r.number = head, tail, d.indexArray(plain[:size])+1
		}
		ids, plain = append(ids, r.number-1), plain[size:]
	}
	for len(plain) > 0 {
		size := d.sizeOfFirst(plain)
		ids, plain = append(ids, d.indexArray(plain[:size])), plain[size:]
	}
	return ids
}

// indexArray finds a value, or learns it.
func (d *dictionary) indexArray(value []byte) uint32 {
	slots := d.slots
	at := int(maphash.Bytes(seed, value)) & (len(slots) - 1)
	for slots[at] != 0 && !bytes.Equal(d.value(slots[at]-1), value) {
		at = (at + 1) & (len(slots) - 1)
	}
	if slots[at] == 0 {
		return d.add(at, value) - 1
	}
	return slots[at] - 1
}

// add puts value in an empty slot, and returns the new count.
func (d *dictionary) add(slot int, value []byte) uint32 {
	d.plain = append(d.plain, value...)
	if d.width == 0 {
		d.offsets = append(d.offsets, uint32(len(d.plain)))
	}
	d.count++
	d.slots[slot] = d.count
	if 2*int(d.count) > len(d.slots) {
		d.grow()
	}
	return d.count
}

func (d *dictionary) grow() {
	slots := make([]uint32, 2*len(d.slots))
	for index := range d.count {
		at := int(d.hashOf(index)) & (len(slots) - 1)
		for slots[at] != 0 {
			at = (at + 1) & (len(slots) - 1)
		}
		slots[at] = index + 1
	}
	d.slots = slots
}

func (d *dictionary) hashOf(index uint32) uint64 {
	switch d.width {
	case 4:
		return hashWord(uint64(wordAt[uint32](d.plain, index)))
	case 8:
		return hashWord(wordAt[uint64](d.plain, index))
	default:
		return maphash.Bytes(seed, d.value(index))
	}
}

type word interface{ uint32 | uint64 }

func wordAt[W word](plain []byte, index uint32) W {
	if unsafe.Sizeof(W(0)) == 4 {
		return W(le.Uint32(plain[4*index:]))
	}
	return W(le.Uint64(plain[8*index:]))
}

func hashWord(w uint64) uint64 {
	high, low := bits.Mul64(w^salt, 0x9e3779b97f4a7c15)
	return high ^ low>>32
}

func (d *dictionary) memory() int64 {
	return int64(unsafe.Sizeof(*d)) + heapOf(d.plain) + heapOf(d.offsets) + heapOf(d.slots)
}
