package config

import (
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/lexer"
	"github.com/goccy/go-yaml/parser"
	"github.com/goccy/go-yaml/token"
)

const (
	byteOrderMark = "\ufeff"
	maxDepth      = 32
	maxKeys       = 5000
)

// document is a parsed file.
type document struct {
	source string // exactly as stored
	tokens token.Tokens
	root   *node
}

func parseDocument(source string) (*document, error) {
	if !utf8.ValidString(source) || strings.Contains(source, "\x00") {
		before := source[:strings.IndexAny(source, "\x00\ufffd")]
		return nil, problemAt(1+strings.Count(before, "\n"), "the text is not UTF-8; it may be UTF-16 or Latin-1").
			fix("Save the file as UTF-8.")
	}
	// The lexer miscounts lines that end in CRLF, and can drop the end of an unfinished line.
	plain := strings.ReplaceAll(strings.TrimPrefix(source, byteOrderMark), "\r\n", "\n")
	tokens := lexer.Tokenize(strings.TrimSuffix(plain, "\n") + "\n")
	if err := checkShape(tokens); err != nil {
		return nil, err
	}
	// Duplicates are found later, where it is known whether case matters.
	file, err := parser.Parse(tokens, 0, parser.AllowDuplicateMapKey())
	if err != nil {
		return nil, syntaxProblem(plain, err)
	}
	body, err := onlyBody(file)
	if err != nil {
		return nil, err
	}
	root, err := newTreeBuilder().build(body, "", 1)
	return &document{source, tokens, root}, err
}

// checkShape protects the parser, whose cost grows with the square of the
// nesting and of the number of keys.
func checkShape(tokens token.Tokens) error {
	brackets, dashes, keys := 0, 0, 0
	for _, t := range tokens {
		if t.Prev != nil && t.Prev.Position.Line != t.Position.Line {
			dashes = 0
		}
		switch t.Type {
		case token.SequenceStartType, token.MappingStartType:
			brackets++
		case token.SequenceEndType, token.MappingEndType:
			brackets--
		case token.SequenceEntryType, token.MappingKeyType:
			dashes++
		case token.MappingValueType:
			keys++
		}
		if keys > maxKeys {
			return problemAt(t.Position.Line, "the file has more than %d keys", maxKeys)
		}
		if brackets+dashes > maxDepth {
			return problemAt(t.Position.Line, "values are nested more than %d deep", maxDepth)
		}
	}
	return nil
}

// quotedSource matches where the parser's messages repeat the file's text.
var quotedSource = regexp.MustCompile(`(?s)(: | ").*`)

func syntaxProblem(source string, err error) error {
	var located yaml.Error
	if !errors.As(err, &located) || located.GetToken() == nil {
		return problemAt(1, "the file is not valid YAML")
	}
	line := located.GetToken().Position.Line
	lines := strings.Split(source, "\n")
	switch written := lines[min(max(line, 1), len(lines))-1]; {
	case strings.HasPrefix(strings.TrimLeft(written, " "), "\t") && !strings.HasPrefix(strings.TrimSpace(source), "{"):
		return problemAt(line, "a tab is used to indent").fix("Indent with spaces.")
	case strings.Contains(written, "\u00a0"):
		return problemAt(line, "not valid YAML: the line has a no-break space").fix("Type the line again with plain spaces.")
	}
	return problemAt(line, "not valid YAML: %s", quotedSource.ReplaceAllString(located.GetMessage(), "")).
		fix("Check the indentation, colons, quotes and brackets on this line and the one before.")
}

// onlyBody returns the content of the file's one document, or nil.
func onlyBody(file *ast.File) (ast.Node, error) {
	var body ast.Node
	for _, doc := range file.Docs {
		if doc.Body == nil || doc.Body.Type() == ast.DirectiveType {
			continue
		}
		if body != nil {
			return nil, problemAt(doc.Body.GetToken().Position.Line, "a second YAML document starts here").
				fix("Remove the `---` line and merge the two parts.")
		}
		body = doc.Body
	}
	return body, nil
}
