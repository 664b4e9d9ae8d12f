package config

import (
	"slices"
	"strings"

	"odin-computerd/internal/spelling"
)

// reader turns a node into a value, or says what is wrong with it.
type reader[T any] func(*node) (T, error)

// field is a key that a mapping may hold.
type field struct {
	key    string
	target any // points to the value
	read   func(*node) error

	// For Keys, which lists only the fields that have help.
	help, applies string
	choices       []string
}

func bind[T any](key string, target *T, read reader[T]) field {
	return field{key: key, target: target, read: func(n *node) (err error) {
		*target, err = read(n)
		return err
	}}
}

func choice(key string, target *string, choices ...string) field {
	f := bind(key, target, oneOf(choices...))
	f.choices = choices
	return f
}

// offer lets a form show f. Applies is the only environment that uses it, if there is one.
func (f field) offer(applies, help string) field {
	f.applies, f.help = applies, help
	return f
}

// readFields fills fields from a mapping. Keys ignore case, and a blank value
// leaves its field as it is.
func readFields(n *node, fields []field) error {
	if n.kind != mapping {
		return n.wrong("must hold `key: value` pairs").fixText("Indent each key on its own line, with a space after its colon.")
	}
	for _, e := range n.entries {
		if first := n.find(e.key.text); first.key != e.key {
			return repeated(first.key, e.key)
		}
		i := indexOf(fields, e.key.text)
		if i < 0 {
			return unknownKey(e.key, fields)
		}
		if e.value.blank() {
			continue
		}
		if err := fields[i].read(e.value); err != nil {
			return err
		}
	}
	return nil
}

func indexOf(fields []field, key string) int {
	return slices.IndexFunc(fields, func(f field) bool { return strings.EqualFold(f.key, key) })
}

func repeated(first, second *node) error {
	if first.line == 0 {
		return second.wrong("is given twice").fix("Keep one of the two.")
	}
	return second.wrong("is a duplicate of the key on line %d", first.line).fix("Keep one of the two.")
}

// keyLike is what may be quoted as a key. Anything else could be a token that
// a typing slip has turned into one.
var keyLike = lazily(`^[\pL_. -]{1,32}[0-9]{0,3}$`)

func unknownKey(key *node, fields []field) error {
	subject := "this key"
	if keyLike().MatchString(key.text) && !strings.Contains(strings.ToLower(key.name), "api_tokens[") {
		subject = key.name
	}
	var known []string
	for _, f := range fields {
		known = append(known, f.key)
	}
	// A key that is not known here may belong to a section that it is not in.
	word := key.text[strings.LastIndex(key.text, ".")+1:]
	homes := map[string]string{}
	for _, s := range new(Config).sections() {
		for _, f := range s.fields {
			if indexOf(fields, f.key) < 0 {
				known, homes[f.key] = append(known, f.key), s.name
			}
		}
	}
	nearest := spelling.Nearest(word, known)
	if home, elsewhere := homes[nearest]; elsewhere {
		return problemAt(key.line, "%s is unknown; the nearest known key is %s.%s", subject, home, nearest).
			fixText("Write `%s:` indented under `%s:`, or remove the key.", nearest, home)
	}
	return problemAt(key.line, "%s is unknown; the nearest known key is %s", subject, nearest).
		fixText("Write `%s:` with a space after the colon, or remove the key.", nearest)
}

// listOf reads a list. A lone value stands for a list of one.
func listOf[T any](read reader[T]) reader[[]T] {
	return func(n *node) ([]T, error) {
		var list []T
		for _, item := range n.asList() {
			value, err := read(item)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	}
}

// mapOf reads a mapping whose keys the user chooses. They keep their case.
func mapOf[T any](readKey reader[string], read reader[T]) reader[map[string]T] {
	return func(n *node) (map[string]T, error) {
		if n.kind != mapping {
			return nil, n.wrong("must hold `name: value` pairs")
		}
		values, seen := map[string]T{}, map[string]*node{}
		for _, e := range n.entries {
			name, err := readKey(e.key)
			if err != nil {
				return nil, err
			}
			if first := seen[name]; first != nil {
				return nil, repeated(first, e.key)
			}
			seen[name] = e.key
			if values[name], err = read(e.value); err != nil {
				return nil, err
			}
		}
		return values, nil
	}
}

func optional[T any](read reader[T]) reader[*T] {
	return func(n *node) (*T, error) {
		value, err := read(n)
		return &value, err
	}
}
