package apps

import (
	"testing"

	"odin-computerd/test/rig"
)

func TestTerminalTakesMoreCharactersThanThereAreKeys(t *testing.T) {
	text := savedNote + distinct('一', 10) + distinct('가', 2) + distinct('А', 1) + distinct('À', 1) + distinct('🌰', 2)
	quietAndBusy(t, func(t *testing.T) {
		c, seen := open(t, "terminal")
		// To cat and not to the shell's line editor, for which a tab is a command.
		seen = c.Do(seen, rig.Type("echo ready >exports/ready; cat >part && mv part exports/text\n"))
		exported(c, "ready")
		c.Do(seen, rig.Type(text), rig.Key("ctrl+d"))
		requireText(t, string(exported(c, "text")), text)
	})
}

func TestTerminalTakesUnicodeAtThePrompt(t *testing.T) {
	c, seen := open(t, "terminal")
	text := "Café e\u0301 " + family + "\n" + distinct('一', 3)
	c.Do(seen, rig.Type("printf %s '"+text+"' >part && mv part exports/text\n"))
	requireText(t, string(exported(c, "text")), text)
}
