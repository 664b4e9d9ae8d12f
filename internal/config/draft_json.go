package config

import (
	"bytes"
	"encoding/json"
	"fmt"
	"unicode/utf8"
)

// maxDraftBytes leaves room for the running values beside the saved ones.
const maxDraftBytes = 4 * maxFileBytes

// parseDraft turns JSON into nodes, so that the file's own readers judge it.
// They have no line.
func parseDraft(draft []byte) (*node, error) {
	if len(draft) > maxDraftBytes {
		return nil, problemAt(0, "the draft is larger than %d KiB", maxDraftBytes>>10)
	}
	var members map[string]json.RawMessage
	if !utf8.Valid(draft) || json.Unmarshal(draft, &members) != nil || members == nil {
		return nil, problemAt(0, "the draft is not a JSON object in UTF-8").fix(`Send {"web": {…}, "computer": {…}}.`)
	}
	if saved, wrapped := members["saved"]; wrapped {
		if members["web"] != nil || members["computer"] != nil || !bytes.HasPrefix(saved, []byte("{")) {
			return nil, problemAt(0, "saved must be an object that holds all of the draft")
		}
		draft = saved
	}
	decoder := json.NewDecoder(bytes.NewReader(draft))
	decoder.UseNumber()
	return decodeNode(decoder, "", 0)
}

func decodeNode(decoder *json.Decoder, name string, depth int) (*node, error) {
	if depth > maxDepth {
		return nil, problemAt(0, "the draft's values are nested more than %d deep", maxDepth)
	}
	start, err := decoder.Token()
	n := &node{name: name}
	switch start {
	case nil:
		return n, err
	case json.Delim('['):
		n.kind = sequence
	case json.Delim('{'):
		n.kind = mapping
	default:
		n.kind, n.text = scalar, fmt.Sprint(start)
		return n, nil
	}
	for decoder.More() {
		if err := decodeMember(decoder, n, depth+1); err != nil {
			return nil, err
		}
	}
	_, err = decoder.Token()
	return n, err
}

func decodeMember(decoder *json.Decoder, parent *node, depth int) error {
	if parent.kind == sequence {
		item, err := decodeNode(decoder, fmt.Sprintf("%s[%d]", parent.name, len(parent.items)), depth)
		parent.items = append(parent.items, item)
		return err
	}
	key, err := decodeNode(decoder, "", depth)
	if err != nil {
		return err
	}
	// Every value below repeats the name, so a long one would multiply.
	key.name = dotted(parent.name, fmt.Sprintf("%.64s", key.text))
	value, err := decodeNode(decoder, key.name, depth)
	parent.entries = append(parent.entries, entry{key: key, value: value})
	return err
}
