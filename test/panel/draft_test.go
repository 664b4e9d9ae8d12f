package panel_test

import (
	"path/filepath"
	"strings"
	"testing"

	cdppage "github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"odin-computerd/test/rig"
)

const (
	hostsField = "#setting-computer-network_allow"
	hosts      = "  network_allow:\n    # for packages\n    - pypi.test # the index\n    - docs.test\n"
)

func TestMistakesAreMarkedAtTheirFieldsUntilCorrected(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t, hosts)
	original := configText(d, "")
	p.fill(screenField, "huge")
	p.fill("#setting-computer-max_sessions", "0")
	p.fill(hostsField, "new.test\rhttps://pypi.test\rdocs.test")
	p.awaitMistake("computer.screen", "Must be a size such as 1280x800")
	p.awaitMistake("computer.max_sessions", "Must be a whole number from 1")
	p.awaitMistake("computer.network_allow", "Entry 2 must be a host")
	p.accessible("mistakes")
	p.click("#card-isolated summary")
	p.awaitText("#card-isolated summary", "3 mistakes")
	p.click("#open-review")
	p.awaitFocus("#card-isolated [aria-invalid=true]")

	p.fill(screenField, "800 x 600")
	p.fill("#setting-computer-max_sessions", "16")
	p.fill(hostsField, "new.test\rpypi.test\rdocs.test")
	p.openCard("web")
	p.fill("#setting-web-tls_cert", filepath.Join(d.Dir, "missing.pem"))
	p.awaitMistake("web.tls_key", "needs web.tls_key")
	p.fill("#setting-web-tls_key", filepath.Join(d.Dir, "missing.pem"))
	p.click("#open-review")
	p.awaitMistake("web.tls_cert", "missing.pem cannot be read")
	p.awaitFocus("#setting-web-tls_cert")
	p.fill("#setting-web-tls_cert", "\b")
	p.fill("#setting-web-tls_key", "\b")

	p.click("#open-review")
	p.awaitFocus("#review")
	rig.Equal(t, "the review", strings.Join(strings.Fields(p.text("#review-rows")), " "),
		"computer.network_allow pypi.test docs.test new.test pypi.test docs.test computer.screen 1280x800 800x600")
	p.accessible("the review")
	rig.Equal(t, "the file before saving", configText(d, ""), original)
	p.click("#save")
	p.awaitText("#draft-state", "Saved. New sessions get this")
	want := strings.Replace(original, "    # for", "    - \"new.test\"\n    # for", 1) + "  screen: \"800x600\"\n"
	rig.Equal(t, "the file", configText(d, ""), want)
	rig.Equal(t, "enabled", d.Call("GET", "/api/computer", nil).Enabled, false)
	rig.Eventually(t, "processes", 0, func() int { return len(rig.Descendants(d.PID())) })
}

func TestAConflictALostReplyAndUndoKeepWhatOthersDid(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t, "  enabled: true\n"+hosts)
	d.CLI("token", "create", "leaked")
	p.fill(hostsField, "pypi.test\rdocs.test\rmine.test")
	p.fill("#setting-computer-max_hold", "5s")
	p.click("#open-review")
	p.awaitFocus("#review")
	editFile(d, "    - docs.test\n", "    - theirs.test # asked for\n    - docs.test\n  max_hold: 9s\n")
	p.click("#save")
	p.awaitText("#draft-state", "Save: not applied. The file has changed")
	p.click("#reload")
	p.awaitValue(hostsField, "pypi.test\ntheirs.test\ndocs.test\nmine.test")
	p.awaitText(rowOf("computer.max_hold"), "Somebody else has changed this too")

	p.relay.spoil("PUT /api/computer/config", losesReply)
	p.save()
	p.awaitText("#draft-state", "Save: outcome unknown.")
	p.relay.set(nil)
	p.click("#reload")
	p.awaitText("#draft-state", "No changes")

	d.CLI("token", "revoke", "leaked")
	d.CLI("disable")
	later := configText(d, "")
	p.click("#undo")
	p.awaitText("#review-rows", "mine.test")
	p.click("#save")
	p.awaitText("#draft-state", "Undone.")
	rig.Equal(t, "the file", configText(d, ""), strings.NewReplacer("    - \"mine.test\"\n", "", `"5s"`, `"9s"`).Replace(later))
	rig.Equal(t, "their entry", strings.Contains(later, "- theirs.test # asked for"), true)
	p.awaitValue(hostsField, "pypi.test\ntheirs.test\ndocs.test")
	p.awaitHidden("#undo")
}

func TestARestartIsExplainedAndADraftOutlastsIt(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t, "")
	p.becomePhone(360, 740)
	p.openCard("storage")
	p.fill("#setting-computer-evidence_max_size", "2GiB")
	p.click("#open-review")
	p.awaitText("#review-rows", "Needs a restart")
	rig.Equal(t, "the lines of the name on a phone", evaluate[int](p, `(() => {
		const [name, range] = [document.querySelector("#review-rows th"), new Range()];
		range.setStart(name, 0);
		range.setEndBefore(name.lastChild);
		return new Set([...range.getClientRects()].filter((box) => box.width).map((box) => box.top)).size;
	})()`), 1)
	p.click("#save")
	p.awaitFocus("#pending")
	p.awaitText("#pending-rows", "2GiB")
	p.awaitText("#restart-command", "serve --config "+d.Config)
	p.awaitText("#attention", "Restart pending")
	rig.Equal(t, "the page's width", evaluate[int](p, "document.documentElement.scrollWidth"), 360)
	rig.Equal(t, "the notice is cut off", evaluate[bool](p, `((notice) => notice.scrollWidth > notice.clientWidth)(
		document.querySelector("#attention"))`), false)

	p.fill(screenField, "800x600")
	d.Shutdown()
	d.Launch()
	p.fill("#token", rig.Token+"\r")
	p.awaitText("#draft-state", "1 unsaved change")
	p.awaitHidden("#pending")

	dialogs := chromedp.Events(p.chromium().ctx, cdppage.JavascriptDialogOpening)
	evaluate[int](p, "setTimeout(() => location.reload())")
	for dialog, err := range dialogs {
		rig.Must(t, err)
		rig.Equal(t, "the question", string(dialog.Type), "beforeunload")
		break
	}
	send(p.chromium(), cdppage.HandleJavaScriptDialog, cdppage.HandleJavaScriptDialogParams{Accept: true})
	p.awaitText("#draft-state", "Your unsaved draft is back.")
	p.awaitValue(screenField, "800x600")
}

func TestFormsForAnApplicationAComputerAndAToken(t *testing.T) {
	t.Parallel()
	d, p := provisioning(t, "  enabled: true\n")
	const app = "computer.apps.term"
	p.openCard("apps")
	p.click("#setting-computer-apps > .add")
	p.press("term")
	p.fill(controlOf(app+".command"), "xterm -T")
	p.click("#open-review")
	p.awaitMistake(app+".command", "each argument by itself")
	p.fill(controlOf(app+".command"), "sh")
	for _, argument := range []string{"-c", `exec xterm -T "$TITLE"`} {
		p.click(rowOf(app+".command") + " .add")
		p.press(argument)
	}
	p.click(rowOf(app+".env") + " .add")
	p.press("TITLE\thush hush")
	rig.Equal(t, "the browser stores the value", evaluate[bool](p, `JSON.stringify(sessionStorage).includes("hush")`), false)

	p.openCard("computers")
	p.click("#card-computers .entries > .add")
	p.press("small\t\tScreen\t ")
	p.fill(controlOf("computers.small.screen"), "640x480")
	p.accessible("the forms")
	p.save()
	p.awaitText("#draft-state", "Saved.")
	p.awaitFocus("#last-save") // which scrolls the page
	rig.Equal(t, "the page has the value", evaluate[bool](p,
		`[...document.querySelectorAll("input")].some((input) => input.value.includes("hush"))`), false)

	p.awaitText("#summary", "2 computers")
	p.click("#token-new")
	p.press("a b\r")
	p.awaitText("#token-message", "Create: not applied. A token's name must be")
	p.fill("#token-name", "scribe")
	p.click("#token-computers input")
	p.accessible("a new token")
	p.click("#token-submit")
	p.awaitFocus("#token-secret")
	scribe := d.With("Authorization", "Bearer "+evaluate[string](p, "document.activeElement.value"))
	p.click("#token-done")
	p.awaitValue("#token-secret", "")
	started := scribe.Session("start", obj{"computer": "small", "app": "term"})
	rig.Equal(t, "the new application on the new computer, with no restart",
		[]bool{strings.Contains(started.String(), `"width":640`), strings.Contains(started.String(), "hush hush")}, []bool{true, true})

	const row = "#token-rows [data-name=scribe] "
	p.click(row + ".change")
	p.click("#token-scopes [value=observe]")
	p.click("#token-submit")
	p.awaitText("#token-message", "are changed")
	rig.Failed(t, scribe.Tool("computer_observe", nil), "forbidden")
	p.click(row + ".wary")
	p.click(row + ".danger")
	p.awaitText("#token-message", "is revoked")
	rig.Failed(t, scribe.Session("status"), "unauthorized")
}
