package parquet

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	meta "github.com/parquet-go/parquet-go/format"

	"github.com/weir/weir/internal/format"
)

// node is a field of a stored schema. It does not change once it is built.
type node struct {
	element  meta.SchemaElement // less its number of children
	children []*node
	path     []string
	max      levels
	first    int // the index of its first leaf, in the file that it came from
}

// parseTree takes a node from the front of elements, which parquet-go has found to be a tree. The root has no parent.
func parseTree(elements *[]meta.SchemaElement, parent *node, leaves *int) *node {
	n := &node{element: (*elements)[0], first: *leaves}
	*elements = (*elements)[1:]
	if parent != nil {
		n.path, n.max = slices.Concat(parent.path, []string{n.element.Name}), parent.max
		if n.repetition() != meta.Required {
			n.max.definition++
		}
		if n.repetition() == meta.Repeated {
			n.max.repetition++
		}
	}
	if n.isLeaf() {
		*leaves++
		return n
	}
	for range n.element.NumChildren.V {
		n.children = append(n.children, parseTree(elements, n, leaves))
	}
	n.element.NumChildren.V = 0
	return n
}

func (n *node) isLeaf() bool { return n.element.Type.Valid }

func (n *node) repetition() meta.FieldRepetitionType { return n.element.RepetitionType.V }

// isStruct is false of the groups that make up a list or map, whose children are fixed.
func (n *node) isStruct() bool {
	return !n.element.ConvertedType.Valid && n.repetition() != meta.Repeated
}

// walk visits n and all under it, depth first.
func (n *node) walk(visit func(*node)) {
	visit(n)
	for _, child := range n.children {
		child.walk(visit)
	}
}

func (n *node) leaves() (leaves []*node) {
	n.walk(func(n *node) {
		if n.isLeaf() {
			leaves = append(leaves, n)
		}
	})
	return leaves
}

func (n *node) elements() (elements []meta.SchemaElement) {
	n.walk(func(n *node) {
		e := n.element
		e.NumChildren.V = int32(len(n.children))
		elements = append(elements, e)
	})
	return elements
}

// nearest returns the node at a path, or its last ancestor that there is.
func (n *node) nearest(path []string) *node {
	for _, name := range path {
		i := slices.IndexFunc(n.children, func(child *node) bool { return child.element.Name == name })
		if i < 0 {
			break
		}
		n = n.children[i]
	}
	return n
}

// mergeSchemas returns the schema with the fields of both, or says where they clash.
func mergeSchemas(a, b *node) (*node, error) {
	merged, err := merge(a, b)
	if err != nil {
		return nil, err
	}
	ids := map[int32]bool{}
	merged.walk(func(n *node) {
		if id := n.element.FieldID; id != 0 && ids[id] {
			err = n.clash("has another's field id")
		}
		ids[n.element.FieldID] = true
	})
	return merged, err
}

func merge(a, b *node) (_ *node, err error) {
	if !reflect.DeepEqual(&a.element, &b.element) {
		return nil, b.clash("has changed its type, field id or case")
	}
	merged := *a
	merged.children = nil
	// Most readers ignore case, and could not open a file with both spellings.
	for _, pair := range format.Align(a.children, b.children, func(n *node) string { return strings.ToLower(n.element.Name) }) {
		var child *node
		switch {
		case pair.Old < 0:
			child, err = b.optional(pair.New)
		case pair.New < 0:
			child, err = a.optional(pair.Old)
		default:
			child, err = merge(a.children[pair.Old], b.children[pair.New])
		}
		if err != nil {
			return nil, err
		}
		merged.children = append(merged.children, child)
	}
	return &merged, nil
}

// optional returns a child that only some files have.
func (n *node) optional(i int) (*node, error) {
	child := n.children[i]
	if !n.isStruct() || child.repetition() != meta.Optional {
		return nil, child.clash("cannot be null where it is absent")
	}
	return child, nil
}

func (n *node) clash(how string) error {
	return fmt.Errorf("column %q %s", strings.Join(n.path, "."), how)
}
