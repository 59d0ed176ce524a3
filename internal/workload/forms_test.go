package workload

import (
	"encoding/json"
	"math"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/twmb/avro"
)

func TestAvroHoldsWhatTheJSONDoes(t *testing.T) {
	text, err := os.ReadFile("../../bench/contenders/weir/events.avsc")
	if err != nil {
		t.Fatal(err)
	}
	schema, stream := avro.MustParse(string(text)), Benchmark(1000)
	for id := range stream.Count {
		var decoded, got, want map[string]any
		if rest, err := schema.Decode(stream.Event(id).AppendAvro(nil), &decoded); err != nil || len(rest) > 0 {
			t.Fatalf("event %d: %d bytes left, %v", id, len(rest), err)
		}
		decoded["createTime"] = decoded["createTime"].(time.Time).UnixMilli()
		asJSON, _ := json.Marshal(decoded)
		if json.Unmarshal(asJSON, &got) != nil || json.Unmarshal(stream.Append(nil, id), &want) != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("the Avro holds %v, and the JSON %v", got, want)
		}
	}
}

func TestOrdersTake700BytesAndVaryTheirKeys(t *testing.T) {
	stream, size, firstKeys := Benchmark(5000), 0, map[string]bool{}
	for id := range stream.Count {
		order := stream.Order(id)
		line := order.Append(nil)
		var got struct {
			ID      int64
			Address struct{ City string }
			Items   []struct{ Quantity int64 }
		}
		if json.Unmarshal(line, &got) != nil || got.ID != id || got.Address.City != order.City ||
			len(got.Items) != len(order.Lines()) || got.Items[0].Quantity != order.Lines()[0].Quantity {
			t.Fatalf("%s does not hold %+v", line, order)
		}
		size += len(line)
		first, _, _ := strings.Cut(string(line), ":")
		firstKeys[first] = true
	}
	if mean := float64(size) / float64(stream.Count); math.Abs(mean-700) > 20 || len(firstKeys) != 10 {
		t.Errorf("the mean size is %.0f bytes, and %d of the 10 keys come first", mean, len(firstKeys))
	}
}
