package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"odin-computerd/internal/geom"
)

// plain returns f's value as the file would spell it, in JSON's types.
func (f field) plain() any {
	switch value := f.value().Interface().(type) {
	case time.Duration:
		return spellDuration(value)
	case int64:
		return spellSize(value)
	case geom.Size:
		return fmt.Sprintf("%dx%d", value.Width, value.Height)
	case *int:
		if value == nil {
			return nil
		}
		return *value
	case []string:
		return append([]string{}, value...)
	case map[string]string:
		return mapped(value, func(text string) any { return text })
	case map[string]App:
		return mapped(value, plainApp)
	default:
		return value
	}
}

func plainApp(a App) any {
	keys := map[string]any{}
	for _, f := range a.fields() {
		if f.value().Len() > 0 {
			keys[f.key] = f.plain()
		}
	}
	return keys
}

func mapped[T any](values map[string]T, convert func(T) any) map[string]any {
	converted := make(map[string]any, len(values))
	for name, value := range values {
		converted[name] = convert(value)
	}
	return converted
}

var idleUnits = strings.NewReplacer("h0m0s", "h", "m0s", "m")

func spellDuration(d time.Duration) string {
	if d == 0 {
		return "0"
	}
	return idleUnits.Replace(d.String())
}

// spellSize uses the largest unit that loses nothing.
func spellSize(bytes int64) string {
	for _, unit := range []struct {
		name string
		size int64
	}{{"TiB", 1 << 40}, {"TB", 1e12}, {"GiB", gib}, {"GB", 1e9}, {"MiB", mib}, {"MB", 1e6}, {"KiB", 1 << 10}, {"kB", 1e3}} {
		if bytes%unit.size == 0 {
			return fmt.Sprint(bytes/unit.size, unit.name)
		}
	}
	return fmt.Sprint(bytes, "B")
}

// flowText spells a plain value on one line that is valid as YAML and as JSON.
func flowText(value any) string {
	var members []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return quoted(value)
	case []string:
		for _, item := range value {
			members = append(members, quoted(item))
		}
		return "[" + joined(members) + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			members = append(members, quoted(name)+": "+flowText(value[name]))
		}
		return "{" + joined(members) + "}"
	default:
		return fmt.Sprint(value)
	}
}

// quoted also escapes what JSON lets stand but YAML does not, such as DEL.
func quoted(text string) string {
	var spelt strings.Builder
	for _, r := range text {
		switch {
		case r < ' ', r == '"', r == '\\':
			escaped, _ := json.Marshal(string(r)) // a string always encodes
			spelt.Write(escaped[1 : len(escaped)-1])
		case r <= 0xffff && !unicode.IsPrint(r):
			fmt.Fprintf(&spelt, `\u%04x`, r)
		default:
			spelt.WriteRune(r)
		}
	}
	return `"` + spelt.String() + `"`
}

var (
	bareKey      = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reservedWord = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off|y|n)$`)
)

func blockKey(key string) string {
	if bareKey.MatchString(key) && !reservedWord.MatchString(key) {
		return key
	}
	return quoted(key)
}
