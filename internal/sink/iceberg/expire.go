package iceberg

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/apache/iceberg-go"

	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// The table's own rules of retention, and Iceberg's default.
const (
	maxAgeProperty  = "history.expire.max-snapshot-age-ms"
	minKeptProperty = "history.expire.min-snapshots-to-keep"
	collectProperty = "gc.enabled"

	defaultMaxAge = 5 * 24 * time.Hour
)

// expiry lists snapshots that are about to expire. It is kept in the warehouse
// until their files are deleted, so that a crash leaves none behind for good.
type expiry struct {
	Snapshots []catalog.Snapshot `json:"snapshots"`
}

// outlived returns the snapshots that are too old, and that no branch or tag needs.
func outlived(m *catalog.Metadata, keep *time.Duration) []catalog.Snapshot {
	now, age := m.Now(), m.Number(maxAgeProperty, defaultMaxAge.Milliseconds())
	if keep != nil {
		age = keep.Milliseconds()
	}
	needed, branches := map[int64]bool{}, []catalog.Ref{{Snapshot: m.CurrentSnapshot}}
	for _, ref := range m.Refs {
		if needed[ref.Snapshot] = true; ref.Type == "branch" {
			branches = append(branches, ref)
		}
	}
	for _, ref := range branches {
		for i, s := range m.Ancestry(ref.Snapshot) {
			if int64(i) < cmp.Or(int64(ref.MinSnapshots), m.Number(minKeptProperty, 1)) || now-s.Millis < ref.MaxAgeMillis {
				needed[s.ID] = true
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(m.Snapshots), func(s catalog.Snapshot) bool { return needed[s.ID] || now-s.Millis < age })
}

func (s *Sink) expire(ctx context.Context, name catalog.Name, ledgerID string, keep *time.Duration, c *Compaction) error {
	t, err := s.open(ctx, name, ledgerID)
	if err != nil {
		return err
	}
	if strings.EqualFold(t.Properties[collectProperty], "false") { // another table may share its files
		s.Log.Warn("expiring no snapshots, since the table's "+collectProperty+" is false", "table", name)
		return nil
	}
	path := privatePath(ledgerID, name, "expiry")
	earlier, err := readPrivate[expiry](ctx, s, path)
	if err != nil {
		return err
	}
	doomed := outlived(&t.Metadata, keep)
	var change catalog.Change
	for _, snapshot := range doomed {
		change.Expired = append(change.Expired, snapshot.ID)
	}
	if earlier != nil {
		doomed = append(doomed, without(earlier.Snapshots, t.Snapshots)...)
	}
	if len(change.Expired) > 0 {
		if err := writePrivate(ctx, s, path, &expiry{doomed}); err != nil {
			return err
		}
		if t, err = s.commit(ctx, t, ledgerID, change); err != nil {
			return err
		}
	}
	// The receipt must name no state whose files are about to go.
	if err := s.acknowledge(ctx, t, ledgerID); err != nil {
		return err
	}
	gone := without(doomed, t.Snapshots)
	deleted, err := s.sweep(ctx, gone, t.Snapshots)
	if err != nil {
		return err
	}
	c.Expired, c.Deleted = len(gone), deleted
	return s.Store.Remove(ctx, path)
}

func without(snapshots, others []catalog.Snapshot) []catalog.Snapshot {
	ids := map[int64]bool{}
	for _, s := range others {
		ids[s.ID] = true
	}
	return slices.DeleteFunc(slices.Clone(snapshots), func(s catalog.Snapshot) bool { return ids[s.ID] })
}

// sweep deletes what only the gone snapshots reach, and returns how many files of rows and deletes that is.
// It goes from the leaves up, so that it can be begun again.
func (s *Sink) sweep(ctx context.Context, gone, kept []catalog.Snapshot) (int, error) {
	if len(gone) == 0 {
		return 0, nil
	}
	needed, err := s.manifestsIn(ctx, kept, false)
	if err != nil {
		return 0, err
	}
	unneeded, err := s.manifestsIn(ctx, gone, true)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(unneeded, func(name string, _ iceberg.ManifestFile) bool { return needed[name] != nil })
	content := map[string]string{} // locations, by names: one file may be spelled in several ways
	err = s.eachFileIn(ctx, unneeded, true, func(location string) { content[s.nameOf(location)] = location })
	if err == nil {
		err = s.eachFileIn(ctx, needed, false, func(location string) { delete(content, s.nameOf(location)) })
	}
	levels := [][]string{slices.Collect(maps.Values(content)), nil, nil}
	for _, m := range unneeded {
		levels[1] = append(levels[1], m.FilePath())
	}
	for _, snapshot := range gone {
		levels[2] = append(levels[2], snapshot.ManifestList)
	}
	for _, level := range levels {
		if err == nil {
			err = s.InParallel(ctx, len(level), func(i int) error { return s.warehouse.Remove(ctx, level[i]) })
		}
	}
	return len(content), err
}

// manifestsIn returns the snapshots' manifests by their names.
func (s *Sink) manifestsIn(ctx context.Context, snapshots []catalog.Snapshot, mayBeGone bool) (map[string]iceberg.ManifestFile, error) {
	var mutex sync.Mutex
	all := map[string]iceberg.ManifestFile{}
	return all, s.InParallel(ctx, len(snapshots), func(i int) error {
		manifests, err := s.manifestsOf(ctx, &snapshots[i])
		mutex.Lock()
		defer mutex.Unlock()
		for _, m := range manifests {
			all[s.nameOf(m.FilePath())] = m
		}
		return unlessGone(err, mayBeGone)
	})
}

// eachFileIn passes on, one at a time, the locations of the files that the manifests add or keep.
func (s *Sink) eachFileIn(ctx context.Context, manifests map[string]iceberg.ManifestFile, mayBeGone bool, do func(location string)) error {
	var mutex sync.Mutex
	list := slices.Collect(maps.Values(manifests))
	return s.InParallel(ctx, len(list), func(i int) error {
		return unlessGone(s.eachEntry(ctx, list[i], func(e iceberg.ManifestEntry) error {
			mutex.Lock()
			defer mutex.Unlock()
			do(e.DataFile().FilePath())
			return nil
		}), mayBeGone)
	})
}

func unlessGone(err error, mayBeGone bool) error {
	if mayBeGone && errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
