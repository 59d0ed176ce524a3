package parquet

import (
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/record"
)

const (
	magic = "PAR1"

	// createdBy has the shape that parquet-mr must parse before it trusts a file's string bounds.
	// Readers work around a writer's faults by this version, so raise it with any fix to the bytes written.
	createdBy = "weir version 1.0.0 (build go)"
)

// encodeFooter returns all that follows the last row group.
func encodeFooter(schema record.Schema, label func(*schemaTree), groups []meta.RowGroup) ([]byte, error) {
	tree := schemaTree{elements: []meta.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(schema)))}}}
	for _, field := range schema {
		tree.add(nil, field.Name, field.Type, meta.Optional)
	}
	if label != nil {
		label(&tree)
	}
	footer := meta.FileMetaData{
		Version: 1, Schema: tree.elements, RowGroups: groups, CreatedBy: createdBy, KeyValueMetadata: tree.notes,
		ColumnOrders: slices.Repeat([]meta.ColumnOrder{{Value: &meta.TypeDefinedOrder{}}}, len(tree.paths)),
	}
	for _, group := range groups {
		footer.NumRows += group.NumRows
		for i, path := range tree.paths {
			group.Columns[i].MetaData.PathInSchema = path
		}
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), &footer)
	return append(le.AppendUint32(encoded, uint32(len(encoded))), magic...), err
}

// schemaTree is a schema as a footer holds it: flattened, depth first.
type schemaTree struct {
	elements []meta.SchemaElement
	paths    [][]string // of the leaves
	notes    []meta.KeyValue
}

func (s *schemaTree) add(parent []string, name string, t record.Type, repetition meta.FieldRepetitionType) {
	path := slices.Concat(parent, []string{name})
	s.elements = append(s.elements, elementOf(name, t, repetition))
	switch t.Kind {
	case record.List:
		entry := s.addEntry(path, "list", 1)
		s.add(entry, "element", *t.Element, meta.Optional)
	case record.Map:
		entry := s.addEntry(path, "key_value", 2)
		s.add(entry, "key", record.Type{Kind: record.String}, meta.Required)
		s.add(entry, "value", *t.Element, meta.Optional)
	case record.Struct:
		for _, field := range t.Fields {
			s.add(path, field.Name, field.Type, meta.Optional)
		}
	default:
		s.paths = append(s.paths, path)
	}
}

// addEntry adds the repeated group inside a list or map, and returns its path.
func (s *schemaTree) addEntry(parent []string, name string, children int32) []string {
	s.elements = append(s.elements, meta.SchemaElement{
		Name: name, RepetitionType: thrift.New(meta.Repeated), NumChildren: thrift.New(children),
	})
	return append(parent, name)
}

func elementOf(name string, t record.Type, repetition meta.FieldRepetitionType) meta.SchemaElement {
	e := meta.SchemaElement{Name: name, RepetitionType: thrift.New(repetition)}
	if converted, logical := annotationOf(t); logical != nil {
		e.ConvertedType, e.LogicalType.Value = thrift.New(converted), logical
	}
	if t.Kind.Nested() {
		e.NumChildren.Set(int32(max(len(t.Fields), 1)))
		return e
	}
	physical, width := storageOf(t)
	e.Type.Set(physical)
	if physical == meta.FixedLenByteArray {
		e.TypeLength.Set(int32(width))
	}
	if t.Kind == record.Decimal {
		e.Precision.Set(int32(t.Precision))
		e.Scale.Set(int32(t.Scale))
	}
	return e
}

// annotationOf names a type for old readers and for new ones. logical is nil if it needs no name.
func annotationOf(t record.Type) (converted deprecated.ConvertedType, logical meta.LogicalTypeValue) {
	switch t.Kind {
	case record.String, record.JSON: // not every reader takes Parquet's own JSON type for text
		return deprecated.UTF8, &meta.StringType{}
	case record.Date:
		return deprecated.Date, &meta.DateType{}
	case record.Timestamp:
		return deprecated.TimestampMicros, &meta.TimestampType{IsAdjustedToUTC: true, Unit: meta.TimeUnit{Value: &meta.MicroSeconds{}}}
	case record.Decimal:
		return deprecated.Decimal, &meta.DecimalType{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case record.List:
		return deprecated.List, &meta.ListType{}
	case record.Map:
		return deprecated.Map, &meta.MapType{}
	default:
		return 0, nil
	}
}
