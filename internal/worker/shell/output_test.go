package shell

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestOutputKeepsItsEndsHoweverItArrives(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.StringOfN(rapid.RuneFrom([]rune("a\né世😀")), 1, 7, -1).Draw(t, "unit")
		size := rapid.OneOf(rapid.IntRange(0, 6*keptBytes), rapid.IntRange(2*keptBytes-30, 2*keptBytes+30)).Draw(t, "size")
		printed := strings.Repeat(unit, size/len(unit))
		var kept ends
		for rest := printed; rest != ""; {
			n := min(len(rest), rapid.IntRange(500, pipeBytes).Draw(t, "chunk"))
			_, _ = kept.Write([]byte(rest[:n]))
			rest = rest[n:]
		}
		text, omitted := kept.text()
		head, tail, cut := strings.Cut(text, fmt.Sprintf("\n[output truncated: %d bytes omitted]\n", omitted))
		if cut != (len(printed) > 2*keptBytes) || !strings.HasPrefix(printed, head) || !strings.HasSuffix(printed, tail) ||
			len(head)+len(tail)+int(omitted) != len(printed) || cut && min(len(head), len(tail)) < keptBytes-3 {
			t.Fatalf("of %d bytes, kept %d and %d and omitted %d", len(printed), len(head), len(tail), omitted)
		}
	})
}
