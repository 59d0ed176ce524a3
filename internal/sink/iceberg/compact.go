package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/weir/weir/internal/format/parquet"
	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
	"github.com/weir/weir/internal/spool"
)

const (
	targetProperty = "write.target-file-size-bytes"
	targetBytes    = 256 << 20
	smallShare     = 4 // a file is small below this fraction of the target

	// maxSources keeps a commit a modest transaction.
	maxSources = 5000
)

// Compaction is what Compact did to one table.
type Compaction struct {
	Table   string `json:"table"`
	Sources int    `json:"merged_files"`
	Merged  int    `json:"new_files"`
	Skipped int    `json:"skipped_files"` // another writer has deleted rows that may be in them

	Expired int `json:"expired_snapshots"`
	Deleted int `json:"deleted_files"`
}

// Compact merges the small files that the job has landed in each table, and then expires the snapshots that
// are older than keep, or if that is nil than the table says. Workers and other writers may be running.
func (s *Sink) Compact(ctx context.Context, keep *time.Duration) ([]Compaction, error) {
	if err := s.Publish(ctx); err != nil {
		return nil, err
	}
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	done := []Compaction{}
	for _, name := range s.tablesOf(state) {
		c := Compaction{Table: string(name)}
		err := despiteConflicts(ctx, func() error { return s.haltIfLost(ctx, name, s.mergeSmall(ctx, name, &c)) })
		if errors.Is(err, catalog.ErrNoTable) {
			continue
		}
		if err == nil {
			err = despiteConflicts(ctx, func() error { return s.expire(ctx, name, state.ID, keep, &c) })
		}
		if err != nil {
			return done, err
		}
		done = append(done, c)
	}
	return done, s.Collect(ctx)
}

// mergeSmall makes a commit for each target's worth of merges, which bounds the spool and what a crash wastes.
func (s *Sink) mergeSmall(ctx context.Context, name catalog.Name, c *Compaction) error {
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return err
	}
	v, err := s.survey(ctx, name, true)
	if err != nil {
		return err
	}
	if err := v.requireComplete(); err != nil {
		return err
	}
	target := min(v.Number(targetProperty, targetBytes), s.Job.Sink.MaxFileSize)
	partitions, err := s.smallFiles(ctx, state, v, target/smallShare, c)
	if err != nil {
		return err
	}
	var merges [][]ledger.File
	for _, small := range partitions {
		kinds, err := s.alike(ctx, small)
		if err != nil {
			return err
		}
		for _, alike := range kinds {
			packed := pack(alike, target, func(f ledger.File) (int64, int) { return f.Size, 1 })
			merges = append(merges, slices.DeleteFunc(packed, func(sources []ledger.File) bool { return len(sources) < 2 })...)
		}
	}
	for _, some := range pack(merges, target, func(sources []ledger.File) (int64, int) { return sizeOf(sources), len(sources) }) {
		if err := s.commitMerges(ctx, some, c); err != nil {
			return err
		}
	}
	return nil
}

// smallFiles groups by partition those of the job's files that may be merged.
func (s *Sink) smallFiles(ctx context.Context, state *ledger.State, v *inventory, below int64, c *Compaction) ([][]ledger.File, error) {
	var small []ledger.File
	c.Skipped = 0
	for commits, err := range ledger.History(ctx, s.Ledger, state.LastCommit) {
		if err != nil {
			return nil, err
		}
		for _, commit := range commits {
			for _, f := range commit.Files {
				if _, held := v.files[f.Path]; !held || !f.Live() || f.Size >= below || !state.Published(commit.Number) {
					continue
				}
				if v.holdsWhole(f.Path) {
					small = append(small, f)
				} else {
					c.Skipped++
				}
			}
		}
	}
	return groupBy(small, func(i int) string { return small[i].Bucket }), nil
}

// alike groups files that can be one: of one table, partition and schema, and for the audit's sake of one topic and recipe.
func (s *Sink) alike(ctx context.Context, small []ledger.File) (groups [][]ledger.File, _ error) {
	if len(small) < 2 {
		return nil, nil
	}
	keys := make([]string, 0, len(small))
	for some := range slices.Chunk(small, maxFooters) {
		summaries, err := s.summarize(ctx, some)
		if err != nil {
			return nil, err
		}
		for i, f := range some {
			keys = append(keys, fmt.Sprintf("%x %q", summaries[i].Schema, []string{summaries[i].Note, string(f.Kind), f.Topic, f.Recipe}))
		}
	}
	return groupBy(small, func(i int) string { return keys[i] }), nil
}

// groupBy keeps the order of the files, and of each group's first.
func groupBy(all []ledger.File, key func(i int) string) (groups [][]ledger.File) {
	places := map[string]int{}
	for i, f := range all {
		place, begun := places[key(i)]
		if !begun {
			place, places[key(i)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[place] = append(groups[place], f)
	}
	return groups
}

// pack cuts items into runs of at most target bytes and maxSources files, but never of none.
func pack[T ledger.File | []ledger.File](items []T, target int64, weigh func(T) (bytes int64, files int)) (runs [][]T) {
	var size int64
	var count int
	for _, item := range items {
		bytes, files := weigh(item)
		if size, count = size+bytes, count+files; len(runs) == 0 || size > target || count > maxSources {
			runs, size, count = append(runs, nil), bytes, files
		}
		runs[len(runs)-1] = append(runs[len(runs)-1], item)
	}
	return runs
}

func sizeOf(files []ledger.File) (size int64) {
	for _, f := range files {
		size += f.Size
	}
	return size
}

// commitMerges lands merged files as any others land. Publishing then swaps them into the table.
func (s *Sink) commitMerges(ctx context.Context, merges [][]ledger.File, c *Compaction) error {
	scratch, built := spool.New(s.SpoolDir), make([]files.Built, len(merges))
	defer scratch.Close()
	for i, sources := range merges {
		extents, err := s.repack(ctx, sources, scratch)
		if err != nil {
			return err
		}
		built[i] = files.Built{File: files.Union(sources), Extents: extents}
	}
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return err
	}
	commit := &ledger.Commit{ID: ledger.NewID(), Kind: ledger.Compact, Retires: slices.Concat(merges...)}
	commit.Revision = state.Revision
	if err := s.OutputOf(built, scratch).Stage(ctx, commit); err != nil {
		return err
	}
	if err := s.Ledger.Commit(ctx, commit); errors.Is(err, ledger.ErrConflict) {
		return catalog.ErrConflict
	} else if err != nil {
		return err
	}
	if err := s.Publish(ctx); err != nil {
		return fmt.Errorf("the merged files are committed, and the next run or compaction will publish them: %w", err)
	}
	published, err := s.Ledger.Commits(ctx, commit.Number, commit.Number)
	if len(published) == 1 && published[0].Undone() {
		c.Skipped += len(commit.Retires)
	} else {
		c.Sources, c.Merged = c.Sources+len(commit.Retires), c.Merged+len(commit.Files)
	}
	return err
}

func (s *Sink) repack(ctx context.Context, sources []ledger.File, out *spool.Spool) ([]spool.Extent, error) {
	repacker, in := parquet.NewRepacker(s.Job.Sink.Compression, out), spool.New(s.SpoolDir)
	defer in.Close()
	for _, f := range sources {
		content, intact, err := s.Fetch(ctx, f, in)
		if err != nil {
			return nil, nameIfMissing(f, err)
		}
		if !intact {
			return nil, s.changed(f)
		}
		if err := repacker.Add(content); err != nil {
			return nil, fmt.Errorf("merging %s: %w", f.Path, err)
		}
	}
	return repacker.Finish()
}
