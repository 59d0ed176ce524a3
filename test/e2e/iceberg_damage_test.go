package e2e_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/apache/iceberg-go"
)

// relist changes the manifests of the table's head in place, and returns those that it had.
func (r *rig) relist(change func([]iceberg.ManifestFile) []iceberg.ManifestFile) []iceberg.ManifestFile {
	table := r.table()
	old, err := iceberg.ReadManifestList(bytes.NewReader(table.read(r, table.head().ManifestList)))
	r.must(err)
	var list bytes.Buffer
	r.must(iceberg.WriteManifestList(2, &list, table.head().ID, nil, new(int64(99)), 0, change(old)))
	r.must(os.WriteFile(pathOf(table.head().ManifestList), list.Bytes(), 0o600))
	return old
}

func (r *rig) inSink(location string) string { return strings.TrimPrefix(pathOf(location), r.sink+"/") }

// loseUnlisted deletes a file of rows that the table has yet to take, and returns its path.
func (r *rig) loseUnlisted() string {
	table := r.table()
	listed := table.files(r)
	for path := range table.stored {
		if strings.HasSuffix(path, ".parquet") && !slices.ContainsFunc(listed, func(f icebergFile) bool { return pathOf(f.Path) == path }) {
			r.must(os.Remove(path))
			return r.inSink(path)
		}
	}
	r.Fatal("the table lists every file")
	return ""
}

func (r *rig) commitWithoutSnapshot(first, next int) {
	r.produce(0, first, next)
	r.crashBeforeSnapshot(func(w *worker, f *fault) { _, _ = w.land(f.life(r)) })
}

func (r *rig) mergeWithoutSnapshot() {
	r.crashBeforeSnapshot(func(w *worker, f *fault) { _, _ = w.Compact(f.life(r), nil, w.RunOptions) })
}

func TestIcebergGoesOnWithoutALostFile(t *testing.T) {
	r := icebergRig(t, 1)
	r.runInSteps(0, 10, 10)
	listed := r.inSink(r.table().files(r)[0].Path)
	r.commitWithoutSnapshot(10, 20)
	unlisted := r.loseUnlisted()
	r.weir(3, "run", "JOB", "--to", "latest").says(unlisted, "weir forget")
	r.weir(0, "forget", "JOB", "--file", unlisted, "--execute")
	r.runInSteps(20, 30, 10)
	r.requireLanded(append(ids(0, 10), ids(20, 30)...))

	r.must(os.Remove(r.sink + "/" + listed))
	r.weir(3, "compact", "JOB").says("which is missing", "weir forget", "--file "+listed)
	r.weir(0, "forget", "JOB", "--file", listed, "--execute")
	r.requireLanded(ids(20, 30))
	equal(r, "the table's count", r.table().head().Summary["total-records"], "10")
	r.compact("--keep", "0s")
	r.weir(0, "audit", "JOB", "--deep").says("abandoned")

	// A file that is forgotten for its age still lands.
	r.commitWithoutSnapshot(30, 40)
	r.weir(0, "forget", "JOB", "--before", "2025-04-01", "--execute")
	r.requireLanded(ids(20, 40))
}

func TestIcebergKeepsTheSourcesOfALostMerge(t *testing.T) {
	r := icebergRig(t, 1)
	r.runInSteps(0, 20, 10)
	r.mergeWithoutSnapshot()
	r.weir(0, "forget", "JOB", "--file", r.loseUnlisted(), "--execute")
	r.requireLanded(ids(0, 20))
	r.requireDeep(20)
	equal(r, "the next compaction", r.compact(), compaction{Merged: 2, New: 1})
}

func TestIcebergLedgerFollowsAMergeThatIsLeftOut(t *testing.T) {
	first := icebergRig(t, 1)
	first.produce(0, 0, 30)
	// Publishing dies at each step of undoing the merge, and the ledger is then lost or not.
	for _, c := range []struct {
		call string
		lost bool
	}{{"Remove lake/", false}, {"MarkPublished", false}, {"MarkPublished", true}} {
		r := *first
		r.sink = t.TempDir()
		r.intoIceberg()
		r.loseLedger()
		for _, offset := range []int64{10, 20, 30} {
			r.open().upTo(offset).mustLand()
		}
		r.mergeWithoutSnapshot()
		r.relist(func(all []iceberg.ManifestFile) []iceberg.ManifestFile { return all[1:] }) // another engine deletes a file
		f := &fault{n: 1, crash: true}
		w := r.open().hooked(func(call string, act func() error) error {
			if strings.HasPrefix(call, c.call) || f.hit.Load() != nil {
				return f.hook(call, act)
			}
			return act()
		})
		_, _ = w.Compact(f.life(&r), new(time.Duration), w.RunOptions)
		equal(&r, "it crashed at "+c.call, f.hit.Load() != nil, true)
		if c.lost {
			r.loseLedger()
			r.rebuild()
		}
		r.run()
		equal(&r, "files of rows", r.table().countStored(".parquet"), 3)
		r.requireDeep(20, span{"superseded", 0, 10})
		equal(&r, "the next compaction", r.compact(), compaction{Merged: 2, New: 1})
		r.loseLedger()
		r.rebuild()
		r.requireLanded(ids(10, 30))
		r.requireDeep(20, span{"superseded", 0, 10})
	}
}

func TestIcebergAuditNamesWhatTheManifestsGetWrong(t *testing.T) {
	r := icebergRig(t, 1)
	fails := func(parts ...string) {
		r.weir(3, "audit", "JOB").says(parts...)
		r.weir(3, "audit", "JOB", "--deep").says(parts...)
	}
	r.runInSteps(0, 20, 10)
	source := r.inSink(r.table().files(r)[0].Path)
	small := r.relist(func(all []iceberg.ManifestFile) []iceberg.ManifestFile { return append(all, all[0]) })
	fails(source + " more than once")
	r.relist(func([]iceberg.ManifestFile) []iceberg.ManifestFile { return small })
	r.compact()
	merged := r.relist(func(all []iceberg.ManifestFile) []iceberg.ManifestFile { return append(all, small[0]) })
	fails(source, "merged into another file")
	r.relist(func([]iceberg.ManifestFile) []iceberg.ManifestFile { return merged })
	r.requireDeep(20)

	for _, location := range []string{merged[len(merged)-1].FilePath(), r.table().head().ManifestList} {
		r.must(os.Remove(pathOf(location)))
		fails(location + ", which is missing")
		r.weir(3, "compact", "JOB").says(location + ", which is missing")
	}
}
