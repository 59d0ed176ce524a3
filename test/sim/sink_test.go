package sim_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"path"
	"slices"
	"strings"
	"time"
)

type seal struct {
	Start, End time.Time
	Revision   int
	Rows       int
	Files      []struct{ Path string }

	file *file
}

func (w *world) checkLiveFiles() {
	for _, f := range w.live {
		if want := w.committed[f.Path]; w.disk.files[f.Staged] != want && w.disk.files[f.Path] != want {
			w.violate(lost, "the committed file %s is at neither of its names", f.Path)
		}
	}
	for name, f := range w.foreign {
		if w.disk.files[name] != f {
			w.violate(rewritten, "another program's %s has been touched", name)
		}
	}
}

// visible lists the files that a reader would take, but for seals.
func (w *world) visible() (names []string) {
	for name := range w.disk.files {
		if strings.HasPrefix(name, "_rejected/") || !w.story.iceberg && !strings.HasPrefix(name, "_weir/") && w.foreign[name] == nil && path.Base(name) != "_SUCCESS" {
			names = append(names, name)
		}
	}
	return append(names, w.tableFiles()...)
}

// checkVisible returns how often a reader sees each record.
func (w *world) checkVisible() []int {
	counts := make([]int, len(w.fates))
	for _, name := range w.visible() {
		f := w.disk.files[name]
		if f == nil || f != w.committed[name] {
			w.violate(uncommitted, "%s", name)
			continue
		}
		for _, n := range w.recordsOf(name, f) {
			if counts[n]++; counts[n] > w.fates[n].kept {
				w.violate(twice, "a reader sees record %d %d times", n, counts[n])
			}
		}
	}
	for name, f := range w.disk.files {
		if path.Base(name) == "_SUCCESS" && w.seals[name].file != f {
			w.checkNewSeal(name, f)
		}
	}
	return counts
}

func (w *world) checkNewSeal(name string, f *file) {
	s := seal{file: f}
	if err := json.Unmarshal(f.content, &s); err != nil || s.Revision <= w.seals[name].Revision {
		w.violate(badSeal, "%s goes from revision %d to %d: %v", name, w.seals[name].Revision, s.Revision, err)
	}
	w.seals[name] = s
	listed := map[int]bool{}
	for _, f := range s.Files {
		if w.disk.files[f.Path] == nil {
			w.violate(badSeal, "%s lists %s, which is not there", name, f.Path)
			return
		}
		for _, n := range w.recordsOf(f.Path, w.disk.files[f.Path]) {
			listed[n] = true
		}
	}
	for n, e := range w.entries {
		inBucket := !e.time.Before(s.Start) && e.time.Before(s.End)
		if f := w.fates[n]; inBucket && !e.late && !e.bad && w.owed(e) && (f.reads == 0 || f.kept > 0 && f.rewinds == 0 && !listed[n]) {
			w.violate(badSeal, "%s lacks record %d, which was on time", name, n)
		}
	}
	if time.Now().Before(s.End.Add(lateness)) {
		w.violate(badSeal, "%s is early", name)
	}
}

// checkEnd requires that all the work is done.
func (w *world) checkEnd() {
	if w.violation != nil {
		return
	}
	for n, count := range w.checkVisible() {
		if f := w.fates[n]; f.reads == 0 || count != f.kept {
			w.violate(lost, "at the end record %d has been read %d times, and is seen %d times, not %d", n, f.reads, count, f.kept)
		}
	}
	for _, name := range w.visible() {
		if s := w.seals[path.Dir(name)+"/_SUCCESS"]; !w.story.iceberg && !strings.HasPrefix(name, "_rejected/") && !slices.Contains(s.Files, struct{ Path string }{name}) {
			w.violate(badSeal, "at the end no seal lists %s", name)
		}
	}
	versions := w.state.Versions()
	for _, name := range slices.Sorted(maps.Keys(w.disk.files)) {
		var cursor, version int64
		_, err := fmt.Sscanf(path.Base(name), "%d-%d-", &cursor, &version)
		if strings.HasSuffix(name, ".staged") && err == nil && versions[cursor] > version || strings.HasSuffix(name, ".piece") {
			w.violate(unbounded, "%s is left behind", name)
		}
	}
	auditor := w.open(w.jobFile(), slog.New(slog.DiscardHandler))
	defer auditor.Close()
	auditor.Store = w.disk
	if report, err := auditor.Audit(w.t.Context()); err != nil {
		w.violate(needsOperator, "%v: %+v", err, report)
	}
}
