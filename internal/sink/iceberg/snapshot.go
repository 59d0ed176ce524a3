package iceberg

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/go-json-experiment/json"
	"github.com/google/uuid"

	"github.com/weir/weir/internal/ledger"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

// What Weir adds to a snapshot's summary. The snapshot has the files of the job's commits after sinceKey, up to commitKey.
const (
	jobKey       = "weir.job"
	sinceKey     = "weir.previous-commit"
	commitKey    = "weir.commit"
	watermarkKey = "weir.watermark"
)

// Iceberg's own keys of a summary.
const (
	operationKey  = "operation"
	addedFilesKey = "added-data-files"
)

// Every commit adds a manifest, and readers open them all. So small ones are merged once there are many.
const (
	mergeCountProperty = "commit.manifest.min-count-to-merge"
	mergeCount         = 100
	smallManifest      = 256 << 10
	mergedManifest     = 8 << 20
)

// edit builds the snapshot that follows a table's head.
type edit struct {
	sink      *Sink
	base      *table
	snapshot  catalog.Snapshot
	manifests []iceberg.ManifestFile
	written   []string // locations

	added, removed tally
}

type tally struct{ files, rows, bytes int64 }

func (t *tally) count(f iceberg.DataFile) {
	t.files, t.rows, t.bytes = t.files+1, t.rows+f.Count(), t.bytes+f.FileSizeBytes()
}

func (s *Sink) newEdit(ctx context.Context, t *table) (*edit, error) {
	e := &edit{sink: s, base: t, snapshot: catalog.Snapshot{ID: 1 + rand.Int64N(math.MaxInt64), Sequence: t.LastSequence + 1, SchemaID: &t.CurrentSchemaID}}
	if head := t.Head(); head != nil {
		e.snapshot.Parent = &head.ID
	}
	manifests, err := s.manifestsOf(ctx, t.Head())
	e.manifests = slices.DeleteFunc(manifests, func(m iceberg.ManifestFile) bool { return !m.HasAddedFiles() && !m.HasExistingFiles() })
	return e, err
}

// add lists published files, in one manifest for each spec.
func (e *edit) add(ctx context.Context, files []ledger.File) error {
	for some := range slices.Chunk(files, maxFooters) {
		summaries, err := e.sink.summarize(ctx, some)
		if err != nil {
			return err
		}
		bySpec := map[int32][]iceberg.DataFile{}
		for i, f := range some {
			data, err := e.sink.dataFile(e.base, f, summaries[i])
			if err != nil {
				return err
			}
			e.added.count(data)
			bySpec[data.SpecID()] = append(bySpec[data.SpecID()], data)
		}
		for _, spec := range slices.Sorted(maps.Keys(bySpec)) {
			err := e.write(ctx, spec, func(w *iceberg.ManifestWriter) (err error) {
				for i := 0; i < len(bySpec[spec]) && err == nil; i++ {
					err = w.Add(iceberg.NewManifestEntry(iceberg.EntryStatusADDED, &e.snapshot.ID, nil, nil, bySpec[spec][i]))
				}
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// rewrite replaces manifests of one spec with one, which deletes the files with the given names in the store.
func (e *edit) rewrite(ctx context.Context, old []iceberg.ManifestFile, deleted map[string]bool) error {
	e.manifests = slices.DeleteFunc(e.manifests, func(m iceberg.ManifestFile) bool {
		return slices.ContainsFunc(old, func(o iceberg.ManifestFile) bool { return o.FilePath() == m.FilePath() })
	})
	return e.write(ctx, old[0].PartitionSpecID(), func(w *iceberg.ManifestWriter) (err error) {
		for i := 0; i < len(old) && err == nil; i++ {
			err = e.sink.eachEntry(ctx, old[i], func(entry iceberg.ManifestEntry) error {
				if len(deleted) == 0 || !deleted[e.sink.nameOf(entry.DataFile().FilePath())] {
					return w.Existing(entry)
				}
				e.removed.count(entry.DataFile())
				return w.Delete(entry)
			})
		}
		return err
	})
}

// gather merges the small manifests of the table's spec, if there are enough. It comes before any other change.
func (e *edit) gather(ctx context.Context) error {
	var small []iceberg.ManifestFile
	var size int64
	for _, m := range e.manifests {
		// A manifest from format version 1 has no sequence numbers to carry over.
		if m.ManifestContent() == iceberg.ManifestContentData && int(m.PartitionSpecID()) == e.base.spec.ID &&
			m.MinSequenceNum() > 0 && m.Length() < smallManifest {
			small = append(small, m)
		}
	}
	if int64(len(small)) < max(e.base.Number(mergeCountProperty, mergeCount), 2) {
		return nil
	}
	n := 0
	for ; n < len(small) && size < mergedManifest; n++ {
		size += small[n].Length()
	}
	return e.rewrite(ctx, small[:n], nil)
}

func (e *edit) write(ctx context.Context, specID int32, fill func(*iceberg.ManifestWriter) error) error {
	spec, err := e.base.manifestSpec(int(specID))
	if err != nil {
		return err
	}
	var content bytes.Buffer
	w, err := iceberg.NewManifestWriter(catalog.FormatVersion, &content, spec, e.base.schema, e.snapshot.ID)
	if err != nil {
		return err
	}
	if err := fill(w); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	location := e.base.NewFile(uuid.NewString() + "-m0.avro")
	m, err := w.ToManifestFile(location, int64(content.Len()))
	if err != nil {
		return err
	}
	e.manifests, e.written = append(e.manifests, m), append(e.written, location)
	return e.sink.warehouse.Write(ctx, location, content.Bytes())
}

// finish writes the manifest list, and returns the change that makes the snapshot the head and records the job's progress.
func (e *edit) finish(ctx context.Context, operation string, p progress) (catalog.Change, error) {
	s := &e.snapshot
	var content bytes.Buffer
	if err := iceberg.WriteManifestList(catalog.FormatVersion, &content, s.ID, s.Parent, &s.Sequence, 0, e.manifests); err != nil {
		return catalog.Change{}, err
	}
	s.ManifestList = e.base.NewFile(fmt.Sprintf("snap-%d-1-%s.avro", s.ID, uuid.NewString()))
	e.written = append(e.written, s.ManifestList)
	if err := e.sink.warehouse.Write(ctx, s.ManifestList, content.Bytes()); err != nil {
		return catalog.Change{}, err
	}
	s.Millis, s.Summary = e.base.Now(), e.summary(operation, p)
	property, err := json.Marshal(p)
	return catalog.Change{Snapshot: s, Properties: map[string]string{e.sink.progressProperty(): string(property)}}, err
}

func (e *edit) summary(operation string, p progress) map[string]string {
	summary := map[string]string{operationKey: operation, "engine-name": "weir", jobKey: e.sink.Job.Name, watermarkKey: p.Watermark.Format(time.RFC3339Nano)}
	counts := map[string]int64{
		sinceKey: e.base.progress.Commit, commitKey: p.Commit,
		addedFilesKey: e.added.files, "added-records": e.added.rows, "added-files-size": e.added.bytes,
	}
	if e.removed.files > 0 {
		maps.Copy(counts, map[string]int64{"deleted-data-files": e.removed.files, "deleted-records": e.removed.rows, "removed-files-size": e.removed.bytes})
	}
	for total, change := range map[string]int64{
		"total-data-files": e.added.files - e.removed.files, "total-records": e.added.rows - e.removed.rows, "total-files-size": e.added.bytes - e.removed.bytes,
		"total-delete-files": 0, "total-position-deletes": 0, "total-equality-deletes": 0,
	} {
		if head := e.base.Head(); head == nil {
			counts[total] = change
		} else if before, err := strconv.ParseInt(head.Summary[total], 10, 64); err == nil {
			counts[total] = before + change
		}
	}
	for key, n := range counts {
		summary[key] = strconv.FormatInt(n, 10)
	}
	return summary
}

// discardIfBeaten deletes what the edit wrote, if a later state shows another snapshot with its sequence number.
// Nothing less proves that it never landed: an error can follow a success, and a snapshot can expire.
func (e *edit) discardIfBeaten(ctx context.Context, later *table) error {
	if !slices.ContainsFunc(later.Snapshots, func(s catalog.Snapshot) bool { return s.Sequence == e.snapshot.Sequence && s.ID != e.snapshot.ID }) {
		return nil
	}
	return e.sink.InParallel(ctx, len(e.written), func(i int) error { return e.sink.warehouse.Remove(ctx, e.written[i]) })
}
