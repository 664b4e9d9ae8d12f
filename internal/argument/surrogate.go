package argument

import (
	"strconv"
	"unicode"
	"unicode/utf16"
)

const escapeLength = len(`\ud83d`)

// hasLoneSurrogate reports whether JSON text escapes half of a surrogate pair.
func hasLoneSurrogate(data []byte) bool {
	for i := 0; i < len(data); i++ {
		if data[i] != '\\' {
			continue
		}
		if first := escapedUnit(data[i:]); utf16.IsSurrogate(first) {
			i += escapeLength
			if utf16.DecodeRune(first, escapedUnit(data[i:])) == unicode.ReplacementChar {
				return true
			}
		}
		i++ // past the escaped character, which may be a backslash
	}
	return false
}

// escapedUnit returns the UTF-16 unit of the \u escape that data starts with, or 0.
func escapedUnit(data []byte) rune {
	if len(data) < escapeLength || data[0] != '\\' || data[1] != 'u' {
		return 0
	}
	unit, _ := strconv.ParseUint(string(data[2:escapeLength]), 16, 16)
	return rune(unit)
}
