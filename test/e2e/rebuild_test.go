package e2e_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/weir/weir/internal/app"
	"github.com/weir/weir/internal/job"
	"github.com/weir/weir/internal/ledger"
)

// loseLedger gives the job an empty ledger, and returns the old one.
func (r *rig) loseLedger() (old string) {
	old = r.settings["ledger"]
	r.set("ledger", "sqlite:"+filepath.Join(r.TempDir(), "new.db"))
	return old
}

func (r *rig) rebuild() *process {
	r.Helper()
	return r.weir(0, "ledger", "rebuild", "JOB", "--execute")
}

// rebuildAfterEveryCall loses the ledger after each call that changes something, in a job's first run and in its second.
func rebuildAfterEveryCall(first *rig, settings ...string) {
	first.createTopic(1)
	first.produce(0, 0, 75)
	first.kafka.Produce(first.topic, 0, "bad")
	first.produce(0, 75, 150)
	crashAtEveryCall(first, func(r *rig, f *fault) {
		r.set(append(settings, "ledger", r.ledger, "commit.every", "1h")...)
		ctx := f.life(r)
		w := r.open().hooked(f.hook)
		w.To = &job.Position{Kind: job.AtOffset, Offset: 76}
		if _, err := w.land(ctx); err == nil {
			_, _ = r.open().hooked(f.hook).land(ctx)
		}
		r.loseLedger()
		w = r.open()
		_, err := w.Rebuild(r.Context(), w.RunOptions)
		r.must(err)
		r.open().mustLand()
		r.requireLanded(ids(0, 150))
		equal(r, "rejects", len(r.rejects()), 1)
		equal(r, "seals", r.sealed(), "9:50 10:50 11:50")
		report, err := r.open().Audit(r.Context())
		r.must(err)
		equal(r, "audited", report.Read, 151)
	})
}

func TestRebuildAfterEveryCall(t *testing.T) { rebuildAfterEveryCall(embeddedRig(t)) }

func TestRebuildAfterEveryCallWhenSealed(t *testing.T) {
	rebuildAfterEveryCall(embeddedRig(t), "sink.publish", "sealed", "sink.path", `""`, "sink.file", hourlyLog)
}

// Its ledger is rebuilt into the rig's own, so that each database takes a restore.
func longHistoryIsRebuilt(r *rig) {
	r.createTopic(1)
	own := r.loseLedger()
	r.set("sink.path", `"{time:yyyy-MM-dd-HH}/{id}"`, "sink.file", "all.log", "commit.bytes", "1KB", "format.new_fields", "add")
	for first := 0; first < 400; first += 20 {
		r.produce(0, first, first+20)
	}
	r.run()
	r.weir(0, "offsets", "reset", "JOB", "--to", "400", "--execute")
	r.weir(0, "forget", "JOB", "--before", "2025-03-01 10:00", "--execute")
	equal(r, "the history has a volume", strings.Contains(fmt.Sprint(r.files(func(name string) bool { return strings.HasSuffix(name, ".history") })), "history"), true)
	before := reportOf[map[string]any](r.weir(0, "audit", "JOB", "--json"))

	lost := r.settings["ledger"]
	r.set("ledger", own)
	r.weir(3, "run", "JOB").says("weir ledger rebuild")
	r.weir(0, "ledger", "rebuild", "JOB").says("400 records", "preview")
	r.weir(3, "run", "JOB")
	r.rebuild().says("The ledger is rebuilt")
	r.rebuild().says("nothing to rebuild")
	after := reportOf[map[string]any](r.weir(0, "audit", "JOB", "--json"))
	delete(before, "commits")
	delete(after, "commits")
	equal(r, "the audit", fmt.Sprint(after), fmt.Sprint(before))

	r.kafka.Produce(r.topic, 0, event(399))
	r.run()
	equal(r, "a late record's seal", r.seals()["2025-03-01-12/399/_SUCCESS"].Revision, 2)
	r.requireText(fmt.Sprint(r.visibleNames()), "12/399/all.1.log")
	r.set("ledger", lost)
	r.weir(3, "run", "JOB").says("older copy")
}

func TestOlderCopyIsBroughtUpToDate(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("dedupe.key", "[id]", "dedupe.within", "30d")
	r.produce(0, 0, 10)
	r.run()
	backup := filepath.Join(r.dir, "backup.db")
	content, err := os.ReadFile(strings.TrimPrefix(r.ledger, "sqlite:"))
	r.must(err)
	r.must(os.WriteFile(backup, content, 0o600))
	r.produce(0, 10, 20)
	r.run()
	r.set("ledger", "sqlite:"+backup)
	r.weir(3, "run", "JOB")
	r.rebuild().says("CANNOT COME BACK: Dedupe keys", "replaces")
	r.produce(0, 5, 6)
	r.produce(0, 20, 30)
	r.run()
	r.requireLanded(ids(0, 30))
	r.requireAudit()
}

func TestRebuildRefusesWhatItWouldSpoil(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.rebuild().says("has published nothing")
	r.produce(0, 0, 10)
	r.run()
	first := r.loseLedger()
	r.set("name", "misspelt")
	r.weir(3, "ledger", "rebuild", "JOB").says("set name: job")
	r.set("name", "", "sink.url", r.sink+"2")
	r.run()
	r.set("ledger", first)
	r.weir(3, "ledger", "rebuild", "JOB", "--execute").says("which a rebuild would erase")
	r.set("sink.url", "stdout")
	r.weir(2, "ledger", "rebuild", "JOB").says("only a sink of files")
}

func forgottenFilesMayGo(r *rig) {
	r.createTopic(2)
	r.set("sink.publish", "sealed", "sink.file", "all.log", "commit.bytes", "300B")
	for first := 0; first < 240; first += 20 {
		r.produceMinutes(0, first, first+20)
		r.produceMinutes(1, first, first+20)
	}
	r.run()
	w := r.open()
	for name := range r.files(func(name string) bool { return strings.Contains(name, "hour=09") || strings.Contains(name, "hour=10") }) {
		r.must(w.Store.Remove(r.Context(), name))
	}
	r.weir(3, "audit", "JOB").says("hour=09/all.log is missing", "hour=10/_SUCCESS is missing")
	r.weir(0, "forget", "JOB", "--before", "2025-03-01 11:30").says("Would forget 2 files", "240 rows", "still needs 1 file", "preview")
	r.weir(3, "audit", "JOB")
	equal(r, "rows", reportOf[app.Forgotten](r.weir(0, "forget", "JOB", "--before", "2025-03-01 11:30", "--execute", "--json")).Rows, 240)
	r.weir(0, "audit", "JOB").says("holds for 480 records", "2 files")
	for name := range r.visible() {
		r.must(w.Store.Remove(r.Context(), name))
	}
	r.weir(3, "audit", "JOB").says("hour=11/all.log is missing")

	r.weir(0, "forget", "JOB", "--before", "2025-03-02", "--execute")
	kept, err := w.Ledger.Commits(r.Context(), 1, 1000)
	r.must(err)
	equal(r, "commits that the ledger keeps", len(kept), 2)
	r.produceMinutes(0, 240, 250)
	equal(r, "a later run", r.run(), counts{Read: 10, Landed: 10})
	r.weir(0, "audit", "JOB").says("holds for 490 records", "1 file")
	r.loseLedger()
	r.rebuild()
	r.weir(0, "audit", "JOB").says("holds for 490 records", "1 file")
}

func TestForgottenBucketsTakeLateRecordsAndRedos(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 150)
	r.run("--to", "100")
	r.redo(10, 11) // it is not sealed yet
	r.weir(0, "forget", "JOB", "--before", "2025-03-01 11:00", "--execute")
	r.produce(0, 200, 201)
	r.run()
	late := r.seals()[r.topic+"/dt=2025-03-01/hour=09/_SUCCESS"]
	equal(r, "the late record's seal", fmt.Sprint(late.Revision, late.Rows, late.LateRows), "2 1 1")
	r.requireLanded(ids(0, 150, 200, 201))
}

func TestRebuildAfterAnInterruptedForget(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.set("sink.path", `"{time:yyyy-MM-dd-HH}/{id}"`, "sink.file", "all.log")
	for first := 0; first < 300; first += 100 {
		r.produce(0, first, first+100)
		r.run()
	}
	creates := 0
	w := r.open().hooked(func(call string, act func() error) error {
		if strings.HasPrefix(call, "Create") {
			if creates++; creates > 1 { // the marker is written, and the history is not
				return errInjected
			}
		}
		return act()
	})
	_, err := w.Forget(r.Context(), hourOfEpochDay(10), "", "", true)
	equal(r, "the forget failed", errors.Is(err, errInjected), true)
	for name := range r.files(func(name string) bool { return strings.HasPrefix(name, "2025-03-01-09") }) {
		r.must(w.Store.Remove(r.Context(), name))
	}
	r.produce(0, 3, 4)
	r.run()
	r.loseLedger()
	r.rebuild()
	r.weir(0, "audit", "JOB").says("holds for 301 records")
}

// The history's volumes are joined as they pile up.
func TestRebuildFromJoinedVolumes(t *testing.T) {
	r := embeddedRig(t)
	r.createTopic(1)
	r.produce(0, 0, 1)
	r.run()
	w := r.open()
	for round := range 18 {
		c := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Apply, Files: slices.Repeat([]ledger.File{{Kind: ledger.Printed}}, 600)}
		r.must(w.Ledger.Commit(r.Context(), c))
		r.produce(0, round+1, round+2)
		w.mustLand()
	}
	volumes := r.files(func(name string) bool { return strings.HasSuffix(name, ".history") })
	equal(r, fmt.Sprint("few, and joined: ", volumes), len(volumes) < 16 && strings.Contains(fmt.Sprint(volumes), "-1-"), true)
	r.loseLedger()
	for name := range volumes {
		r.must(os.Rename(filepath.Join(r.sink, name), filepath.Join(r.sink, name+".away")))
	}
	r.weir(3, "ledger", "rebuild", "JOB", "--execute").says("file that holds commits 1-", "is missing")
	for name := range volumes {
		r.must(os.Rename(filepath.Join(r.sink, name+".away"), filepath.Join(r.sink, name)))
	}
	r.rebuild()
	r.requireAudit()
}
