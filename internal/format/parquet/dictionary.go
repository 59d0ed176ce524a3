package parquet

import (
	"hash/maphash"
	"math/bits"
	"math/rand/v2"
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

	touched byte // gives early loads a use, or the compiler would drop them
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
		if d.count > manyArrays {
			ids = d.indexManyArrays(ids[:0], plain)
		} else {
			ids = d.indexArrays(ids[:0], plain, recent)
		}
	}
	// If one value in ten was known already, about a tenth of them all are in the dictionary.
	known := len(ids) - int(d.count-countBefore)
	d.outlook = max(int64(sizeBefore+len(d.plain))/2*int64(len(ids)+1)/int64(known+1), int64(len(d.plain)))
	return ids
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
