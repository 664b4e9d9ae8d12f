package config

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml/token"
)

type nodeKind int

const (
	null nodeKind = iota
	scalar
	sequence
	mapping
)

// node is a YAML value with its aliases expanded. A scalar stays text, since
// its key, not its spelling, decides its type.
type node struct {
	kind    nodeKind
	name    string // the dotted path, for messages
	line    int
	text    string
	items   []*node
	entries []entry

	// Where it is written, for editing.
	flow        bool         // in brackets or braces
	first, last *token.Token // nil when nothing is written
	dash        *token.Token // before an item of a block sequence
}

type entry struct {
	key, value *node
	colon      *token.Token
}

// blank reports whether n says nothing: null, "", [] or {}.
func (n *node) blank() bool {
	return n.kind == null || n.text == "" && len(n.items) == 0 && len(n.entries) == 0
}

// find returns the first entry with this key in any case, or nil.
func (n *node) find(key string) *entry {
	for i, e := range n.entries {
		if strings.EqualFold(e.key.text, key) {
			return &n.entries[i]
		}
	}
	return nil
}

// get returns the key's value, which is null when the key is absent.
func (n *node) get(key string) *node {
	if e := n.find(key); e != nil {
		return e.value
	}
	return &node{name: dotted(n.name, key), line: n.line}
}

// member is find for a mapping that has depth keys above it. The names of
// applications and of their variables keep their case.
func (n *node) member(key string, depth int) *entry {
	if depth != appNameDepth && depth != variableNameDepth {
		return n.find(key)
	}
	for i, e := range n.entries {
		if strings.TrimSpace(e.key.text) == key {
			return &n.entries[i]
		}
	}
	return nil
}

// at returns the value under a path of keys from the root, or a null.
func (n *node) at(keys []string) *node {
	for depth, key := range keys {
		found := n.member(key, depth)
		if found == nil {
			return &node{}
		}
		n = found.value
	}
	return n
}

// memberAt returns an item of a sequence, or a whole entry of a mapping.
func (n *node) memberAt(index int) *node {
	if n.kind == sequence {
		return n.items[index]
	}
	return n.entries[index].whole()
}

// whole returns a node that reaches from the key to the end of the value.
func (e entry) whole() *node { return &node{first: e.key.first, last: cmp.Or(e.value.last, e.colon)} }

func (n *node) isAlias() bool { return n.first != nil && n.first.Type == token.AliasType }

func (n *node) asList() []*node {
	if n.kind == sequence {
		return n.items
	}
	return []*node{n}
}

// wrong returns a problem whose message starts with n's name.
func (n *node) wrong(format string, args ...any) *problem {
	return problemAt(n.line, "%s %s", cmp.Or(n.name, "the file"), fmt.Sprintf(format, args...))
}

func dotted(parent, key string) string {
	if parent == "" {
		return key
	}
	return parent + "." + key
}
