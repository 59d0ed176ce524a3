package workload

import (
	"encoding/binary"
	"math"
)

// AppendAvro appends e as plain Avro, with no frame. Its fields are those of the JSON, in that order, and none is a union.
func (e Event) AppendAvro(dst []byte) []byte {
	var room [64]byte
	dst = binary.AppendVarint(dst, e.ID)
	dst = binary.AppendVarint(dst, e.CreateTime)
	dst = avroString(dst, e.Kind)
	dst = avroString(dst, e.Country)
	dst = avroString(dst, uuid(room[:0], e.UUID))
	dst = avroString(dst, e.appendURL(room[:0], search))
	dst = avroString(dst, e.Agent)
	dst = binary.AppendVarint(dst, e.UserID)
	dst = binary.AppendVarint(dst, e.Status)
	dst = binary.AppendVarint(dst, e.Bytes)
	dst = binary.LittleEndian.AppendUint64(dst, math.Float64bits(float64(e.Cents)/100))
	if e.Status < 400 {
		return append(dst, 1)
	}
	return append(dst, 0)
}

func avroString[T string | []byte](dst []byte, s T) []byte {
	return append(binary.AppendVarint(dst, int64(len(s))), s...)
}
