package e2e_test

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/weir/weir/internal/record"
	"github.com/weir/weir/internal/source"
)

type seal struct {
	Start, End     time.Time
	Revision, Rows int
	LateRows       int `json:"late_rows"`
	Files          []struct {
		Path, CRC32C string
		Rows, Bytes  int
	}
}

func (r *rig) seals() map[string]seal {
	r.Helper()
	seals := map[string]seal{}
	for name, text := range r.files(func(name string) bool { return strings.HasPrefix(path.Base(name), "_SUCCESS") }) {
		var s seal
		r.must(json.Unmarshal(text, &s))
		seals[name] = s
	}
	return seals
}

// sealed sums up the seals in the order of their names, as HOUR:ROWS, with the revision and late rows of any that was revised.
// Each must list exactly the files that a reader sees beside it.
func (r *rig) sealed() string {
	r.Helper()
	var summary []string
	seals, visible := r.seals(), r.visible()
	for _, name := range slices.Sorted(maps.Keys(seals)) {
		s, rows := seals[name], 0
		for _, f := range s.Files {
			content := visible[f.Path]
			equal(r, name+": "+f.Path, fmt.Sprint(f.Rows, f.Bytes, f.CRC32C),
				fmt.Sprint(strings.Count(string(content), "\n"), len(content), fmt.Sprintf("%08x", crc32.Checksum(content, crc32.MakeTable(crc32.Castagnoli)))))
			rows += f.Rows
			delete(visible, f.Path)
		}
		equal(r, name+": rows", s.Rows, rows)
		for other := range visible {
			equal(r, name+" leaves out "+other, path.Base(name) == "_SUCCESS" && path.Dir(other) == path.Dir(name), false)
		}
		if summary = append(summary, fmt.Sprintf("%d:%d", s.Start.Hour(), s.Rows)); s.Revision > 1 {
			summary[len(summary)-1] += fmt.Sprintf("/r%d+%d", s.Revision, s.LateRows)
		}
	}
	return strings.Join(summary, " ")
}

// produceMinutes sends an event for each minute from the epoch, with an id of its own.
func (r *rig) produceMinutes(partition int32, first, next int) {
	var values []string
	for minute := first; minute < next; minute++ {
		values = append(values, eventAt(1000*int(partition)+minute, epoch.Add(time.Duration(minute)*time.Minute)))
	}
	r.kafka.Produce(r.topic, partition, values...)
}

func (r *rig) offsets(next ...int) string {
	var parts []string
	for p, offset := range next {
		parts = append(parts, fmt.Sprintf(`"%d":%d`, p, offset))
	}
	return fmt.Sprintf(`{%q:{%s}}`, r.topic, strings.Join(parts, ","))
}

func lateRecordsReviseTheSeal(r *rig) {
	r.createTopic(1)
	calls := filepath.Join(r.dir, "calls")
	r.must(os.WriteFile(filepath.Join(r.dir, "hook.sh"), []byte(`#!/bin/sh
if [ -e broken ]; then echo "no metastore"; exit 7; fi
echo "$1|$WEIR_TOPIC|$WEIR_BUCKET|$WEIR_DIR|$WEIR_BUCKET_START|$WEIR_REVISION|$WEIR_ROWS|$WEIR_LATE_ROWS" >>calls
`), 0o700))
	r.set("sink.on_seal", `[./hook.sh, "a $(b); c"]`)
	r.produce(0, 0, 100)
	r.run()
	equal(r, "seals", r.sealed(), "9:50 10:50")

	r.produce(0, 200, 203)
	r.must(os.WriteFile(filepath.Join(r.dir, "broken"), nil, 0o600))
	r.weir(1, "run", "JOB", "--to", "latest").says("on_seal failed", "no metastore", "3 late rows")
	r.weir(0, "status", "JOB").says("Late: 3 rows", "on_seal has yet to succeed for 1 seal")
	r.produce(0, 203, 204)
	r.must(os.Remove(filepath.Join(r.dir, "broken")))
	r.run()
	r.run()
	equal(r, "seals", r.sealed(), "9:54/r3+4 10:50")
	var want string
	for _, call := range [][4]int{{9, 1, 50, 0}, {10, 1, 50, 0}, {9, 2, 53, 3}, {9, 3, 54, 4}} {
		bucket := fmt.Sprintf("%s/dt=2025-03-01/hour=%02d", r.topic, call[0])
		want += fmt.Sprintf("a $(b); c|%s|%s|%s/%[2]s|2025-03-01T%02[4]d:00:00Z|%d|%d|%d\n", r.topic, bucket, r.sink, call[0], call[1], call[2], call[3])
	}
	got, err := os.ReadFile(calls)
	r.must(err)
	equal(r, "the command's calls", string(got), want)
	r.requireAudit()
}

func TestOnSealThatCannotRunIsNamed(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.on_seal", "[./absent.sh]")
	r.weir(1, "check", "JOB").says("sink.on_seal cannot be run", "absent.sh")
}

// The second partition lags, and the third is idle throughout.
func laggingPartitionHoldsSeals(r *rig) {
	r.createTopic(3)
	r.produceMinutes(0, 0, 180)
	r.produceMinutes(1, 0, 69)
	r.kafka.Produce(r.topic, 1, eventAt(5000, epoch.Add(59*time.Minute))) // within the lateness
	r.produceMinutes(1, 69, 180)
	r.run("--to", r.offsets(180, 0, 0))
	equal(r, "seals with a partition unread", r.sealed(), "")
	r.run("--to", r.offsets(180, 69, 0))
	equal(r, "seals with a record on time unread", r.sealed(), "")
	r.run("--to", r.offsets(180, 72, 0))
	equal(r, "seals once it has passed by the lateness", r.sealed(), "9:121")
	r.run()
	equal(r, "seals", r.sealed(), "9:121 10:120 11:120")
}

func TestLiveSealsFollowTheSlowestPartition(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(3)
	r.set("source.max_rate", "50")
	r.kafka.Produce(r.topic, 0, eventAt(9000, epoch.Add(5*time.Hour)))
	r.produceMinutes(1, 0, 300)
	run := r.follow()
	r.await("a seal while the partition lags", func() bool { return len(r.seals()) > 0 })
	equal(r, "the first seal came before the last", len(r.seals()) < 6, true)
	r.await("the clock to seal the last hour", func() bool { return len(r.seals()) == 6 })
	run.stop()
	equal(r, "seals", r.sealed(), "9:60 10:60 11:60 12:60 13:60 14:1")
}

func TestFilteredPartitionDoesNotHoldSeals(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(2)
	r.set("filter", `"id < 1000"`)
	r.produceMinutes(0, 0, 180)
	r.produceMinutes(1, 0, 180)
	r.run("--to", r.offsets(179, 179))
	equal(r, "seals", r.sealed(), "9:60 10:60")
}

func TestRecordFromTheFutureSealsNothing(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.kafka.Produce(r.topic, 0, event(0), eventAt(1, time.Now().Add(20*time.Hour)), event(2), event(3))
	r.run("--to", "3")
	equal(r, "seals", r.sealed(), "")
}

func TestTopicsThatShareABucketAllHoldItsSeal(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	other := r.kafka.Topic(1)
	r.set("source.topics", "["+r.topic+","+other+"]", "sink.path", `"{time:yyyyMMddHH}"`, "sink.publish", "sealed")
	r.produceMinutes(0, 0, 180)
	r.kafka.Produce(other, 0, eventAt(1, epoch.Add(90*time.Minute)), eventAt(2, epoch.Add(91*time.Minute)))
	r.run("--to", fmt.Sprintf(`{%q:{"0":180},%q:{"0":1}}`, r.topic, other))
	equal(r, "seals", r.sealed(), "9:60")
	equal(r, "files, with those that the run's end merged", len(r.visible()), 3)
}

// flaky is a source that can go down, wholly or only for fetches.
type flaky struct {
	source.Supplier
	down      *atomic.Bool
	stillList bool
}

func (f flaky) Bounds(ctx context.Context) (map[record.Partition]source.Bounds, error) {
	if f.down.Load() && !f.stillList {
		return nil, errInjected
	}
	return f.Supplier.Bounds(ctx)
}

func (f flaky) Poll(ctx context.Context, wait time.Duration) (*source.Run, error) {
	if f.down.Load() {
		time.Sleep(max(wait, 50*time.Millisecond))
		return nil, errInjected
	}
	return f.Supplier.Poll(ctx, wait)
}

func TestOutageIsNotIdleness(t *testing.T) {
	for name, stillList := range map[string]bool{"brokers": false, "fetches": true} {
		t.Run(name, func(t *testing.T) {
			r := embeddedRig(t)
			r.createTopic(1)
			r.produceMinutes(0, 0, 30)
			var down atomic.Bool
			w := r.open()
			open := w.NewSupplier
			w.NewSupplier = func(l source.Limits) (source.Supplier, error) {
				s, err := open(l)
				return flaky{s, &down, stillList}, err
			}
			var commits, rounds atomic.Int32
			w.hooked(func(call string, act func() error) error {
				if call == "Commit" && commits.Add(1) == 1 {
					down.Store(true)
					time.Sleep(300 * time.Millisecond) // for the poll under way
					r.produceMinutes(0, 30, 60)
				} else if call == "View" && down.Load() {
					rounds.Add(1)
				}
				return act()
			})
			stop := w.follow()
			r.await("more rounds of sealing than it takes to be idle", func() bool { return rounds.Load() >= 7 })
			equal(r, "seals during the outage", r.sealed(), "")
			down.Store(false)
			r.await("the seal", func() bool { return len(r.seals()) > 0 })
			stop()
			equal(r, "seals", r.sealed(), "9:60")
		})
	}
}

func backfillHoldsSeals(r *rig) {
	r.createTopic(1)
	r.produceMinutes(0, 0, 300)
	r.run("--from", "240")
	equal(r, "seals of the stream", r.sealed(), "13:60")

	// The range stops in the middle of 10:00, with the rest of that hour unread.
	r.run("--from", "0", "--to", "90")
	equal(r, "seals after a range", r.sealed(), "9:60 13:60")

	r.run("--from", "150", "--to", "240")
	equal(r, "seals after a range that starts in the middle of 11:00", r.sealed(), "9:60 12:60 13:60")

	r.set("source.max_rate", "2")
	slow := r.start("run", "JOB", "--from", "90", "--to", "240").awaitLog("msg=committed")
	slow.kill()
	r.set("source.max_rate", "")
	r.run("--to", "earliest")
	equal(r, "seals with a backfill unfinished", r.sealed(), "9:60 12:60 13:60")
	r.run("--from", "earliest")
	equal(r, "seals", r.sealed(), "9:60 10:60 11:60 12:60 13:60")
}

func TestWindowsAreWrittenBeforeTheirBucketIsSealed(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("aggregate.window", "3h", "aggregate.measures", "{n: count()}", "sink.publish", "sealed")
	r.produceMinutes(0, 0, 400)
	r.run("--to", "170")
	equal(r, "seals", r.sealed(), "")
	r.run("--to", "200")
	equal(r, "seals", r.sealed(), "9:1")
	r.weir(0, "audit", "JOB")
}
