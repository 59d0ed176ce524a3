package avro

import (
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/avro"

	"github.com/weir/weir/internal/format/registry"
	"github.com/weir/weir/internal/format/spell"
	"github.com/weir/weir/internal/record"
)

type schema struct {
	root    *node
	columns record.Type
}

// op says how a value is read and spelled.
type op uint8

const (
	opNull op = iota
	opBoolean
	opInt
	opLong
	opFloat
	opDouble
	opEnum
	opString
	opBytes
	opUUID
	opDuration
	opDecimal
	opBigDecimal      // Avro's own, which holds its scale after its digits
	opVariableDecimal // Debezium's, which holds it before them
	opNullable        // a union with at most one branch besides null
	opUnion
	opRecord
	opArray
	opMap
)

// node is a part of a schema. Those of a recursive type form a cycle.
type node struct {
	op      op
	scalar  record.Type // none for what holds other values
	name    string      // a named type's full name, or else the type's own
	size    int         // a fixed's, or else unsized
	scale   int
	count   spell.Count
	names   []string // an enum's
	symbols []string // the same in quotes
	fields  []field  // a record's fields, or a union's branches
	element *node
}

// unsized is the size of bytes that are sent with their length.
const unsized = -1

type field struct {
	name, key string // key is the name in quotes, and a colon
	*node
}

func newField(name string, n *node) field { return field{name, spell.Quoted(name) + ":", n} }

var primitives = map[string]struct {
	op   op
	kind record.Kind
}{
	"null": {opNull, record.String}, "boolean": {opBoolean, record.Boolean},
	"int": {opInt, record.Int}, "long": {opLong, record.Long},
	"float": {opFloat, record.Float}, "double": {opDouble, record.Double},
	"string": {opString, record.String}, "bytes": {opBytes, record.Bytes},
	"fixed": {opBytes, record.Bytes}, "enum": {opEnum, record.String},
}

func compile(s *registry.Schema) (*schema, error) {
	parsed, err := parse(s, withoutDefaults)
	if err != nil {
		return nil, err
	}
	root, err := names{}.compile(parsed.Root(), "")
	if err != nil {
		return nil, err
	}
	return &schema{root, root.columnType(&spell.Shaper[*node]{})}, nil
}

// names holds the named types met so far, by their full names.
type names map[string]*node

func (named names) compile(s *avro.SchemaNode, namespace string) (n *node, err error) {
	n = &node{name: s.Type, size: unsized}
	if s.Type == "record" || s.Type == "error" || s.Type == "enum" || s.Type == "fixed" {
		n.name = fullName(s.Name, s.Namespace)
		named[n.name], namespace = n, n.name[:max(0, strings.LastIndexByte(n.name, '.'))]
	}
	switch p, primitive := primitives[s.Type]; {
	case primitive:
		n.op, n.scalar = p.op, record.Type{Kind: p.kind}
		n.describe(s)
	case s.Type == "record" || s.Type == "error":
		err = named.record(n, s, namespace)
	case s.Type == "array":
		n.op = opArray
		n.element, err = named.compile(s.Items, namespace)
	case s.Type == "map":
		n.op = opMap
		n.element, err = named.compile(s.Values, namespace)
	case s.Branches != nil:
		err = named.union(n, s, namespace)
	default:
		return named.find(s.Type, namespace)
	}
	return n, err
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func (named names) find(name, namespace string) (*node, error) {
	for _, full := range []string{fullName(name, namespace), name} {
		if n, ok := named[full]; ok {
			return n, nil
		}
	}
	return nil, fmt.Errorf("unknown type %q", name)
}

func (named names) record(n *node, s *avro.SchemaNode, namespace string) error {
	n.op = opRecord
	for i := range s.Fields {
		inner, err := named.compile(&s.Fields[i].Type, namespace)
		if err != nil {
			return err
		}
		n.fields = append(n.fields, newField(s.Fields[i].Name, inner))
	}
	if n.name == spell.VariableDecimal && len(n.fields) == 2 && n.fields[0].op == opInt && n.fields[1].node.name == "bytes" {
		n.op, n.scalar = opVariableDecimal, record.Type{Kind: record.String}
	}
	return nil
}

// union names each branch after its type, with the namespace only where two would clash.
func (named names) union(n *node, s *avro.SchemaNode, namespace string) error {
	short := func(n *node) string { return n.name[strings.LastIndexByte(n.name, '.')+1:] }
	branches, uses := make([]*node, len(s.Branches)), map[string]int{}
	for i := range s.Branches {
		var err error
		if branches[i], err = named.compile(&s.Branches[i], namespace); err != nil {
			return err
		}
		uses[short(branches[i])]++
	}
	for _, b := range branches {
		name := short(b)
		if uses[name] > 1 {
			name = b.name
		}
		n.fields = append(n.fields, newField(name, b))
	}
	if n.op = opUnion; len(n.valued()) <= 1 {
		n.op = opNullable
	}
	return nil
}

// valued returns a union's branches less null.
func (n *node) valued() []field {
	return slices.DeleteFunc(slices.Clone(n.fields), func(f field) bool { return f.op == opNull })
}

func (n *node) columnType(shaper *spell.Shaper[*node]) record.Type {
	fields := n.fields
	switch n.op {
	case opRecord:
	case opUnion:
		fields = n.valued()
	case opNullable:
		if valued := n.valued(); len(valued) == 1 {
			return valued[0].columnType(shaper)
		}
		return record.Type{Kind: record.String}
	case opArray:
		return shaper.Nested(n, func() record.Type { return record.Type{Kind: record.List, Element: new(n.element.columnType(shaper))} })
	case opMap:
		return shaper.Nested(n, func() record.Type { return record.Type{Kind: record.Map, Element: new(n.element.columnType(shaper))} })
	default:
		return n.scalar
	}
	return shaper.Nested(n, func() record.Type {
		t := record.Type{Kind: record.Struct}
		for _, f := range fields {
			t.Fields = append(t.Fields, record.Field{Name: f.name, Type: f.columnType(shaper)})
		}
		return t
	})
}
