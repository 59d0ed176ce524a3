package plan_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

type offsets = map[record.Partition]int64

var (
	orders  = record.Partition{Topic: "orders"}
	orders1 = record.Partition{Topic: "orders", Number: 1}
	topic   = source.Bounds{Identity: source.Identity{Cluster: "c", TopicID: "t"}, Earliest: 10, Latest: 50, Written: 60}
)

// timeIndex finds the same offsets for any time.
type timeIndex struct {
	source.Supplier
	found offsets
}

func (x timeIndex) OffsetsAt(context.Context, []record.Partition, time.Time) (offsets, error) {
	return x.found, nil
}

func TestCutAtSplitsOnlyWhatIsUnread(t *testing.T) {
	cursors := []ledger.Cursor{{ID: 1, First: 0, Next: 5, End: 10}, {ID: 2, First: 20, Next: 20, End: source.Endless, Followed: true}}
	want := []ledger.Cursor{
		{ID: 1, First: 0, Next: 5, End: 7}, {First: 7, Next: 7, End: 10},
		{ID: 2, First: 20, Next: 20, End: 30, Followed: true}, {First: 30, Next: 30, End: 40, Followed: true}, {First: 40, Next: 40, End: source.Endless, Followed: true},
	}
	if got := plan.CutAt(cursors, []int64{3, 5, 7, 10, 15, 20, 30, 40}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v", got)
	}
}

func TestResolve(t *testing.T) {
	for name, c := range map[string]struct {
		position job.Position
		atTime   offsets
		want     plan.Mark
	}{
		"earliest":                      {job.Position{Kind: job.Earliest}, nil, plan.Mark{Offset: 10, Oldest: true}},
		"latest":                        {job.Position{Kind: job.Latest}, nil, plan.Mark{Offset: 50}},
		"a deleted offset":              {job.Position{Kind: job.AtOffset, Offset: 3}, nil, plan.Mark{Offset: 3}},
		"an offset past the stable one": {job.Position{Kind: job.AtOffset, Offset: 51}, nil, plan.Mark{Offset: 50, Cut: true}},
		"Spark's earliest":              {job.Position{Kind: job.PerPartition, Offsets: offsets{orders: -2}}, nil, plan.Mark{Offset: 10, Oldest: true}},
		"a time in the log":             {job.Position{Kind: job.AtTime}, offsets{orders: 20}, plan.Mark{Offset: 20}},
		"a time before it":              {job.Position{Kind: job.AtTime}, offsets{orders: 10}, plan.Mark{Offset: 10, Oldest: true}},
		"a time after it":               {job.Position{Kind: job.AtTime}, nil, plan.Mark{Offset: 50}},
		"a time in an open transaction": {job.Position{Kind: job.AtTime}, offsets{orders: 55}, plan.Mark{Offset: 50}},
	} {
		marks, err := plan.Resolve(t.Context(), timeIndex{found: c.atTime}, plan.Logs{orders: topic}, c.position)
		must(t, err)
		equal(t, name, marks, plan.Marks{orders: c.want})
	}
	for want, given := range map[string]offsets{"leave out orders/0": {orders1: 1}, "name orders/1": {orders: 1, orders1: 1}} {
		_, err := plan.Resolve(t.Context(), nil, plan.Logs{orders: topic}, job.Position{Kind: job.PerPartition, Offsets: given})
		halts(t, err, halt.Usage, want)
	}
}

func openAt(p record.Partition, id, next int64) ledger.Cursor {
	return ledger.Cursor{ID: id, Partition: p, Identity: topic.Identity, Next: next, End: source.Endless, Followed: true}
}

func TestVerify(t *testing.T) {
	state := &ledger.State{Cursors: []ledger.Cursor{openAt(orders, 1, 60), openAt(orders1, 2, 99)}}
	must(t, plan.Verify(state, plan.Logs{orders: {Written: 60}})) // an old broker reports no identity
	for want, log := range map[string]source.Bounds{
		"this is cluster d":                               {Identity: source.Identity{Cluster: "d", TopicID: "u"}, Written: 60},
		"deleted and recreated":                           {Identity: source.Identity{Cluster: "c", TopicID: "u"}, Written: 60},
		"--partition orders/0 --to 59 --allow-duplicates": {Identity: topic.Identity, Written: 59},
	} {
		halts(t, plan.Verify(state, plan.Logs{orders: log}), halt.Mismatch, want)
	}
}

func TestLosses(t *testing.T) {
	losses := func(r plan.Range, cursors ...ledger.Cursor) error {
		return r.Losses(r.Cover(orders, topic.Identity, cursors), topic)
	}
	behind, ahead := openAt(orders, 1, 4), openAt(orders, 1, 30)
	ahead.First = 20
	oldest := &plan.Mark{Offset: 10, Oldest: true}

	halts(t, losses(plan.Range{To: source.Endless}, behind), halt.Mismatch, "offsets 4-9 were deleted")
	halts(t, losses(plan.Range{From: oldest, To: 50}, behind), halt.Mismatch, "--to earliest")
	halts(t, losses(plan.Range{From: &plan.Mark{Offset: 7}, To: 50}, ahead), halt.Mismatch, "offsets 7-9 were deleted")
	must(t, losses(plan.Range{From: oldest, To: 50}, ahead))
	must(t, losses(plan.Range{From: &plan.Mark{Offset: 10}, To: 50}, behind)) // it did not ask for them
	must(t, losses(plan.Range{To: source.Endless}, openAt(orders, 1, 10)))
}

func TestResetAcceptsARecreatedTopicWithFewerPartitions(t *testing.T) {
	other := openAt(record.Partition{Topic: "other"}, 3, 5)
	state := &ledger.State{Cursors: []ledger.Cursor{openAt(orders, 1, 40), openAt(orders1, 2, 40), other}}
	log := source.Bounds{Identity: source.Identity{Cluster: "c", TopicID: "new"}}
	var commit ledger.Commit
	moves := plan.ResetAll(&commit, state, plan.Logs{orders: log}, plan.Marks{orders: {}})

	want := []ledger.Cursor{state.Cursors[0], openAt(orders, 0, 0), state.Cursors[1]}
	want[0].Retired, want[1].Identity, want[2].Retired = true, log.Identity, true
	equal(t, "the cursors", commit.Cursors, want)
	equal(t, "the moves", moves, []plan.Move{{Partition: orders, NewLog: true, Cursors: want[:2]}})
}

func TestResetResolvesWhatVerifyRefuses(t *testing.T) {
	backfill, open := ledger.Cursor{ID: 1, Partition: orders, Identity: topic.Identity, Next: 5, End: 20}, openAt(orders, 2, 20)
	open.First, open.Identity = 20, source.Identity{} // made while the broker reported no ids
	state := &ledger.State{Cursors: []ledger.Cursor{backfill, open}}
	logs := plan.Logs{orders: {Identity: source.Identity{TopicID: "new"}, Written: 60}}
	halts(t, plan.Verify(state, logs), halt.Mismatch, "recreated")
	must(t, plan.Verify(&ledger.State{Cursors: plan.Reset(orders, logs[orders], state.Cursors, 10).Cursors}, logs))
}

func TestJoinListsTenAndCountsTheRest(t *testing.T) {
	var all []error
	for i := range 12 {
		all = append(all, halt.Errorf(halt.Mismatch, "p%d", i).Try("fix p%d", i))
	}
	must(t, plan.Join(nil))
	halts(t, plan.Join(all), halt.Mismatch, "p9\nand so for 2 more partitions\nTry: fix p0")
}

func halts(t *testing.T, err error, kind halt.Kind, want string) {
	t.Helper()
	stop, ok := errors.AsType[*halt.Error](err)
	if !ok || stop.Kind != kind || !strings.Contains(fmt.Sprintf("%v\nTry: %s", stop, stop.Next), want) {
		t.Errorf("got %v, want a halt of kind %d that says %q", err, kind, want)
	}
}

func equal[T any](t rapid.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
