package panel_test

import (
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

const (
	screenField = "#setting-computer-screen"
	comment     = "# The lab's own desktop.\n"
)

func configText(d *rig.Daemon, suffix string) string {
	d.T.Helper()
	text, err := os.ReadFile(d.Config + suffix)
	rig.Must(d.T, err)
	return string(text)
}

// provisioning opens the draft of a disabled daemon, whose file has a comment.
func provisioning(t *testing.T) (*rig.Daemon, *page) {
	d := rig.Configure(t, nil, obj{"enabled": false})
	rig.Must(t, os.WriteFile(d.Config, []byte(comment+configText(d, "")), 0o600))
	d.Launch()
	p := signedIn(t, d)
	p.click("nav [href='#provisioning']")
	return d, p
}

func (p *page) save() {
	p.t.Helper()
	p.click("#open-review")
	p.click("#save")
}

func TestSavingADraft(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t)
	original := configText(d, "")
	p.fill("#setting-computer-max_sessions", "many")
	p.awaitText(".field .problem", "Write a whole number.")
	rig.Equal(t, "a mistake can be reviewed", p.usable("#open-review"), false)
	p.click("#discard")

	p.fill(screenField, "wide")
	p.save()
	p.awaitText("#draft-state", "Save: not applied. computer.screen must be")
	rig.Equal(t, "the file after a rejection", configText(d, ""), original)

	p.click("#reload")
	p.awaitText("#draft-state", "1 unsaved change")
	p.fill(screenField, "800x600")
	p.click("#open-review")
	rig.Equal(t, "the review", strings.Fields(p.text("#review-rows")), []string{"computer.screen", "1280x800", "800x600"})
	rig.Equal(t, "the file before saving", configText(d, ""), original)
	p.click("#save")
	p.awaitText("#draft-state", "Saved.")
	p.awaitText("#attention", "Restart pending")
	rig.Equal(t, "what waits", strings.Fields(p.text("#pending-rows")), []string{"computer.screen", "1280x800", "800x600"})
	if saved := configText(d, ""); !strings.Contains(saved, comment) || !strings.Contains(saved, "800x600") {
		t.Fatalf("the file lacks its comment or the new value:\n%s", saved)
	}
	rig.Equal(t, "the rollback copy", configText(d, ".previous"), original)
	rig.Equal(t, "enabled", d.Call("GET", "/api/computer", nil).Enabled, false)
	rig.Equal(t, "processes", len(rig.Descendants(d.PID())), 0)
}

func TestAConflictingSaveKeepsBothEdits(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t)
	p.fill(screenField, "800x600")
	theirs := strings.Replace(configText(d, ""), `"enabled": false`, `"enabled": false, "max_sessions": 7`, 1)
	rig.Must(t, os.WriteFile(d.Config, []byte(theirs), 0o600))
	p.save()
	p.awaitText("#draft-state", "Save: not applied.")
	rig.Equal(t, "the file", configText(d, ""), theirs)
	rig.Equal(t, "it can be saved again unread", p.usable("#open-review"), false)

	p.click("#reload")
	p.await("their edit is shown", `document.querySelector("#setting-computer-max_sessions").value === "7"`)
	p.save()
	p.awaitText("#draft-state", "Saved.")
	rig.Equal(t, "what waits", d.Call("GET", "/api/computer", nil).PendingRestart, []string{"computer.max_sessions", "computer.screen"})
}

func TestASaveWhoseReplyIsLost(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t)
	p.fill(screenField, "800x600")
	original := configText(d, "")
	p.relay.spoil("PUT /api/computer/config", losesReply)
	p.save()
	p.awaitText("#draft-state", "Save: outcome unknown.")
	rig.Equal(t, "it can be saved again unread", p.usable("#open-review"), false)
	p.click("#reload")
	p.awaitText("#pending-rows", "800x600")
	p.awaitText("#draft-state", "No changes")
	rig.Equal(t, "the rollback copy", configText(d, ".previous"), original)
}

func TestHealthHasTheDoctorAndTheTokens(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	d.CLI("token", "create", "scribe", "--scopes", "observe")
	p := signedIn(t, d)
	p.click("nav [href='#health']")
	p.awaitText("#tokens", "scribe")
	p.click("#run-doctor")
	p.awaitText("#doctor-state", "Healthy at")
	p.awaitText("#findings", "OK")
	rig.Equal(t, "a token is in the page", strings.Contains(evaluate[string](p, "document.documentElement.outerHTML"), rig.Token), false)
}
