package kinesis

import (
	"bytes"
	"crypto/md5"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/weir/weir/internal/record"
)

// The Kinesis Producer Library packs records as this magic, an AggregatedRecord message, and the message's MD5.
var magic = []byte{0xf3, 0x89, 0x9a, 0xc2}

const (
	keyTableField = 1 // of AggregatedRecord
	recordsField  = 3
	keyIndexField = 1 // of Record
	dataField     = 3
)

// unpack appends the records in an aggregate. Anything else, a damaged aggregate too, is one record.
func unpack(parts []record.Record, key, data []byte) []record.Record {
	if body, packed := bytes.CutPrefix(data, magic); packed && len(body) > md5.Size {
		message, sum := body[:len(body)-md5.Size], body[len(body)-md5.Size:]
		if md5.Sum(message) == [md5.Size]byte(sum) {
			if all, ok := appendParts(parts, message); ok && len(all) > len(parts) {
				return all
			}
		}
	}
	if data == nil { // Kinesis has no tombstones
		data = []byte{}
	}
	return append(parts, record.Record{Key: key, Value: data})
}

func appendParts(parts []record.Record, message []byte) ([]record.Record, bool) {
	var keys [][]byte
	ok := eachField(message, func(number protowire.Number, _ uint64, content []byte) bool {
		if number == keyTableField {
			keys = append(keys, content)
		}
		return true
	})
	ok = ok && eachField(message, func(number protowire.Number, _ uint64, content []byte) bool {
		if number != recordsField {
			return true
		}
		var index uint64
		var data []byte
		whole := eachField(content, func(number protowire.Number, integer uint64, content []byte) bool {
			switch number {
			case keyIndexField:
				index = integer
			case dataField:
				data = content
			}
			return true
		})
		if !whole || data == nil || index >= uint64(len(keys)) {
			return false
		}
		parts = append(parts, record.Record{Key: keys[index], Value: data})
		return true
	})
	return parts, ok
}

// eachField reports whether the message is well formed, and visit took each of its fields.
func eachField(message []byte, visit func(number protowire.Number, integer uint64, content []byte) bool) bool {
	for len(message) > 0 {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return false
		}
		_, _, tagSize := protowire.ConsumeTag(message)
		var integer uint64
		var content []byte
		switch kind {
		case protowire.VarintType:
			integer, _ = protowire.ConsumeVarint(message[tagSize:])
		case protowire.BytesType:
			content, _ = protowire.ConsumeBytes(message[tagSize:])
		}
		if !visit(number, integer, content) {
			return false
		}
		message = message[size:]
	}
	return true
}
