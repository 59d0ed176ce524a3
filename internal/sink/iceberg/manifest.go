package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"

	"github.com/apache/iceberg-go"

	"github.com/weir/weir/internal/halt"
	"github.com/weir/weir/internal/sink/iceberg/catalog"
)

var avroName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

// manifestSpec returns a spec whose fields have names that Avro allows. Readers go by their ids.
func (t *table) manifestSpec(id int) (iceberg.PartitionSpec, error) {
	spec, err := t.Spec(id)
	fields := make([]iceberg.PartitionField, len(spec.Fields))
	for i := 0; i < len(fields) && err == nil; i++ {
		f := spec.Fields[i]
		if !avroName.MatchString(f.Name) {
			f.Name = fmt.Sprint("_field_", f.ID)
		}
		fields[i] = iceberg.PartitionField{SourceIDs: []int{f.SourceID}, FieldID: f.ID, Name: f.Name}
		fields[i].Transform, err = iceberg.ParseTransform(f.Transform)
	}
	return iceberg.NewPartitionSpecID(id, fields...), err
}

// manifestsOf lists a snapshot's manifests. A nil snapshot has none.
func (s *Sink) manifestsOf(ctx context.Context, snapshot *catalog.Snapshot) ([]iceberg.ManifestFile, error) {
	if snapshot == nil {
		return nil, nil
	}
	content, err := s.warehouse.Read(ctx, snapshot.ManifestList)
	if err != nil {
		return nil, err
	}
	manifests, err := iceberg.ReadManifestList(bytes.NewReader(content))
	return manifests, unreadable(snapshot.ManifestList, err)
}

// eachEntry passes on the files that a manifest adds or keeps.
func (s *Sink) eachEntry(ctx context.Context, m iceberg.ManifestFile, do func(iceberg.ManifestEntry) error) error {
	content, err := s.warehouse.Read(ctx, m.FilePath())
	if err != nil {
		return err
	}
	reader, err := iceberg.NewManifestReader(m, bytes.NewReader(content))
	if err != nil {
		return unreadable(m.FilePath(), err)
	}
	defer reader.Close()
	for {
		entry, err := reader.ReadEntry()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return unreadable(m.FilePath(), err)
		}
		if entry.Status() != iceberg.EntryStatusDELETED {
			if err := do(entry); err != nil {
				return err
			}
		}
	}
}

func unreadable(location string, err error) error {
	if err == nil {
		return nil
	}
	return halt.Errorf(halt.Failed, "cannot read %s: %w", location, err).Try("put the original back")
}

// inventory is what a table's head holds.
type inventory struct {
	*table
	manifests []iceberg.ManifestFile
	files     map[string]listing     // its data files, by their names in the store, or else their locations
	deletes   map[partitionKey]int64 // the latest sequence numbers of delete files
	abandoned []catalog.Snapshot
}

type listing struct {
	partitionKey
	sequence int64
	manifest int // its index
}

type partitionKey struct {
	spec   int32
	values string
}

func (s *Sink) takeInventory(ctx context.Context, t *table) (*inventory, error) {
	manifests, err := s.manifestsOf(ctx, t.Head())
	v := &inventory{t, manifests, map[string]listing{}, map[partitionKey]int64{}, t.rolledBack(s.Job.Name)}
	for i := 0; i < len(manifests) && err == nil; i++ {
		err = s.eachEntry(ctx, manifests[i], func(e iceberg.ManifestEntry) error {
			key := partitionKey{manifests[i].PartitionSpecID(), fmt.Sprint(e.DataFile().Partition())}
			if manifests[i].ManifestContent() == iceberg.ManifestContentData {
				v.files[s.nameOf(e.DataFile().FilePath())] = listing{key, e.SequenceNum(), i}
				return nil
			}
			// A delete file without partitions applies to every file.
			if v.isUnpartitioned(key.spec) {
				key = partitionKey{}
			}
			v.deletes[key] = max(v.deletes[key], e.SequenceNum())
			return nil
		})
	}
	return v, err
}

func (t *table) isUnpartitioned(id int32) bool {
	spec, err := t.manifestSpec(int(id))
	return err != nil || spec.IsUnpartitioned()
}

func (s *Sink) nameOf(location string) string {
	if name, err := s.warehouse.Name(location); err == nil {
		return name
	}
	return location
}

// holdsWhole reports whether the table has a file, and no delete file that could take rows out of it.
func (v *inventory) holdsWhole(name string) bool {
	f, held := v.files[name]
	return held && max(v.deletes[f.partitionKey], v.deletes[partitionKey{}]) < f.sequence
}
