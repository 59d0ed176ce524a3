package batch

import "slices"

// takePlain does what take would for the records at the start of the open batch that are
// whole, wanted and have no headers. Keeping its state in registers, it takes a third less time.
func (w *Walker) takePlain(s *Set, most int) {
	b := &s.open
	body, at, records, bytes, nextDelta := b.body, 0, w.records, w.bytes, b.nextDelta
	first, lastDelta := b.first(), min(int64(b.int32At(lastDeltaAt)), s.End.Offset-1-b.first())
	firstTime, timeStep := b.timestamp(0), b.timestamp(1)-b.timestamp(0)
	if first+nextDelta < s.At.Offset || len(w.headers) > 0 { // where one record has headers, most do
		return
	}
	for len(records) < most && bytes <= w.runBytes {
		size, start := smallVarint(body, at)
		timeDelta, i := smallVarint(body, start+1) // after the attributes
		delta, i := smallVarint(body, i)
		keySize, keyAt := smallVarint(body, i)
		valueSize, valueAt := smallVarint(body, keyAt+max(keySize, 0))
		end := valueAt + valueSize
		if valueSize < 0 || end+1 != start+size || end >= len(body) || body[end] != 0 || int64(delta) < nextDelta || int64(delta) > lastDelta {
			break
		}
		records = slices.Grow(records, 1)[:len(records)+1] // Release has cleared it
		r := &records[len(records)-1]
		r.Offset, r.Timestamp, r.Value = first+int64(delta), firstTime+timeStep*int64(timeDelta), body[valueAt:end:end]
		if keySize >= 0 {
			r.Key = body[keyAt : keyAt+keySize : keyAt+keySize]
		}
		at, bytes, nextDelta = end+1, bytes+max(keySize, 0)+valueSize, int64(delta)+1
	}
	if taken := len(records) - len(w.records); taken > 0 {
		b.body, b.read, b.nextDelta = body[at:], b.read+int32(taken), nextDelta
		w.records, w.bytes, s.At = records, bytes, Place{first + nextDelta, b.epoch()}
	}
}

// smallVarint reads a zigzag number of up to three bytes. For any other, next is far past the end.
func smallVarint(data []byte, at int) (n, next int) {
	for shift := 0; shift < 21 && at < len(data); shift += 7 {
		b := int(data[at])
		n |= b & 0x7f << shift
		if at++; b < 0x80 {
			return n>>1 ^ -(n & 1), at
		}
	}
	return 0, failedAt
}
