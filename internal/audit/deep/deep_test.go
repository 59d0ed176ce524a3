package deep

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

func TestSortersMergeTheirRunsInOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var sorters []*sorter
	for range 3 {
		s := newSorter(t.TempDir(), 1000*entryMemory)
		defer s.spool.Close()
		sorters = append(sorters, s)
	}
	var want, got []entry
	for i := range 60_000 { // enough to leave the spools' buffers; the last sorter stays empty
		e := entry{hash: random.Uint64() >> random.IntN(64), place: int64(i) << 30, origin: random.Int32(), witness: witness(i % 6)}
		sorters[i%2].add(e)
		want = append(want, e)
	}
	for _, s := range sorters {
		if len(s.entries) > 1000 {
			t.Fatalf("a sorter holds %d entries", len(s.entries))
		}
	}
	err := merge(sorters, func(e entry) error {
		got = append(got, e)
		return nil
	})
	if slices.SortFunc(want, entry.compare); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%d of %d entries came back, or out of order: %v", len(got), len(want), err)
	}
}

func TestASorterThatCannotSpoolFails(t *testing.T) {
	s := newSorter(t.TempDir()+"/gone", 1000*entryMemory)
	for range 20_000 {
		s.add(entry{})
	}
	if merge([]*sorter{s}, func(entry) error { return nil }) == nil {
		t.Fatal("entries were lost in silence")
	}
}

func TestOffsetsAgreeWithAPlainSet(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	someSpan := func() record.Span {
		first := random.Int64N(50)
		return record.Span{First: first, Next: first + 1 + random.Int64N(8)}
	}
	for range 200 {
		set, model := offsets{}, make([]bool, 60)
		for range 12 {
			added, asked := someSpan(), someSpan()
			for set.add(1, added); !added.Empty(); added.First++ {
				model[added.First] = true
			}
			parts, held := ledger.Parts{{Cursor: 1, Span: asked}}, model[asked.First:asked.Next]
			if set.holds(1, asked.First) != held[0] || set.touches(parts) != slices.Contains(held, true) || set.covers(parts) == slices.Contains(held, false) {
				t.Fatalf("%v is wrong about %s", set, asked)
			}
		}
	}
}
