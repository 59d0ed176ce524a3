package iceberg

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/apache/iceberg-go"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// pending splits commits by table. Each part keeps only that table's files of rows.
func (s *Sink) pending(commits []ledger.Commit) map[catalog.Name][]ledger.Commit {
	parts := map[catalog.Name][]ledger.Commit{}
	for _, c := range commits {
		for _, f := range c.Files {
			if !f.HoldsRows() {
				continue
			}
			name := s.tableOf(f.Topic)
			if n := len(parts[name]); n == 0 || parts[name][n-1].Number != c.Number {
				parts[name] = append(parts[name], ledger.Commit{ID: c.ID, Number: c.Number, Kind: c.Kind, Retires: c.Retires})
			}
			part := &parts[name][len(parts[name])-1]
			part.Files = append(part.Files, f)
		}
	}
	return parts
}

// enlist adds the files of the state's unpublished commits to their tables, unless those have them.
func (s *Sink) enlist(ctx context.Context, state *ledger.State) error {
	pending := s.pending(state.Unpublished)
	for _, name := range slices.Sorted(maps.Keys(pending)) {
		var leftOut []int64
		err := s.advanceTable(ctx, name, state.ID, func(t *table) (*edit, catalog.Change, error) {
			leftOut = t.progress.LeftOut
			return s.nextSnapshot(ctx, t, state, pending[name][countThrough(pending[name], t.progress.Commit):])
		})
		if errors.Is(err, catalog.ErrNoTable) {
			return halt.Errorf(halt.Mismatch, "the table %s is missing from the catalog %s, and job %q has committed files for it", name, s.catalog, s.Job.Name).
				Try("check sink.catalog and sink.catalog_name, or restore the table; %s", landAnew)
		}
		for _, c := range pending[name] {
			if err == nil && slices.Contains(leftOut, c.Number) {
				err = s.unmerge(ctx, c)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unmerge tells the ledger that the table has kept a compaction's sources, and deletes the merged files. It can be repeated.
func (s *Sink) unmerge(ctx context.Context, c ledger.Commit) error {
	undo := &ledger.Commit{ID: fmt.Sprintf("%.16x", sha256.Sum256([]byte(c.ID))), Kind: ledger.Unmerge, Terms: ledger.Terms{Undoes: c.Number}}
	if err := s.Ledger.Amend(ctx, undo, func(now *ledger.State) (bool, error) { return !now.Published(c.Number), nil }); err != nil {
		return err
	}
	return s.InParallel(ctx, len(c.Files), func(i int) error { return s.Store.Remove(ctx, c.Files[i].Path) })
}

// advanceTable commits the snapshots that next builds, each on the table as it then is, until it builds none.
func (s *Sink) advanceTable(ctx context.Context, name catalog.Name, ledgerID string, next func(*table) (*edit, catalog.Change, error)) error {
	var tried *edit
	return despiteConflicts(ctx, func() error {
		t, err := s.open(ctx, name, ledgerID)
		if err == nil && tried != nil {
			err = tried.discardIfBeaten(ctx, t)
		}
		for err == nil {
			var change catalog.Change
			if tried, change, err = next(t); err != nil {
				break
			}
			if tried == nil {
				return s.acknowledge(ctx, t, ledgerID)
			}
			t, err = s.commit(ctx, t, ledgerID, change)
		}
		return err
	})
}

// nextSnapshot takes the first commit if it is a compaction, and else all up to the next that is.
func (s *Sink) nextSnapshot(ctx context.Context, t *table, state *ledger.State, commits []ledger.Commit) (*edit, catalog.Change, error) {
	if len(commits) == 0 {
		return nil, catalog.Change{}, nil
	}
	e, err := s.newEdit(ctx, t)
	if err != nil {
		return nil, catalog.Change{}, err
	}
	p, operation := progress{Ledger: state.ID, Commit: commits[0].Number, Watermark: t.watermark()}, "replace"
	p.LeftOut = slices.DeleteFunc(slices.Clone(t.progress.LeftOut), state.Published)
	if commits[0].Kind == ledger.Compact {
		if err = e.replace(ctx, commits[0]); e.added.files == 0 {
			p.LeftOut = append(p.LeftOut, p.Commit)
		}
	} else {
		var files []ledger.File
		n := 0
		for ; n < len(commits) && commits[n].Kind != ledger.Compact; n++ {
			files, p.Commit = append(files, commits[n].Files...), commits[n].Number
		}
		if operation = "append"; n == len(commits) { // the state's watermark counts all of its commits
			p.Watermark = later(p.Watermark, s.watermarkOf(t.Name, state, files))
		}
		if files, err = s.withoutLost(ctx, files); err == nil {
			err = e.gather(ctx)
		}
		if err == nil {
			err = e.add(ctx, files)
		}
	}
	if err != nil {
		return nil, catalog.Change{}, err
	}
	change, err := e.finish(ctx, operation, p)
	return e, change, err
}

// replace swaps a compaction's sources for its merged files. If another writer has removed a source or deleted rows from
// it meanwhile, the swap would bring rows back, and if a merged file is lost it would lose some. The snapshot then changes nothing.
func (e *edit) replace(ctx context.Context, c ledger.Commit) error {
	v, err := e.sink.takeInventory(ctx, e.base)
	if err != nil {
		return err
	}
	if err := v.requireComplete(); err != nil {
		return err
	}
	if kept, err := e.sink.withoutLost(ctx, c.Files); err != nil || len(kept) < len(c.Files) {
		return err
	}
	sources := map[string]bool{}
	for _, f := range c.Retires {
		if !v.holdsWhole(f.Path) {
			e.sink.Log.Warn("leaving a merge out of the table, since another writer has changed its files", "table", v.Name, "file", f.Path)
			return nil
		}
		sources[f.Path] = true
	}
	if err := e.remove(ctx, v, sources); err != nil {
		return err
	}
	return e.add(ctx, c.Files)
}

// remove takes out files that the inventory lists.
func (e *edit) remove(ctx context.Context, v *inventory, names map[string]bool) error {
	bySpec := map[int32][]iceberg.ManifestFile{}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		if m := v.manifests[v.files[name].manifest]; !slices.Contains(bySpec[m.PartitionSpecID()], m) {
			bySpec[m.PartitionSpecID()] = append(bySpec[m.PartitionSpecID()], m)
		}
	}
	for _, manifests := range bySpec {
		for some := range slices.Chunk(manifests, mergeCount) {
			if err := e.rewrite(ctx, some, names); err != nil {
				return err
			}
		}
	}
	return nil
}
