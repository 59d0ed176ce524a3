package iceberg

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	repeated  []string // the data files that it lists again
	missing   []string // the locations of manifests, or of their list; it lacks what they held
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

// takeInventory returns catalog.ErrConflict if the head expires while it is being read.
func (s *Sink) takeInventory(ctx context.Context, t *table) (*inventory, error) {
	manifests, err := s.manifestsOf(ctx, t.Head())
	v := &inventory{table: t, manifests: manifests, files: map[string]listing{}, deletes: map[partitionKey]int64{}, abandoned: t.rolledBack(s.Job.Name)}
	if errors.Is(err, fs.ErrNotExist) {
		v.missing, err = []string{t.Head().ManifestList}, nil
	}
	for i := 0; i < len(manifests) && err == nil; i++ {
		err = s.eachEntry(ctx, manifests[i], func(e iceberg.ManifestEntry) error {
			v.note(s.nameOf(e.DataFile().FilePath()), e, i)
			return nil
		})
		if errors.Is(err, fs.ErrNotExist) {
			v.missing, err = append(v.missing, manifests[i].FilePath()), nil
		}
	}
	if err != nil || len(v.missing) == 0 {
		return v, err
	}
	now, err := s.catalog.Load(ctx, t.Name)
	if err == nil && len(now.Ancestry(t.CurrentSnapshot)) == 0 {
		err = catalog.ErrConflict
	}
	return v, err
}

func (v *inventory) note(name string, e iceberg.ManifestEntry, manifest int) {
	key := partitionKey{v.manifests[manifest].PartitionSpecID(), fmt.Sprint(e.DataFile().Partition())}
	if v.manifests[manifest].ManifestContent() == iceberg.ManifestContentData {
		if _, again := v.files[name]; again {
			v.repeated = append(v.repeated, name)
		}
		v.files[name] = listing{key, e.SequenceNum(), manifest}
		return
	}
	// A delete file without partitions applies to every file.
	if v.isUnpartitioned(key.spec) {
		key = partitionKey{}
	}
	v.deletes[key] = max(v.deletes[key], e.SequenceNum())
}

func (v *inventory) requireComplete() error {
	if len(v.missing) == 0 {
		return nil
	}
	return halt.Errorf(halt.Mismatch, "the table %s needs %s, which is missing", v.Name, v.missing[0]).Try("put the original back")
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
