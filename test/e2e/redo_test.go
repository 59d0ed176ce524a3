package e2e_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/weir/weir/internal/app"
)

func hourOfEpochDay(hour int) time.Time {
	return epoch.Add(time.Duration(hour-epoch.Hour()) * time.Hour)
}

func redoLine(from, to int, more ...string) []string {
	return append([]string{"redo", "JOB", "--from", hourOfEpochDay(from).Format(time.RFC3339), "--to", hourOfEpochDay(to).Format(time.RFC3339)}, more...)
}

func (r *rig) redo(from, to int) app.Redone {
	r.Helper()
	return reportOf[app.Redone](r.weir(0, redoLine(from, to, "--execute", "--json")...))
}

// rowsWith counts the visible rows that hold some text, by their directories' last two characters.
func (r *rig) rowsWith(text string) string {
	found := map[string]int{}
	for name, content := range r.visible() {
		if n := strings.Count(string(content), text); n > 0 {
			found[name[strings.LastIndex(name, "/")-2:][:2]] += n
		}
	}
	return fmt.Sprint(found)
}

// Events go round the hours twice, so that every batch holds records of buckets that stay.
func redoReplacesOnlyItsBuckets(r *rig) {
	r.createTopic(2)
	r.set("format.columns", "{id: long}", "filter", `"id % 10 != 0"`, "sink.publish", "sealed", "sink.file", "all.log")
	r.produce(0, 0, 400)
	r.produce(1, 400, 600)
	r.run()
	before := r.visible()
	r.set("filter", `"id % 50 != 1"`, "derive", `{twice: "id * 2"}`)
	r.weir(0, "redo", "JOB", "--from", "2025-03-01 10:30", "--to", "2025-03-01 11:01").
		says("from 2025-03-01T10:00:00Z up to 2025-03-01T12:00:00Z would have 294 rows, in place of 270 rows in 2 files", "preview")
	equal(r, "a preview changes nothing", maps.EqualFunc(before, r.visible(), func(a, b []byte) bool { return string(a) == string(b) }), true)

	equal(r, "rows", r.redo(10, 12).Rows, 294)
	equal(r, "new rows", r.rowsWith("twice"), "map[10:147 11:147]")
	equal(r, "seals", r.sealed(), "9:135 10:147/r2+0 11:147/r2+0 12:135")
	equal(r, "files", len(r.visible()), 4)
	r.requireAudit()

	// A bucket can be emptied, and filled again.
	r.set("filter", `"id < 0"`)
	r.redo(10, 11)
	equal(r, "seals", r.sealed(), "9:135 10:0/r3+0 11:147/r2+0 12:135")
	r.set("filter", "")
	r.redo(9, 13)
	equal(r, "a run after it", r.run(), counts{})
	r.requireLanded(ids(0, 600))
	r.requireAudit()
}

func TestRedoMovesRecordsBetweenRowsAndRejects(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("format.columns", "{id: long, a: long, b: string}")
	for id, rest := range []string{`"a":"x"`, `"b":"y"`, `"a":1`} {
		for hour := range 2 {
			r.kafka.Produce(r.topic, 0, fmt.Sprintf(`{"id":%d,"t":%d,%s}`, 10*hour+id, hourOfEpochDay(9+hour).UnixMilli(), rest))
		}
	}
	r.run()
	r.requireLanded([]int{1, 2, 11, 12})
	r.set("format.columns", "{id: long, a: string, b: long}")
	r.redo(10, 11)
	r.requireLanded([]int{1, 2, 10, 12})
	equal(r, "rejected offsets", fmt.Sprint(r.rejects()[0].Offset, r.rejects()[1].Offset, len(r.rejects())), "0 3 2")
	r.requireAudit()
	r.weir(0, "rejects", "replay", "JOB")
	r.requireLanded([]int{0, 1, 2, 10, 12})
}

func TestRedoWithAnotherTimeField(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	for id := range 20 {
		r.kafka.Produce(r.topic, 0, fmt.Sprintf(`{"id":%d,"t":%d,"real":%d}`, id, hourOfEpochDay(9+id%2).UnixMilli(), hourOfEpochDay(10+id%3).UnixMilli()))
	}
	r.run()
	r.set("time.field", "real")
	r.weir(3, redoLine(9, 10, "--execute")...).says("nothing tells which it is in", "widen the range")
	equal(r, "seals", r.sealed(), "9:10 10:10")
	r.redo(9, 11)
	equal(r, "seals", r.sealed(), "9:0/r2+0 10:7/r2+0 11:7 12:6")
	r.requireLanded(ids(0, 20))
	r.requireAudit()
}

func TestRedoByTheClockKeepsRecordsInTheirBuckets(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("time.field", "", "time.from", "clock", "sink.path", `"{time:yyyyMMdd-HHmmss-SSS}"`, "format.columns", "{id: long}")
	r.produce(0, 0, 10)
	r.run()
	dir, _, _ := strings.Cut(r.visibleNames()[0], "/")
	r.set("derive", `{twice: "id * 2"}`)
	r.weir(0, "redo", "JOB", "--from", "-1h", "--to", "-0s", "--execute")
	equal(r, "new rows", r.rowsWith("twice"), "map["+dir[len(dir)-2:]+":10]")
	r.requireText(fmt.Sprint(r.visibleNames()), dir)
}

func TestRedoRefusesWhatItCannotDo(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 150)
	r.run()
	r.set("time.field", "mistyped")
	r.weir(1, redoLine(9, 12, "--execute")...).says("rejects 150 of the 150", "mistyped: missing")
	r.set("time.field", "t", "format.columns", "{id: \"decimal(2,0)\"}", "format.max_rejects", "30%")
	r.weir(1, redoLine(9, 12)...).says("rejects 50 of the 150")
	r.set("format.columns", "", "format.max_rejects", "")
	r.kafka.DeleteRecords(r.topic, 0, 60)
	r.weir(3, redoLine(10, 12, "--execute")...).says("offsets 50-59, which retention has deleted")
	equal(r, "a range that Kafka still holds", r.redo(11, 12).Rows, 50)
	r.weir(0, "forget", "JOB", "--before", "2025-03-01 12:00", "--execute")
	r.weir(3, redoLine(11, 12)...).says("are forgotten")
	r.weir(2, "redo", "JOB", "--from", "earliest", "--to", "latest").says("must be an event time")
	r.weir(2, redoLine(12, 11)...).says("--from must lie before --to")
	r.set("dedupe.key", "[id]", "dedupe.within", "1h")
	r.weir(2, redoLine(9, 10)...).says("dedupe")
	r.requireLanded(ids(0, 150))
}

func TestRedoFinishesAfterACrashAtEveryCall(t *testing.T) {
	first := embeddedRig(t)
	first.createTopic(1)
	first.produce(0, 0, 150)
	crashAtEveryCall(first, func(r *rig, f *fault) {
		r.set("format.columns", "{id: long}", "derive", "", "commit.every", "1h")
		r.open().mustLand()
		r.set("derive", `{twice: "id * 2"}`)
		w := r.open().hooked(f.hook)
		_, _ = w.Redo(f.life(r), hourOfEpochDay(10), hourOfEpochDay(12), w.RunOptions)
		equal(r, "old and new rows at once", len(r.landed()) > 150, false)
		r.open().mustLand() // any run finishes a redo that has committed
		r.requireLanded(ids(0, 150))
		if r.rowsWith("twice") == "map[]" {
			equal(r, "seals", r.sealed(), "9:50 10:50 11:50")
			w = r.open()
			_, err := w.Redo(r.Context(), hourOfEpochDay(10), hourOfEpochDay(12), w.RunOptions)
			r.must(err)
		}
		equal(r, "new rows", r.rowsWith("twice"), "map[10:50 11:50]")
		equal(r, "seals", r.sealed(), "9:50 10:50/r2+0 11:50/r2+0")
		equal(r, "files left in staging", r.staged(), 0)
	})
}

func redoBesideARunAndAnotherRedo(r *rig) {
	r.createTopic(1)
	r.produce(0, 0, 100)
	r.run()
	old := r.visible()
	interrupted := false
	w := r.open().hooked(func(call string, act func() error) error {
		if call == "Commit" && !interrupted {
			interrupted = true
			r.produce(0, 200, 210)
			r.run()
			r.redo(9, 10)
		}
		return act()
	})
	_, err := w.Redo(r.Context(), hourOfEpochDay(9), hourOfEpochDay(11), w.RunOptions)
	r.must(err)
	r.requireLanded(ids(0, 100, 200, 210))

	// A paused worker's copy brings the old files back.
	for name, content := range old {
		r.must(w.Store.Create(r.Context(), name, strings.NewReader(string(content))))
	}
	r.run()
	r.requireLanded(ids(0, 100, 200, 210))
	r.requireAudit()
}

func TestRedoAfterForgettingKeepsWhatAnEarlierRedoLanded(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("filter", `"id < 50"`)
	r.produce(0, 0, 80)
	r.run()
	r.set("filter", "")
	r.produce(0, 80, 100)
	r.run()
	r.redo(10, 11)
	r.weir(0, "forget", "JOB", "--before", "2025-03-01 10:00", "--execute")
	r.redo(10, 11)
	r.requireLanded(ids(0, 100))
}

func TestRedoDoublesNothingThatLandedElsewhere(t *testing.T) {
	for name, c := range map[string]struct {
		filter, path string
		command      []string
	}{
		"in a bucket without a time": {`"id != 7"`, "flat", []string{"apply", "JOB", "--execute"}},
		"after a reset":              {`"id < 0"`, "", []string{"offsets", "reset", "JOB", "--to", "earliest", "--execute", "--allow-duplicates"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := embeddedRig(t)
			r.createTopic(1)
			r.set("filter", c.filter, "sink.path", c.path)
			r.produce(0, 0, 50)
			r.run()
			r.set("filter", "", "sink.path", "")
			r.weir(0, c.command...)
			r.run()
			before := r.landed()
			r.redo(9, 10)
			r.requireLanded(before)
		})
	}
}

func TestRedoWidensEachTopicInItsOwnZone(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	other := r.kafka.Topic(1)
	r.set("source.topics", "["+r.topic+","+other+"]", "per_topic", "{"+other+": {time: {field: t, zone: Asia/Kolkata}}}")
	r.produce(0, 0, 200)
	r.kafka.Produce(other, 0, events(200, 400)...)
	r.run()
	equal(r, "rows", r.redo(10, 11).Rows, 150)
	r.requireLanded(ids(0, 400))
}
