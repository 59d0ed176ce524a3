package iceberg

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/files"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// weirsOwn matches the names that any job gives its files.
var weirsOwn = regexp.MustCompile(`^part-[0-9a-f]{32}-\d+\.parquet$`)

// survey returns what a table holds: as first seen, or with fresh as it is now.
func (s *Sink) survey(ctx context.Context, name catalog.Name, fresh bool) (*inventory, error) {
	if err := s.surveying.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.surveying.Release(1)
	v := s.inventories[name]
	if v != nil && !fresh {
		return v, nil
	}
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	err = despiteConflicts(ctx, func() error {
		t, err := s.open(ctx, name, state.ID)
		if err != nil || v != nil && v.File == t.File {
			return err
		}
		if v, err = s.takeInventory(ctx, t); err == nil {
			s.inventories[name] = v
		}
		return err
	})
	return v, err
}

// rolledBack returns the job's snapshots that the table's history has left behind.
func (t *table) rolledBack(job string) (lost []catalog.Snapshot) {
	line, kept := t.Ancestry(t.CurrentSnapshot), map[int64]bool{}
	for _, s := range line {
		kept[s.ID] = true
	}
	for _, s := range t.Snapshots {
		// One that is older than the line may be an ancestor still, cut off by expiry.
		if s.Summary[jobKey] == job && !kept[s.ID] && (len(line) == 0 || s.Sequence > line[len(line)-1].Sequence) {
			lost = append(lost, s)
		}
	}
	return lost
}

// judge says what is wrong with a file that its table lacks, or else whether another engine has taken it out.
func (s *Sink) judge(ctx context.Context, f ledger.File, fresh bool) (fault string, superseded bool, _ error) {
	if !f.HoldsRows() {
		return "", false, nil
	}
	v, err := s.survey(ctx, s.tableOf(f.Topic), fresh)
	if err != nil {
		return "", false, err
	}
	// A manifest that is missing may have listed it, and Problems names that.
	if _, held := v.files[f.Path]; held || len(v.missing) > 0 || f.Commit > v.progress.Commit && f.Staged != "" {
		return "", false, nil
	}
	for _, lost := range v.abandoned {
		since, _ := strconv.ParseInt(lost.Summary[sinceKey], 10, 64)
		if last, _ := strconv.ParseInt(lost.Summary[commitKey], 10, 64); since < f.Commit && f.Commit <= last {
			return fmt.Sprintf("is not in the table %s, which was rolled back to before snapshot %d", v.Name, lost.ID), false, nil
		}
	}
	if f.Commit > v.progress.Commit {
		return fmt.Sprintf("is not in the table %s", v.Name), false, nil
	}
	return "", true, nil
}

// Inspect implements sink.Sink. Other engines may rewrite and delete a table's files, so one that has left the table is no fault.
func (s *Sink) Inspect(ctx context.Context, list []ledger.File) ([]string, error) {
	faults, err := s.Sink.Inspect(ctx, list)
	refreshed := map[string]bool{}
	for i := 0; i < len(list) && err == nil; i++ {
		f := list[i]
		var fault string
		var superseded bool
		// The file may have left the table, and been deleted, since the table was surveyed.
		if fault, superseded, err = s.judge(ctx, f, false); faults[i] != "" && !superseded && !refreshed[f.Topic] && err == nil {
			fault, superseded, err = s.judge(ctx, f, true)
			refreshed[f.Topic] = true
		}
		if superseded || fault != "" {
			faults[i] = fault
		}
	}
	return faults, err
}

// Open implements files.Contents.
func (s *Sink) Open(ctx context.Context, f ledger.File) (content io.ReadCloser, err error) {
	for _, fresh := range []bool{false, true} {
		if _, superseded, err := s.judge(ctx, f, fresh); err != nil {
			return nil, err
		} else if superseded {
			return nil, files.ErrSuperseded
		}
		if content, err = s.Sink.Open(ctx, f); !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	return content, err
}

// Strays implements files.Contents. It passes over other jobs' files, and those that it cannot reach.
func (s *Sink) Strays(ctx context.Context, claim func(path string) bool) ([]files.Stray, error) {
	state, err := s.Ledger.State(ctx)
	if err != nil {
		return nil, err
	}
	var strays []files.Stray
	for _, name := range s.tablesOf(state) {
		v, err := s.survey(ctx, name, false)
		if errors.Is(err, catalog.ErrNoTable) {
			continue
		}
		if err != nil {
			return nil, err
		}
		for _, file := range slices.Sorted(maps.Keys(v.files)) {
			if !claim(file) && fs.ValidPath(file) && !weirsOwn.MatchString(path.Base(file)) {
				strays = append(strays, files.Stray{Path: file})
			}
		}
	}
	return strays, nil
}

// tablesOf lists the tables of the topics that the job has read.
func (s *Sink) tablesOf(state *ledger.State) []catalog.Name {
	names := map[catalog.Name]bool{}
	for topic := range state.Topics() {
		names[s.tableOf(topic)] = true
	}
	return slices.Sorted(maps.Keys(names))
}
