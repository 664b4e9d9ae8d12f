package x11

import (
	"regexp"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
)

// compoundPiece is a stretch of UTF-8, another escape sequence, or a run of bytes
// from the lower or the upper half. It matches text read as Latin-1.
var compoundPiece = regexp.MustCompile(`(?s)\x1b%G.*?(?:\x1b%@|$)|\x1b[ -/]*.?|[^\x1b\x80-\xff]+|[\x80-\xff]+`)

// compoundSets has the character sets by their escape sequence, less the byte that picks the half.
var compoundSets = map[string]encoding.Encoding{
	"A": charmap.ISO8859_1, "B": charmap.ISO8859_2, "C": charmap.ISO8859_3, "D": charmap.ISO8859_4, "F": charmap.ISO8859_7,
	"G": charmap.ISO8859_6, "H": charmap.ISO8859_8, "L": charmap.ISO8859_5, "M": charmap.ISO8859_9, "Y": charmap.ISO8859_13,
	"_": charmap.ISO8859_14, "b": charmap.ISO8859_15, "I": japanese.ShiftJIS,
	"$A": simplifiedchinese.GBK, "$B": japanese.EUCJP, "$C": korean.EUCKR,
}

// decodeCompoundText reads the ISO 2022 form in which Xlib programs, such as
// xterm, give a title that is not Latin-1.
func decodeCompoundText(data []byte) string {
	var text strings.Builder
	lower, upper := "A", "A"
	for _, match := range compoundPiece.FindAllString(decode(charmap.ISO8859_1, data), -1) {
		piece, _ := charmap.ISO8859_1.NewEncoder().String(match) // it came from there
		switch {
		case strings.HasPrefix(piece, "\x1b%G"):
			text.WriteString(strings.TrimSuffix(piece[3:], "\x1b%@"))
		case strings.HasPrefix(piece, "\x1b$("):
			lower = "$" + piece[3:]
		case strings.HasPrefix(piece, "\x1b("):
			lower = "A"
		case piece[0] == '\x1b':
			upper = strings.NewReplacer("-", "", ")", "").Replace(piece[1:])
		case piece[0] >= 0x80:
			text.WriteString(decode(compoundSets[upper], []byte(piece)))
		case lower == "A":
			text.WriteString(piece)
		default:
			text.WriteString(decode(compoundSets[lower], inUpperHalf(piece)))
		}
	}
	return text.String()
}

// inUpperHalf moves a two-byte set to where its EUC encoding has it.
func inUpperHalf(piece string) []byte {
	data := []byte(piece)
	for i := range data {
		if data[i] > ' ' {
			data[i] |= 0x80
		}
	}
	return data
}

func decode(set encoding.Encoding, data []byte) string {
	if set == nil {
		return "\uFFFD"
	}
	text, _ := set.NewDecoder().Bytes(data) // these decoders replace what they cannot read
	return string(text)
}
