package catalog

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/apache/iceberg-go"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/uuid"
)

// FirstPartitionID is the id of a table's first partition field.
const FirstPartitionID = 1000

// Properties of a table that say what becomes of its earlier metadata files.
const (
	DeleteOldMetadata = "write.metadata.delete-after-commit.enabled"
	keptMetadata      = "write.metadata.previous-versions-max"
)

// Draft is a table to be made.
type Draft struct {
	Location   string
	Schema     *iceberg.Schema
	Spec       Spec
	Properties map[string]string
}

// Change is one commit to a table. Any part may be empty.
type Change struct {
	Schema     *iceberg.Schema // the new current one, whose id no other has
	Snapshot   *Snapshot       // the new head
	Properties map[string]string
	Expired    []int64 // snapshots
}

// NextSchemaID returns an id that none of the table's schemas has.
func (m *Metadata) NextSchemaID() (id int) {
	for _, s := range m.Schemas {
		id = max(id, s.ID+1)
	}
	return id
}

// Number returns a property that is a number above 0, or else its default.
func (m *Metadata) Number(property string, otherwise int64) int64 {
	if n, err := strconv.ParseInt(m.Properties[property], 10, 64); err == nil && n > 0 {
		return n
	}
	return otherwise
}

// Now returns the time for the table's next change. Readers refuse a history that runs backwards.
func (m *Metadata) Now() int64 { return max(time.Now().UnixMilli(), m.LastUpdated) }

func (d Draft) metadata() (Metadata, error) {
	m := Metadata{
		FormatVersion: FormatVersion, UUID: uuid.NewString(), Location: d.Location,
		Specs: []Spec{d.Spec}, LastPartitionID: FirstPartitionID + len(d.Spec.Fields) - 1,
		Rest: jsontext.Value(`{"default-sort-order-id":0,"sort-orders":[{"order-id":0,"fields":[]}]}`),
	}
	return m.with(Change{Schema: d.Schema, Properties: d.Properties})
}

// with returns the metadata after a change, and leaves m as it is.
func (m Metadata) with(c Change) (Metadata, error) {
	m.LastUpdated, m.Properties = m.Now(), merged(m.Properties, c.Properties)
	if c.Snapshot != nil { // as other writers do; it shows which state made the snapshot
		m.LastUpdated = c.Snapshot.Millis
	}
	if c.Schema != nil {
		var stored storedSchema
		if err := convert(c.Schema, &stored); err != nil {
			return m, err
		}
		m.Schemas = append(slices.Clip(m.Schemas), stored)
		m.CurrentSchemaID, m.LastColumnID = c.Schema.ID, max(m.LastColumnID, c.Schema.HighestFieldID())
	}
	if s := c.Snapshot; s != nil {
		m.Snapshots = append(slices.Clip(m.Snapshots), *s)
		m.SnapshotLog = append(slices.Clip(m.SnapshotLog), snapshotNote{Snapshot: s.ID, Millis: s.Millis})
		m.Refs = merged(m.Refs, map[string]Ref{mainBranch: m.headAt(s.ID)})
		m.CurrentSnapshot, m.LastSequence = s.ID, s.Sequence
	}
	if len(c.Expired) > 0 {
		m.expire(c.Expired)
	}
	return m, nil
}

// headAt moves the main branch, and keeps its rules of retention.
func (m *Metadata) headAt(snapshot int64) Ref {
	head := m.Refs[mainBranch]
	head.Snapshot, head.Type = snapshot, "branch"
	return head
}

func (m *Metadata) expire(ids []int64) {
	expired := map[int64]bool{}
	for _, id := range ids {
		expired[id] = true
	}
	isOfExpired := func(n snapshotNote) bool { return expired[n.Snapshot] }
	m.Snapshots = slices.DeleteFunc(slices.Clone(m.Snapshots), func(s Snapshot) bool { return expired[s.ID] })
	m.Statistics = slices.DeleteFunc(slices.Clone(m.Statistics), isOfExpired)
	m.PartitionStatistics = slices.DeleteFunc(slices.Clone(m.PartitionStatistics), isOfExpired)
	// A log with a gap would give the wrong snapshot for a time within it.
	for i, note := range slices.Backward(m.SnapshotLog) {
		if isOfExpired(note) {
			m.SnapshotLog = m.SnapshotLog[i+1:]
			return
		}
	}
}

func merged[V string | Ref](old, changed map[string]V) map[string]V {
	all := make(map[string]V, len(old)+len(changed))
	maps.Copy(all, old)
	maps.Copy(all, changed)
	return all
}
