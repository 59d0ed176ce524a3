package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// sharedTable returns two jobs that have landed ten events each, and share a table and the ledger's database.
func sharedTable(t *testing.T) (a, b *rig) {
	a = icebergRig(t, 1)
	a.runInSteps(0, 10, 10)
	b = a.sibling()
	b.set("ledger", a.settings["ledger"])
	b.runInSteps(10, 20, 10)
	return a, b
}

// metadataFiles lists the table's, oldest first.
func (r *rig) metadataFiles() []string {
	paths, err := filepath.Glob(filepath.Join(r.sink, strings.Replace(r.tableName(), ".", "/", 1), "metadata", "*.metadata.json"))
	r.must(err)
	return paths
}

// writeState leaves a metadata file of a version, with another's content but for its time.
func (r *rig) writeState(from string, version, id int) string {
	text, err := os.ReadFile(from)
	r.must(err)
	var state map[string]json.RawMessage
	r.must(json.Unmarshal(text, &state))
	state["last-updated-ms"] = json.RawMessage("4102444800000")
	text, err = json.Marshal(state)
	r.must(err)
	path := filepath.Join(filepath.Dir(from), fmt.Sprintf("%05d-%08d.metadata.json", version, id))
	r.must(os.WriteFile(path, text, 0o600))
	return path
}

func TestIcebergCatalogLacksAnotherJobsCommit(t *testing.T) {
	a, b := sharedTable(t)
	a.exec(fmt.Sprintf("VACUUM INTO '%s/older.db'", a.dir))
	b.runInSteps(20, 30, 10)
	a.set("ledger", "sqlite:"+a.dir+"/older.db")
	b.set("ledger", a.settings["ledger"])
	a.weir(3, "run", "JOB", "--to", "latest").says("has lost commit", `job "other"`, "weir ledger rebuild")
	a.weir(0, "ledger", "rebuild", "JOB").says("returns to the catalog", "preview")
	a.requireLanded(ids(0, 20))
	a.rebuild()
	a.runInSteps(30, 40, 10)
	b.rebuild()
	b.runInSteps(40, 50, 10)
	a.requireLanded(ids(0, 50))
	a.requireDeep(20)
	b.requireDeep(30)
}

func TestIcebergRebuildTakesTheStateThatWasCommitted(t *testing.T) {
	a, b := sharedTable(t)
	states := a.metadataFiles()
	last := len(states) - 1
	// Writers died before their swaps: one lacks the other job's rows, and one has them.
	a.writeState(states[last-1], last, 0)
	orphan := a.writeState(states[last], last, 1)
	tied := []string{a.writeState(states[last], last+1, 0), a.writeState(states[last], last+1, 1)}
	a.loseLedger()
	b.set("ledger", a.settings["ledger"])
	a.weir(3, "ledger", "rebuild", "JOB", "--execute").says(tied...)
	for _, path := range tied {
		a.must(os.Remove(path))
	}
	a.rebuild()
	a.must(os.Remove(orphan))
	a.requireLanded(ids(0, 20))

	// With the other job's last state gone, no earlier one will do.
	a.must(os.Remove(states[last]))
	a.loseLedger()
	a.weir(3, "ledger", "rebuild", "JOB", "--execute").says("has all that its jobs have landed")
}

func TestIcebergMakesNoTableInAnothersDirectory(t *testing.T) {
	a := icebergRig(t, 1)
	b := a.sibling()
	b.produce(0, 10, 20)
	a.produce(0, 0, 10)
	for _, step := range []func(){func() { a.crashBeforeSnapshot(func(w *worker, f *fault) { _, _ = w.land(f.life(a)) }) }, func() {
		a.run()
		a.must(os.RemoveAll(filepath.Join(a.sink, "_weir/tables"))) // as if another engine had made it
	}} {
		step()
		before := a.metadataFiles()
		b.weir(3, "check", "JOB").says("holds another table's history", before[len(before)-1], "sink.catalog")
		b.weir(3, "run", "JOB", "--to", "latest").says("holds another table's history")
		equal(a, "the metadata is as it was", slices.Equal(a.metadataFiles(), before), true)
	}
	b.set("sink.catalog", a.settings["ledger"])
	b.run()
	a.requireLanded(ids(0, 20))
}

// crashBeforeSnapshot lets a worker commit and name its files, and ends it before the table has them.
func (r *rig) crashBeforeSnapshot(work func(*worker, *fault)) {
	f := &fault{n: 1, crash: true}
	work(r.open().hooked(func(call string, act func() error) error {
		if strings.HasPrefix(call, "Create") && strings.Contains(call, "/snap-") || f.hit.Load() != nil {
			return f.hook(call, act)
		}
		return act()
	}), f)
	equal(r, "it crashed", f.hit.Load() != nil, true)
}
