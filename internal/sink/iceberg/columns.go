package iceberg

import (
	"fmt"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"

	"github.com/weir/weir/internal/record"
)

var scalarTypes = map[record.Kind]iceberg.Type{
	record.Boolean: iceberg.BooleanType{}, record.Int: iceberg.Int32Type{}, record.Long: iceberg.Int64Type{},
	record.Float: iceberg.Float32Type{}, record.Double: iceberg.Float64Type{},
	record.String: iceberg.StringType{}, record.JSON: iceberg.StringType{}, record.Bytes: iceberg.BinaryType{},
	record.Date: iceberg.DateType{}, record.Timestamp: iceberg.TimestampTzType{},
}

// fitting matches the columns of rows with a table's fields, by name, and adds the fields that it lacks.
type fitting struct {
	lastID int
	ids    []int32       // as parquet.Labels has them
	places map[int][]int // by id: the indexes that lead to a column through any structs
	added  []string
}

// fit returns the table's fields, with any new ones after them. Place is nil within a list or map.
func (f *fitting) fit(held []iceberg.NestedField, columns []record.Field, prefix string, place []int) ([]iceberg.NestedField, error) {
	if i := slices.IndexFunc(held, func(field iceberg.NestedField) bool { return field.Required }); i >= 0 {
		return nil, requiredError(prefix + held[i].Name)
	}
	fields := slices.Clone(held)
	for n, column := range columns {
		i := fieldNamed(held, column.Name)
		if i < 0 {
			if i, fields = len(fields), append(fields, iceberg.NestedField{Name: column.Name}); held != nil {
				f.added = append(f.added, prefix+column.Name)
			}
		}
		var within []int
		if place != nil {
			within = append(slices.Clip(place), n)
		}
		if err := f.fitValue(&fields[i].ID, &fields[i].Type, column.Type, prefix+column.Name, within); err != nil {
			return nil, err
		}
	}
	return fields, nil
}

// fieldNamed ignores case, as Spark does, unless a field has the very name.
func fieldNamed(fields []iceberg.NestedField, name string) int {
	if i := slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(fields, func(f iceberg.NestedField) bool { return strings.EqualFold(f.Name, name) })
}

// fitValue fills in an id and a type where the table has none, and otherwise checks that the type holds t.
func (f *fitting) fitValue(id *int, held *iceberg.Type, t record.Type, path string, place []int) (err error) {
	if *held == nil {
		f.lastID++
		*id, *held = f.lastID, emptyType(t)
	}
	if f.ids = append(f.ids, int32(*id)); place != nil {
		f.places[*id] = place
	}
	switch old := (*held).(type) {
	case *iceberg.StructType:
		if t.Kind == record.Struct {
			fields, err := f.fit(old.FieldList, t.Fields, path+".", place)
			*held = &iceberg.StructType{FieldList: fields}
			return err
		}
	case *iceberg.ListType:
		if list := *old; t.Kind == record.List {
			if *held = &list; list.ElementRequired {
				return requiredError(path + ".element")
			}
			return f.fitValue(&list.ElementID, &list.Element, *t.Element, path+".element", nil)
		}
	case *iceberg.MapType:
		if entries := *old; t.Kind == record.Map {
			if *held = &entries; entries.ValueRequired {
				return requiredError(path + ".value")
			}
			if err := f.fitValue(&entries.KeyID, &entries.KeyType, record.Type{Kind: record.String}, path+".key", nil); err != nil {
				return err
			}
			return f.fitValue(&entries.ValueID, &entries.ValueType, *t.Element, path+".value", nil)
		}
	default:
		if !t.Kind.Nested() && holds(old, emptyType(t)) {
			return nil
		}
	}
	return fmt.Errorf("its column %s is %s, and the job's is %s", path, (*held).Type(), spell(t))
}

func requiredError(path string) error {
	return fmt.Errorf("its column %s is required, and any column that Weir writes may be null", path)
}

func spell(t record.Type) string { return emptyType(t).Type() }

// emptyType is t's type in a table, without its nested parts.
func emptyType(t record.Type) iceberg.Type {
	switch t.Kind {
	case record.Struct:
		return &iceberg.StructType{}
	case record.List:
		return &iceberg.ListType{}
	case record.Map:
		return &iceberg.MapType{}
	case record.Decimal:
		return iceberg.DecimalTypeOf(t.Precision, t.Scale)
	default:
		return scalarTypes[t.Kind]
	}
}

// holds reports whether readers take a file's scalar for a table's: the same type, or one that Iceberg promotes to it.
func holds(table, file iceberg.Type) bool {
	switch file := file.(type) {
	case iceberg.Int32Type:
		return table == file || table == iceberg.Int64Type{}
	case iceberg.Float32Type:
		return table == file || table == iceberg.Float64Type{}
	case iceberg.DecimalType:
		wider, ok := table.(iceberg.DecimalType)
		return ok && wider.Scale() == file.Scale() && wider.Precision() >= file.Precision()
	default:
		return table.Equals(file)
	}
}
