package panel_test

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/chromedp/chromedp/kb"

	"odin-computerd/test/rig"
)

// audited returns how often the daemon has done that.
func audited(d *rig.Daemon, event string) int {
	d.T.Helper()
	trail, _ := d.CLI("audit", "list", "--json")
	return strings.Count(trail, `"`+event+`"`)
}

func TestATypedRejectionReadsNotApplied(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"max_sessions": 1})
	d.Start("")
	refusal := d.Admin("try", nil).Error
	p := signedIn(t, d)
	p.click("#try-start")
	p.awaitText("#notices", "New desktop: not applied.")
	p.awaitText("#notices", refusal.Remedy)
	p.awaitText("#lifecycle", "Enabled")
	rig.Equal(t, "requests", p.relay.count("POST /api/computer/try"), 1)
}

func TestALostReplyReadsOutcomeUnknown(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	seen := d.Start("")
	p := signedIn(t, d)
	for _, command := range []struct{ route, button, place, says string }{
		{"renew", "#renew", "#notices", "Renew: outcome unknown."},
		{"pause", "#pause-all", "#emergency-outcome", "Pause: outcome unknown."},
	} {
		line := "POST /api/computer/" + command.route
		p.relay.spoil(line, garbled)
		p.click(command.button)
		p.awaitText(command.place, command.says)
		p.relay.set(nil)
		p.relay.awaitRefresh(t)
		rig.Equal(t, "requests to "+command.route, p.relay.count(line), 1)
		p.awaitText(command.place, command.says)
	}
	p.awaitText("#session-state", "Paused")
	awaitState(d, seen.SessionID, "paused")
}

// Chromium itself sends a request again when a connection that it had kept open breaks.
func TestWhatTheBrowserRepeatsIsDoneOnce(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	d.Start("")
	p := signedIn(t, d)
	p.relay.spoil("POST /api/computer/renew", losesReply)
	p.click("#renew")
	p.awaitText("#notices", "Renew: outcome unknown.")
	rig.Equal(t, "renewals", audited(d, "operator.renew"), 1)

	// Those connections are gone. These requests leave new ones open.
	evaluate[bool](p, `Promise.all([1, 2, 3, 4, 5, 6].map(async (n) => (await fetch("health?" + n)).text())).then(() => true)`)
	lost := false
	p.relay.set(func(r *http.Request) treatment {
		if lost || r.Method != "POST" {
			return passes
		}
		lost = true
		return losesReply
	})
	p.click("#stop-all")
	p.awaitText("#emergency-outcome", "Stopped 1 session.")
	rig.Equal(t, "requests and stops", [2]int{p.relay.count("POST /api/computer/stop"), audited(d, "operator.stop")}, [2]int{2, 1})
}

func TestWhenTheDaemonGoesAwayItsStatusIsHistorical(t *testing.T) {
	t.Parallel()
	d, seen := rig.Isolated(t, nil)
	p := signedIn(t, d)
	p.awaitPad(seen, red)
	family := rig.Descendants(d.PID())
	d.Kill()
	p.awaitText("#lifecycle", "Historical")
	p.awaitText("#summary", "not now")
	p.awaitText("#session-task", "a test")
	p.awaitText("#session-state", "Was active")
	p.awaitPad(seen, "0,0,0,0")
	for _, grant := range []string{"#renew", "#resume", "#take-over", "#try-start"} {
		rig.Equal(t, grant+" is usable", p.usable(grant), false)
	}
	p.click("#stop-all")
	p.awaitText("#emergency-outcome", "Stop: outcome unknown.")

	rig.Eventually(t, "processes left", nil, func() []rig.Process { return rig.Survivors(family) })
	d.Launch()
	p.awaitFocus("#token")
	p.press(rig.Token + kb.Enter)
	p.awaitText("#lifecycle", "Enabled")
	p.awaitText("#facts", "The daemon restarted")
	rig.Equal(t, "stops", audited(d, "operator.stop"), 0)
}

func TestACrashedWorkersLastOutputIsShown(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	d.Start("")
	p := signedIn(t, d)
	p.awaitText("#session-state", "Active")
	d.Process("worker").Signal(syscall.SIGQUIT)
	p.awaitText("#diagnostics", "goroutine")
}

func TestThePageReadsOnWithoutItsEventStream(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	p := signedIn(t, d)
	p.relay.spoil("GET /api/computer/events", refused)
	p.reload()
	p.relay.awaitRefresh(t)
	p.awaitText("#lifecycle", "Enabled")
	d.CLI("disable")
	p.awaitText("#lifecycle", "Disabled")
}
