package config

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/goccy/go-yaml/token"
)

const indentStep = "  "

// editor makes one change by splicing the file's text, so that every other
// byte stays as its author wrote it. In a JSON file it writes JSON.
type editor struct {
	source  string
	root    *node
	spans   map[*token.Token]span
	newline string
}

func newEditor(doc *document) *editor {
	e := &editor{doc.source, doc.root, locateTokens(doc), "\n"}
	if strings.Contains(doc.source, "\r\n") {
		e.newline = "\r\n"
	}
	return e
}

// addition is text to write under a path of keys: a scalar or a list's item.
type addition struct {
	keys   []string
	value  string
	isItem bool
	depth  int // how many keys lie above the first
}

func (a addition) below() addition { return addition{a.keys[1:], a.value, a.isItem, a.depth + 1} }

// flow spells a as one value.
func (a addition) flow() string {
	switch {
	case len(a.keys) > 0:
		return "{" + a.flowEntry() + "}"
	case a.isItem:
		return "[" + a.value + "]"
	}
	return a.value
}

func (a addition) flowEntry() string { return quoted(a.keys[0]) + ": " + a.below().flow() }

// block spells a as lines, each with its line break before it.
func (a addition) block(indent string) string {
	switch {
	case len(a.keys) > 0:
		return "\n" + indent + blockKey(a.keys[0]) + ":" + a.below().block(indent+indentStep)
	case a.isItem:
		return "\n" + indent + "- " + a.value
	}
	return " " + a.value
}

func (e *editor) set(section, key, value string) {
	e.add(addition{keys: []string{section, key}, value: value})
}

func (e *editor) appendItem(section, key, item string) {
	e.add(addition{keys: []string{section, key}, value: item, isItem: true})
}

func (e *editor) add(a addition) {
	lines := strings.TrimPrefix(a.block(""), "\n")
	switch body := strings.TrimPrefix(e.source, byteOrderMark); {
	case e.root.kind == mapping:
		e.addToMapping(e.root, a)
	case e.root.first != nil:
		e.splice(e.extent(e.root), lines)
	case body == "" || strings.HasSuffix(body, "\n"):
		e.insert(len(e.source), lines+"\n")
	default:
		e.insert(len(e.source), "\n"+lines+"\n")
	}
}

func (e *editor) addToMapping(parent *node, a addition) {
	found, rest := parent.member(a.keys[0], a.depth), a.below()
	switch {
	case found == nil && parent.flow:
		var last *node
		if count := len(parent.entries); count > 0 {
			last = parent.entries[count-1].whole()
		}
		e.addInBrackets(parent, last, a.flowEntry())
	case found == nil:
		e.insert(e.lineEnd(e.extent(parent).end), a.block(e.indentOf(parent.first)))
	case len(rest.keys) == 0 && !rest.isItem, found.value.blank() && parent.flow:
		e.replaceValue(found, rest.flow())
	case found.value.blank():
		old := e.afterColon(found)
		e.insert(e.lineEnd(old.end), rest.block(e.indentOf(found.key.first)+indentStep))
		e.splice(old, "")
	case len(rest.keys) > 0:
		e.addToMapping(found.value, rest)
	case found.value.flow:
		e.addInBrackets(found.value, found.value.items[len(found.value.items)-1], rest.value)
	default:
		e.insert(e.lineEnd(e.extent(found.value).end), rest.block(e.indentOf(found.value.first)))
	}
}

// addInBrackets writes text after the last member, on its own line if that one has one.
func (e *editor) addInBrackets(parent, last *node, text string) {
	if last == nil {
		e.insert(e.spans[parent.first].end, text)
		return
	}
	member, gap := e.extent(last), " "
	if before := e.source[e.lineStart(member.start):member.start]; strings.TrimSpace(before) == "" {
		gap = "\n" + before
	}
	e.insert(member.end, ","+gap+text)
}

func (e *editor) replaceValue(found *entry, text string) {
	if found.value.first == nil {
		e.splice(e.afterColon(found), " "+text)
		return
	}
	old := e.extent(found.value)
	if value := found.value; value.kind >= sequence && !value.flow && !value.isAlias() {
		// A block may stand as far left as its key, which brackets may not.
		old.start, text = e.spans[found.colon].end, " "+text
	}
	e.splice(old, text)
}

func (e *editor) replaceItem(item *node, text string) {
	if item.first == nil {
		e.insert(e.spans[item.dash].end, " "+text)
		return
	}
	e.splice(e.extent(item), text)
}

var (
	commaAfter = regexp.MustCompile(`^\s*,\s*`)
	onlyComma  = regexp.MustCompile(`^\s*,\s*$`)
)

// remove cuts the item or entry at index out of parent.
func (e *editor) remove(parent *node, index int) {
	member := parent.memberAt(index)
	cut := e.extent(member)
	if !parent.flow {
		// The line break before the member goes with it, so a last line needs none after it.
		previousLine := strings.TrimSuffix(e.source[:e.lineStart(e.spans[cmp.Or(member.dash, member.first)].start)], "\n")
		cut = span{len(strings.TrimSuffix(previousLine, "\r")), e.lineEnd(e.spans[cmp.Or(member.last, member.dash)].end)}
	} else if comma := commaAfter.FindString(e.source[cut.end:]); comma != "" {
		cut.end += len(comma)
	} else if index > 0 {
		if from := e.extent(parent.memberAt(index - 1)).end; from <= cut.start && onlyComma.MatchString(e.source[from:cut.start]) {
			cut.start = from
		}
	}
	e.splice(cut, "")
}

func (e *editor) extent(n *node) span { return span{e.spans[n.first].start, e.spans[n.last].end} }

// afterColon returns an entry's value with the space before it, but no comment.
func (e *editor) afterColon(found *entry) span {
	colon := e.spans[found.colon].end
	if found.value.first == nil {
		return span{colon, colon}
	}
	value := e.extent(found.value)
	return span{len(strings.TrimRight(e.source[:value.start], " \t")), value.end}
}

func (e *editor) lineStart(at int) int { return strings.LastIndexByte(e.source[:at], '\n') + 1 }

func (e *editor) lineEnd(at int) int {
	if length := strings.IndexAny(e.source[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(e.source)
}

func (e *editor) indentOf(t *token.Token) string {
	at := e.spans[t].start
	return strings.Repeat(" ", len(strings.TrimPrefix(e.source[e.lineStart(at):at], byteOrderMark)))
}

func (e *editor) insert(at int, text string) { e.splice(span{at, at}, text) }

func (e *editor) splice(old span, text string) {
	e.source = e.source[:old.start] + strings.ReplaceAll(text, "\n", e.newline) + e.source[old.end:]
}
