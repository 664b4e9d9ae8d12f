package config

import (
	"cmp"
	"fmt"

	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/token"
)

// maxNodes bounds what aliases can expand to.
const maxNodes = 50_000

// treeBuilder turns the parser's tree into nodes.
type treeBuilder struct {
	anchors  map[string]*node
	expanded int
}

func newTreeBuilder() *treeBuilder { return &treeBuilder{anchors: map[string]*node{}} }

// build converts source, which is called name. An absent value is placed at line.
func (b *treeBuilder) build(source ast.Node, name string, line int) (*node, error) {
	if source == nil || source.GetToken().Type == token.ImplicitNullType {
		return &node{name: name, line: line}, nil
	}
	start := source.GetToken()
	n := &node{kind: scalar, name: name, line: start.Position.Line, first: start, last: start}
	switch source := source.(type) {
	case *ast.MappingNode:
		return n, b.fillMapping(n, source)
	case *ast.SequenceNode:
		return n, b.fillSequence(n, source)
	case *ast.AnchorNode:
		value, err := b.build(source.Value, name, n.line)
		b.anchors[source.Name.GetToken().Value] = value
		return value, err
	case *ast.AliasNode:
		return b.expand(n, source.Value.GetToken())
	case *ast.TagNode:
		return nil, problemAt(n.line, "YAML tags are not supported").fix("Put a value that starts with ! in quotes.")
	case *ast.MergeKeyNode:
		return nil, problemAt(n.line, "YAML merge keys (<<) are not supported").fix("Write the keys out.")
	case *ast.LiteralNode:
		n.text, n.last = source.Value.Value, source.Value.GetToken()
	case *ast.NullNode:
		n.kind, n.text = null, start.Value
	case ast.ScalarNode:
		n.text = start.Value
	default:
		return nil, problemAt(n.line, "this form of YAML is not supported").fix("Write plain `key: value` pairs.")
	}
	return n, nil
}

func (b *treeBuilder) fillMapping(n *node, source *ast.MappingNode) error {
	n.kind, n.flow = mapping, source.IsFlowStyle
	for _, pair := range source.Values {
		key, err := b.build(pair.Key, n.name, n.line)
		if err != nil {
			return err
		}
		key.name = dotted(n.name, key.text)
		value, err := b.build(pair.Value, key.name, key.line)
		if err != nil {
			return err
		}
		n.entries = append(n.entries, entry{key, value, pair.Start})
		n.last = cmp.Or(value.last, pair.Start)
	}
	if n.flow {
		n.last = source.End
	} else if len(n.entries) > 0 {
		n.first = n.entries[0].key.first
	}
	return nil
}

func (b *treeBuilder) fillSequence(n *node, source *ast.SequenceNode) error {
	n.kind, n.flow = sequence, source.IsFlowStyle
	for i, value := range source.Values {
		item, err := b.build(value, fmt.Sprintf("%s[%d]", n.name, i), n.line)
		if err != nil {
			return err
		}
		if !n.flow {
			item.dash = source.Entries[i].Start
		}
		n.items = append(n.items, item)
		n.last = cmp.Or(item.last, item.dash)
	}
	if n.flow {
		n.last = source.End
	}
	return nil
}

// expand returns the anchored value as if it were written at the alias.
func (b *treeBuilder) expand(alias *node, anchor *token.Token) (*node, error) {
	target := b.anchors[anchor.Value]
	if target == nil {
		return nil, problemAt(alias.line, "an alias has no anchor before it").fix("Put a value that starts with * in quotes.")
	}
	if !b.count(target) {
		return nil, problemAt(alias.line, "aliases expand to more than %d values", maxNodes).fix("Use fewer aliases.")
	}
	expanded := *target
	expanded.name, expanded.line, expanded.first, expanded.last = alias.name, alias.line, alias.first, anchor
	return &expanded, nil
}

// count adds all that n holds to the total, and reports whether that is still in bounds.
func (b *treeBuilder) count(n *node) bool {
	b.expanded++
	for _, item := range n.items {
		if !b.count(item) {
			return false
		}
	}
	for _, e := range n.entries {
		if !b.count(e.value) {
			return false
		}
	}
	return b.expanded <= maxNodes
}
