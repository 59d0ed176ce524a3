package catalog

import (
	"fmt"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// FormatVersion is the one version of Iceberg's format that Weir writes.
const FormatVersion = 2

const mainBranch = "main"

// Table is one state of a table.
type Table struct {
	Name     Name   `json:"-"`
	File     string `json:"metadata-location"`
	Metadata `json:"metadata"`
}

// Metadata is a table's metadata file. Here and in its parts, Rest keeps what only other writers know.
type Metadata struct {
	FormatVersion   int               `json:"format-version"`
	UUID            string            `json:"table-uuid"`
	Location        string            `json:"location"`
	LastSequence    int64             `json:"last-sequence-number"`
	LastUpdated     int64             `json:"last-updated-ms"`
	LastColumnID    int               `json:"last-column-id"`
	CurrentSchemaID int               `json:"current-schema-id"`
	Schemas         []storedSchema    `json:"schemas"`
	DefaultSpecID   int               `json:"default-spec-id"`
	Specs           []Spec            `json:"partition-specs"`
	LastPartitionID int               `json:"last-partition-id"`
	Properties      map[string]string `json:"properties"`
	CurrentSnapshot int64             `json:"current-snapshot-id,omitzero"` // 0 or -1 if there is none
	Refs            map[string]Ref    `json:"refs"`
	Snapshots       []Snapshot        `json:"snapshots"`
	SnapshotLog     []snapshotNote    `json:"snapshot-log"`
	MetadataLog     []earlierFile     `json:"metadata-log"`

	Statistics          []snapshotNote `json:"statistics,omitempty"`
	PartitionStatistics []snapshotNote `json:"partition-statistics,omitempty"`

	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option
}

type storedSchema struct {
	ID   int            `json:"schema-id"`
	Rest jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option
}

// Spec says how rows are partitioned.
type Spec struct {
	ID     int              `json:"spec-id"`
	Fields []PartitionField `json:"fields"`
}

// PartitionField is one part of a partition's value.
type PartitionField struct {
	SourceID  int    `json:"source-id"`
	ID        int    `json:"field-id"`
	Name      string `json:"name"`
	Transform string `json:"transform"`
}

// Snapshot is the table's files at one time.
type Snapshot struct {
	ID           int64             `json:"snapshot-id"`
	Parent       *int64            `json:"parent-snapshot-id,omitzero"`
	Sequence     int64             `json:"sequence-number"`
	Millis       int64             `json:"timestamp-ms"`
	ManifestList string            `json:"manifest-list,omitzero"`
	Summary      map[string]string `json:"summary,omitzero"`
	SchemaID     *int              `json:"schema-id,omitzero"`
	Rest         jsontext.Value    `json:",embed"` //nolint:staticcheck // it does not know this option
}

// Ref is a branch or a tag.
type Ref struct {
	Snapshot     int64          `json:"snapshot-id"`
	Type         string         `json:"type"`
	MinSnapshots int            `json:"min-snapshots-to-keep,omitzero"`
	MaxAgeMillis int64          `json:"max-snapshot-age-ms,omitzero"`
	Rest         jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option
}

type snapshotNote struct {
	Snapshot int64          `json:"snapshot-id"`
	Millis   int64          `json:"timestamp-ms,omitzero"`
	Rest     jsontext.Value `json:",embed"` //nolint:staticcheck // it does not know this option
}

type earlierFile struct {
	File   string `json:"metadata-file"`
	Millis int64  `json:"timestamp-ms"`
}

// Schema returns the current schema.
func (m *Metadata) Schema() (*iceberg.Schema, error) {
	i := slices.IndexFunc(m.Schemas, func(s storedSchema) bool { return s.ID == m.CurrentSchemaID })
	if i < 0 {
		return nil, fmt.Errorf("it lacks its current schema, %d", m.CurrentSchemaID)
	}
	schema := new(iceberg.Schema)
	return schema, convert(&m.Schemas[i], schema)
}

func convert[From, To storedSchema | iceberg.Schema](from *From, to *To) error {
	text, err := json.Marshal(from)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, to)
}

// Spec returns the spec with an id.
func (m *Metadata) Spec(id int) (Spec, error) {
	i := slices.IndexFunc(m.Specs, func(s Spec) bool { return s.ID == id })
	if i < 0 {
		return Spec{}, fmt.Errorf("it lacks partition spec %d", id)
	}
	return m.Specs[i], nil
}

// Head returns the snapshot that readers see, or nil.
func (m *Metadata) Head() *Snapshot {
	if i := slices.IndexFunc(m.Snapshots, func(s Snapshot) bool { return s.ID == m.CurrentSnapshot }); i >= 0 {
		return &m.Snapshots[i]
	}
	return nil
}

// Ancestry returns a snapshot and its ancestors that have not expired, newest first.
func (m *Metadata) Ancestry(id int64) (line []Snapshot) {
	byID := make(map[int64]Snapshot, len(m.Snapshots))
	for _, s := range m.Snapshots {
		byID[s.ID] = s
	}
	for next := &id; next != nil; {
		s, kept := byID[*next]
		if !kept {
			break
		}
		delete(byID, s.ID)
		line, next = append(line, s), s.Parent
	}
	return line
}
