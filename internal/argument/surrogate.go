package argument

import "regexp"

// escapes matches, in this order of preference, a whole surrogate pair, half of
// one (as group 1), and any other escape, so that `\\` is never read as a start.
var escapes = regexp.MustCompile(`(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f]..)|\\.`)

func hasLoneSurrogate(data []byte) bool {
	for _, match := range escapes.FindAllSubmatchIndex(data, -1) {
		if match[2] >= 0 {
			return true
		}
	}
	return false
}
