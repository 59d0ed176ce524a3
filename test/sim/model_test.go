package sim_test

import (
	"fmt"
	"strings"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/record"
)

// invariant names what a violation broke.
type invariant string

const (
	overlap       invariant = "cursors overlap"
	twice         invariant = "landed twice"
	lost          invariant = "lost"
	uncommitted   invariant = "visible but not committed"
	rewritten     invariant = "a file was rewritten"
	inconsistent  invariant = "files disagree"
	badSeal       invariant = "a wrong seal"
	needsOperator invariant = "needs an operator"
	noProgress    invariant = "no progress"
	unbounded     invariant = "grows without need"
)

// fate is what has become of one record, by the ledger's commits and the files that they name.
type fate struct {
	reads, rewinds int
	kept           int  // its landings and rejections
	held           int  // its copies in live files
	excused        bool // a reset skipped it, so no seal waits for it
}

type fileKey struct {
	commit  int64
	ordinal int
}

// model is what the checker has learnt. It follows the ledger commit by commit.
type model struct {
	violation     error
	broken        invariant
	ledgerChanged bool

	state      *ledger.State
	fates      []fate // by serial number
	starts     map[record.Partition]int64
	landedKeys map[int]bool
	live       map[fileKey]ledger.File
	committed  map[string]*file // by the path that it is to have
	foreign    map[string]*file
	seals      map[string]seal
	fieldTypes map[string]string

	table    string   // the Iceberg metadata file that was last read
	listed   []string // its files
	listings map[string][]listing
}

func newModel() model {
	return model{
		state: &ledger.State{}, starts: map[record.Partition]int64{}, landedKeys: map[int]bool{}, live: map[fileKey]ledger.File{},
		committed: map[string]*file{}, foreign: map[string]*file{}, seals: map[string]seal{}, fieldTypes: map[string]string{}, listings: map[string][]listing{},
	}
}

func (m *model) violate(broken invariant, format string, args ...any) {
	if m.violation == nil {
		m.broken, m.violation = broken, fmt.Errorf("%s: %s", broken, fmt.Sprintf(format, args...))
	}
}

func (w *world) checkStep() {
	if w.ending {
		return
	}
	if w.ledgerChanged {
		w.followLedger()
	}
	if w.disk.changed {
		w.checkLiveFiles()
		w.checkVisible()
	}
	w.ledgerChanged, w.disk.changed = false, false
}

func (w *world) followLedger() {
	state, err := w.observer.Ledger.State(w.t.Context())
	w.must(err)
	seen := w.state.LastCommit
	if w.state = state; state.LastCommit == seen {
		return
	}
	for p, cursors := range state.ByPartition() {
		for i, c := range cursors {
			if i > 0 && cursors[i-1].End > c.First {
				w.violate(overlap, "%s has one that ends at %d, and one that starts at %d", p, cursors[i-1].End, c.First)
			}
			if _, begun := w.starts[p]; !begun && c.Followed {
				w.starts[p] = c.First
			}
		}
	}
	for commits, err := range ledger.Between(w.t.Context(), w.observer.Ledger, seen+1, state.LastCommit) {
		w.must(err)
		for _, c := range commits {
			w.trace("commit %d is a %s", c.Number, c.Kind)
			w.seen[string(c.Kind)+" commit"]++
			w.follow(c)
		}
	}
	for n, f := range w.fates {
		if f.held < f.kept {
			w.violate(lost, "after commit %d, record %d is in %d live files, not %d", state.LastCommit, n, f.held, f.kept)
		} else if f.held > f.kept {
			w.violate(twice, "after commit %d, record %d is in %d live files, not %d", state.LastCommit, n, f.held, f.kept)
		}
	}
}

func (w *world) follow(c ledger.Commit) {
	for _, f := range c.Retires {
		if key := (fileKey{f.Commit, f.Ordinal}); f.Kind != ledger.Seal {
			for _, n := range w.recordsOf(f.Path, w.committed[f.Path]) {
				w.fates[n].held--
			}
			delete(w.live, key)
		}
	}
	holds := map[int]bool{}
	for _, f := range c.Files {
		for _, n := range w.admit(f) {
			holds[n], w.fates[n].held = true, w.fates[n].held+1
			if e := w.entries[n]; w.story.dedupe && c.Kind == ledger.Batch && !e.bad && w.landedKeys[e.key] {
				w.violate(twice, "commit %d lands key %d again", c.Number, e.key)
			} else if !e.bad {
				w.landedKeys[e.key] = true
			}
		}
	}
	for _, span := range c.Spans {
		for _, e := range w.entriesOf(span) {
			switch f := &w.fates[e.serial]; span.Kind {
			case ledger.Skipped:
				f.excused = true
			case ledger.Rewound:
				f.rewinds++
			case ledger.Read:
				if f.reads++; f.reads > 1+f.rewinds {
					w.violate(twice, "commit %d reads record %d again", c.Number, e.serial)
				}
				if dropped := e.Value == nil || w.story.dedupe && !e.bad && !holds[e.serial] && w.landedKeys[e.key]; !dropped {
					f.kept++
				}
			}
		}
	}
}

func (w *world) entriesOf(span ledger.Span) []*entry {
	for _, c := range w.state.Cursors {
		if c.ID == span.Cursor {
			return w.logs[c.Partition].within(span.Span)
		}
	}
	return nil
}

// admit takes in a file that has just been committed, and returns its records.
func (w *world) admit(f ledger.File) []int {
	staged := w.disk.files[f.Staged]
	if staged == nil || int64(len(staged.content)) != f.Size {
		w.violate(lost, "%s was committed, but is not staged whole", f.Path)
		return nil
	}
	if f.Kind == ledger.Seal {
		return nil
	}
	if w.committed[f.Path] != nil || w.foreign[f.Path] != nil {
		w.violate(rewritten, "the name %s is given twice", f.Path)
	}
	if !w.story.iceberg && f.Kind == ledger.Data && !strings.HasPrefix(f.Bucket, w.folder()+"/") {
		w.violate(inconsistent, "%s does not follow the ledger's sink.path, %s", f.Bucket, w.state.Fingerprint["sink.path"])
	}
	w.live[fileKey{f.Commit, f.Ordinal}], w.committed[f.Path] = f, staged
	records := w.recordsOf(f.Path, staged)
	for _, n := range records {
		if e := w.entries[n]; e.bad != (f.Kind == ledger.Rejects) || !e.bad && !w.story.iceberg && !strings.HasPrefix(f.Bucket, folderOf(w.folder(), e.time)) {
			w.violate(inconsistent, "record %d does not belong in %s, of %s", n, f.Path, f.Bucket)
		}
	}
	return records
}

// owed reports whether a continuous run has to land a record.
func (w *world) owed(e *entry) bool {
	start, begun := w.starts[e.Partition]
	return !begun || e.Offset >= start && !w.fates[e.serial].excused
}

// hasRead reports whether the workers have committed what they owe of the first n records.
func (w *world) hasRead(n int) bool {
	for n--; n >= 0; n-- {
		if w.fates[n].reads == 0 && w.owed(w.entries[n]) {
			return false
		}
	}
	return true
}
