package job

import (
	"regexp"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

const (
	// maxExpanded bounds a document's size once every alias and variable is written out.
	maxExpanded = 32 << 20
	// valueBytes is what each value counts for besides its text.
	valueBytes = 100
)

var curlyQuoted = regexp.MustCompile(`^[“”„‘’«]`)

// document turns one file's syntax tree into values.
type document struct {
	file    string
	lookUp  func(variable string) (string, bool)
	anchors map[string]anchor
	size    int // so far, toward maxExpanded
}

type anchor struct {
	value value
	size  int
}

func (d *document) convert(node ast.Node) (value, error) {
	v := d.at(node.GetToken())
	if err := d.grow(v, valueBytes); err != nil {
		return v, err
	}
	switch n := node.(type) {
	case *ast.MappingNode:
		return d.mapping(v, n.Values)
	case *ast.SequenceNode:
		return d.list(v, n.Values)
	case *ast.AnchorNode:
		before := d.size
		v, err := d.convert(n.Value)
		d.anchors[n.Name.GetToken().Value] = anchor{value: v, size: d.size - before}
		return v, err
	case *ast.AliasNode:
		a, ok := d.anchors[n.Value.GetToken().Value]
		if !ok {
			return v, v.errorf("no anchor above has this alias's name").Try("define it first with &NAME, or put quotes round a value that starts with *")
		}
		return a.value, d.grow(v, a.size)
	case *ast.TagNode:
		if n.Start.Value != string(token.StringTag) || n.Value == nil {
			return v, v.errorf("YAML tags are not supported").Try("put quotes round a value that starts with !")
		}
		return d.convert(n.Value)
	case *ast.NullNode:
		v.shape = null
		if n.Token.Type != token.ImplicitNullType {
			v.text = n.Token.Value // in a list, null is a name like any other
		}
		return v, nil
	case *ast.LiteralNode:
		return d.scalar(v, n.Value.Value)
	case ast.ScalarNode:
		if n.GetToken().Type == token.StringType && curlyQuoted.MatchString(n.GetToken().Value) {
			return v, v.errorf("the value starts with a curly quote, which YAML takes for text").Try(`use straight quotes: "..."`)
		}
		return d.scalar(v, n.GetToken().Value)
	default:
		return v, v.errorf("invalid YAML: expected a value").Try("write `key: value`")
	}
}

func (d *document) grow(at value, bytes int) error {
	if d.size += bytes; d.size > maxExpanded {
		return at.errorf("aliases and variables expand to more than %d MB", maxExpanded>>20).Try("use fewer aliases inside aliases")
	}
	return nil
}

func (d *document) scalar(v value, text string) (value, error) {
	var err error
	v.shape = scalar
	v.text, err = d.expand(v, unmask(text))
	return v, err
}

func (d *document) list(v value, nodes []ast.Node) (value, error) {
	v.shape = list
	for _, node := range nodes {
		item, err := d.convert(node)
		if err != nil {
			return v, err
		}
		v.items = append(v.items, item)
	}
	return v, nil
}

func (d *document) mapping(v value, pairs []*ast.MappingValueNode) (value, error) {
	v.shape = mapping
	own := map[string]value{}
	var all []value
	for _, pair := range pairs {
		item, err := d.entry(pair)
		if err != nil {
			return v, err
		}
		if first, ok := own[item.key]; ok {
			return v, item.errorf("the key %s is given twice, first at %s", quote(item.key), first.where).Try("keep one of them")
		}
		own[item.key] = item
		items := []value{item}
		if pair.Key.IsMergeKey() {
			if items, err = merged(item); err != nil {
				return v, err
			}
		}
		all = append(all, items...)
	}
	v.items = firstOfEach(all, own)
	return v, nil
}

// entry returns a pair's value, placed at its key.
func (d *document) entry(pair *ast.MappingValueNode) (value, error) {
	at := d.at(pair.Key.GetToken())
	switch pair.Key.(type) {
	case *ast.MappingKeyNode, *ast.AnchorNode, *ast.AliasNode, *ast.TagNode, *ast.LiteralNode:
		return at, at.errorf("a key must be plain text").Try("put quotes round a key that starts with a symbol")
	}
	item, err := d.convert(pair.Value)
	if err != nil {
		return at, err
	}
	item.where = at.where
	item.key, err = d.expand(at, unmask(pair.Key.GetToken().Value))
	return item, err
}

// merged returns the entries that a << key brings in.
func merged(v value) ([]value, error) {
	sources := []value{v}
	if v.shape == list {
		sources = v.items
	}
	var items []value
	for _, source := range sources {
		if source.shape != mapping {
			return nil, v.errorf("<< merges only keys and their values").Try("write <<: *NAME, where &NAME marks a section")
		}
		items = append(items, source.items...)
	}
	return items, nil
}

// firstOfEach keeps each key where it first appears, which orders columns. A mapping's own value beats a merged one.
func firstOfEach(all []value, own map[string]value) []value {
	var items []value
	seen := map[string]bool{}
	for _, item := range all {
		if seen[item.key] {
			continue
		}
		seen[item.key] = true
		if override, ok := own[item.key]; ok {
			item = override
		}
		items = append(items, item)
	}
	return items
}
