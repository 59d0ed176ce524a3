package plan_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
)

func TestSplitsAreEvenAndJoinUpToTheRange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		spans, total := map[record.Partition]record.Span{}, int64(0)
		for i, length := range rapid.SliceOfN(rapid.Int64Range(1, 1000), 1, 8).Draw(t, "lengths") {
			spans[record.Partition{Topic: "t", Number: int32(i)}], total = record.Span{First: 7, Next: 7 + length}, total+length
		}
		n := rapid.IntRange(1, 40).Draw(t, "n")
		halves := map[record.Partition][]record.Span{}
		for p, s := range spans {
			halves[p] = []record.Span{{First: s.First, Next: s.First + 1}, {First: s.First + 1, Next: s.Next}}
		}
		splits := plan.Cut(halves, n)
		sizes, sum := make([]int64, len(splits)), int64(0)
		for i, s := range splits {
			for _, p := range s.Pieces {
				sizes[i], sum = sizes[i]+*p.Next-p.First, sum+*p.Next-p.First
			}
		}
		if int64(len(splits)) != min(int64(n), total) || sum != total || slices.Max(sizes)-slices.Min(sizes) > 1 {
			t.Fatalf("%d offsets in %d splits: %v", total, n, sizes)
		}
		if rounds := plan.Rounds(splits); len(rounds) != 1 || !maps.Equal(rounds[0], spans) {
			t.Fatalf("they join up to %v, not %v", rounds, spans)
		}
	})
}

func FuzzSplitsThatAreReadCanBeWrittenAndRun(f *testing.F) {
	f.Add([]byte(`{"job":"j","ledger":"1","split":0,"spans":[{"topic":"t","partition":0,"first":1,"next":5}]}`))
	f.Add([]byte("\ufeff{\"job\":\"j\",\"ledger\":\"1\",\"spans\":[{\"topic\":\"t\",\"first\":1,\"next\":null}]}\r\n{"))
	f.Fuzz(func(t *testing.T, text []byte) {
		splits, _, err := plan.ReadSplits("f", bytes.NewReader(text))
		if err != nil {
			return
		}
		var again bytes.Buffer
		for _, s := range splits {
			if err := json.NewEncoder(&again).Encode(s); err != nil {
				t.Fatal(err)
			}
		}
		read, _, err := plan.ReadSplits("f", &again)
		if err != nil || !slices.EqualFunc(plan.Rounds(read), plan.Rounds(splits), maps.Equal) {
			t.Fatalf("%v, %v", read, err)
		}
	})
}
