package panel_test

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestNamedComputers(t *testing.T) {
	t.Parallel()
	d := rig.Configure(t, nil, nil)
	const named = "computers:\n  # for slow links\n  small: {screen: 800x600}\n  desk: {environment: existing_session, display: \":77\"}\n"
	var sections map[string]json.RawMessage
	rig.Must(t, json.Unmarshal([]byte(configText(d, "")), &sections))
	text := named
	for name, keys := range sections {
		var oneLine bytes.Buffer
		rig.Must(t, json.Compact(&oneLine, keys))
		text += name + ": " + oneLine.String() + "\n"
	}
	rig.Must(t, os.WriteFile(d.Config, []byte(text), 0o600))
	d.Launch()
	p := signedIn(t, d)

	p.awaitText("#summary", "3 computers")
	rig.Equal(t, "what can be tried", strings.Fields(p.text("#try-computer")), []string{"default", "small"})
	p.tabTo("#try-computer")
	p.press("s")
	p.click("#try-start")
	p.awaitText("#live-size", "800")
	p.awaitText("#facts", "small")
	p.awaitText("#session-list", "small · operator")

	p.click("nav [href='#health']")
	p.awaitText("#computers", "1 of 16 in use")
	p.awaitText("#computers", "Existing desktop · local")

	p.click("nav [href='#provisioning']")
	p.fill("#setting-computer-max_hold", "5s")
	p.save()
	p.awaitText("#draft-state", "Saved.")
	p.awaitFocus("#last-save")
	saved := configText(d, "")
	rig.Equal(t, "the named computers are kept as written", strings.HasPrefix(saved, named), true)
	rig.Must(t, os.WriteFile(d.Config, []byte(strings.Replace(saved, "800x600", "640x480", 1)), 0o600))
	p.click("#reload")
	p.awaitValue(controlOf("computers.small.screen"), "640x480")
}
