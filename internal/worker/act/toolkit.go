package act

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/rangetable"

	"odin-computerd/internal/proc"
)

// toolkit is what is known of how a library takes keys.
type toolkit struct {
	name    string
	library string // how its file's name begins
	// inOrder says that one thread reads its keys, turns them into characters and answers any ping.
	inOrder bool
	// loses reports whether a key with that character gives it another, or none.
	loses func(char rune) bool
}

const gtk = "GTK"

// toolkits are tried in order, since Java and Qt may load GTK for its looks.
var toolkits = []toolkit{
	{name: "Java", library: "libawt_xawt.so", inOrder: true, loses: isAstral}, // it keeps the low 16 bits
	{name: "Qt", library: "libQt5Gui.so", inOrder: true, loses: qtDrops},
	{name: "Qt", library: "libQt6Gui.so", inOrder: true, loses: qtDrops},
	{name: gtk, library: "libgtk-", inOrder: true},
	{name: "SDL", library: "libSDL2-", inOrder: true},
}

// qtDrops is true of a byte order mark, and below U+10000 of whatever the Unicode tables of Qt 5.15 lack.
func qtDrops(char rune) bool {
	return char == '\ufeff' || !isAstral(char) && !unicode.Is(rangetable.Assigned("13.0.0"), char)
}

// focusedToolkit returns the zero toolkit for a program that has none of those, or cannot be seen.
func focusedToolkit(b *batch) toolkit {
	focused, _ := b.start.Focused()
	if k := b.keyboard; k.toolkitWindow != focused.ID || k.toolkitPID != focused.PID {
		k.toolkit = toolkitOf(focused.PID)
		k.toolkitWindow, k.toolkitPID = focused.ID, focused.PID
	}
	return b.keyboard.toolkit
}

func toolkitOf(pid int) toolkit {
	libraries := proc.Libraries(pid)
	for _, known := range toolkits {
		if slices.ContainsFunc(libraries, func(name string) bool { return strings.HasPrefix(name, known.library) }) {
			return known
		}
	}
	return toolkit{}
}
