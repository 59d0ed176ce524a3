package formattest

import (
	"math/rand/v2"
	"slices"

	"github.com/weir/weir/internal/record"
)

// Narrow returns some of a schema's columns and struct fields, at least one of each, in any order.
func Narrow(seed uint64, schema record.Schema) record.Schema {
	return narrow(rand.New(rand.NewPCG(seed, 3)), record.Type{Kind: record.Struct, Fields: schema}).Fields
}

func narrow(r *rand.Rand, t record.Type) record.Type {
	if t.Element != nil {
		t.Element = new(narrow(r, *t.Element))
	}
	if t.Kind == record.Struct {
		all := t.Fields
		t.Fields = nil
		for _, i := range r.Perm(len(all))[:1+r.IntN(len(all))] {
			t.Fields = append(t.Fields, record.Field{Name: all[i].Name, Type: narrow(r, all[i].Type)})
		}
	}
	return t
}

// Reshape copies rows into another schema by name. What they lack of it is null.
func Reshape(rows *record.Rows, schema record.Schema) *record.Rows {
	to := NewRows(schema, rows.Len())
	for i := range rows.Len() {
		copyFields(to.Columns, schema, rows.Columns, rows.Schema, i)
	}
	return to
}

func copyFields(to []*record.Column, wanted []record.Field, from []*record.Column, held []record.Field, i int) {
	for n, field := range wanted {
		if at := slices.IndexFunc(held, func(f record.Field) bool { return f.Name == field.Name }); at >= 0 {
			copyValue(to[n], from[at], i)
		} else {
			to[n].AppendNull()
		}
	}
}

func copyValue(to, from *record.Column, i int) {
	if !from.Valid[i] {
		to.AppendNull()
		return
	}
	switch from.Type.Kind {
	case record.Float, record.Double:
		to.AppendFloat(from.Floats[i])
	case record.Decimal:
		to.AppendDecimal(from.Decimals[i])
	case record.String, record.Bytes, record.JSON:
		to.AppendBytes(from.Bytes(i))
	case record.Struct:
		copyFields(to.Children, to.Type.Fields, from.Children, from.Type.Fields, i)
		to.EndNested()
	case record.List, record.Map:
		for entry := from.Offsets[i]; entry < from.Offsets[i+1]; entry++ {
			for n, part := range from.Children {
				copyValue(to.Children[n], part, int(entry))
			}
		}
		to.EndNested()
	default:
		to.AppendInt(from.Ints[i])
	}
}
