package plan_test

import (
	"reflect"
	"testing"
	"time"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/plan"
	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

func TestWatermarks(t *testing.T) {
	const clock, end = 1000, 10
	open := func(partition int32, next, newest int64) ledger.Cursor {
		return ledger.Cursor{Partition: record.Partition{Topic: "t", Number: partition}, First: 5, Next: next, End: source.Endless, Newest: newest}
	}
	backfill := ledger.Cursor{Partition: record.Partition{Topic: "t", Number: 1}, Next: 2, End: 5, Newest: 20}
	for name, c := range map[string]struct {
		second []ledger.Cursor
		quiet  bool
		want   plan.Watermark
	}{
		"a lagging partition holds it back": {[]ledger.Cursor{open(1, 9, 300)}, true, plan.Watermark{Events: 300, Complete: 300}},
		"one that has caught up does not":   {[]ledger.Cursor{open(1, end, 300)}, false, plan.Watermark{Events: 500, Complete: 500}},
		"an idle topic has the clock":       {[]ledger.Cursor{open(1, end, 0)}, true, plan.Watermark{Events: 500, Complete: clock}},
		"a backfill holds it back":          {[]ledger.Cursor{backfill, open(1, end, 900)}, true, plan.Watermark{Events: 20, Complete: 20}},
		"a partition with no cursor yet":    {nil, true, plan.Watermark{}},
		"it never passes the clock":         {[]ledger.Cursor{open(1, end, 5000)}, false, plan.Watermark{Events: clock, Complete: clock}},
	} {
		state := &ledger.State{Cursors: append([]ledger.Cursor{open(0, end, 500)}, c.second...)}
		logs := plan.Logs{{Topic: "t"}: {Written: end}, {Topic: "t", Number: 1}: {Written: end}}
		marks := plan.FindWatermarks(state, logs, time.UnixMicro(clock), func(string) bool { return c.quiet })
		if !reflect.DeepEqual(marks["t"], c.want) || !reflect.DeepEqual(marks[plan.AllTopics], c.want) {
			t.Errorf("%s: got %+v, want %+v", name, marks, c.want)
		}
	}
}
