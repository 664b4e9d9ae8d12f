package panel_test

import (
	"net/http"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// beginLongAct returns once an act has typed "a". Unless it is cut short, it types "b" much later.
func beginLongAct(d *rig.Daemon, seen *rig.Reply, received func() rig.Events) (requireCutShort func()) {
	d.T.Helper()
	reply := d.Begin(seen, nil, rig.Type("a"), rig.Wait(30_000), rig.Type("b"))
	rig.Eventually(d.T, "the text", "a", func() string { return received().Text("notes") })
	return func() {
		d.T.Helper()
		rig.Equal(d.T, "the act's status", (<-reply).Status, "interrupted")
		awaitState(d, seen.SessionID, "closed")
		rig.Equal(d.T, "the end's reason", sessionOf(d, seen.SessionID).EndReason, "operator_stopped")
		rig.Equal(d.T, "the text", received().Text("notes"), "a")
	}
}

func TestStopInMidAction(t *testing.T) {
	t.Parallel()
	d, seen, _, receiver := rig.Attached(t, nil)
	p := signedIn(t, d)
	requireCutShort := beginLongAct(d, seen, receiver.Received)
	p.awaitText("#actions", "In flight")
	p.click("#stop-all")
	p.awaitText("#emergency-outcome", "Stopped 1 session.")
	requireCutShort()
	p.awaitText("#actions", "Interrupted")
	p.awaitText("#facts", "An operator stopped it")
	p.awaitText("#cleanup-state", "Complete")

	awaitGrants(d)
	if d.Session("start", obj{"task": "again"}).Error == nil {
		t.Fatal("a stopped chat started another session")
	}
	p.click("#lift-hold")
	p.awaitHidden("#held")
	d.Start("")
}

func TestTheStopShortcutOvertakesHangingRequests(t *testing.T) {
	t.Parallel()
	d, seen, _, receiver := rig.Attached(t, nil)
	p := signedIn(t, d)
	p.awaitText("#live-state", "Live")
	p.relay.set(func(r *http.Request) treatment {
		if r.URL.Path == "/api/computer/stop" {
			return passes
		}
		return hangs
	})
	p.click("#renew")
	p.relay.awaitOpen(t, 1, hangs, "/renew")
	p.click("nav [href='#health']")
	p.click("#run-doctor")
	// More of them than the browser has connections.
	for range 7 {
		p.shortcut("P")
	}
	p.relay.awaitOpen(t, 1, hangs, "/pause")
	p.relay.awaitOpen(t, 1, hangs, "/api/computer")
	requireCutShort := beginLongAct(d, seen, receiver.Received)
	p.shortcut("S")
	p.awaitText("#emergency-outcome", "Stopped 1 session.")
	requireCutShort()
}

func TestStopWorksWhenThePageHasNotLoaded(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	seen := d.Start("")
	p := signedIn(t, d)
	p.relay.set(func(r *http.Request) treatment {
		if strings.HasSuffix(r.URL.Path, "/main.js") {
			return hangs
		}
		return passes
	})
	evaluate[bool](p, "location.reload(), true")
	p.relay.awaitOpen(t, 1, hangs, "/main.js")
	rig.Eventually(t, "the session's state", "closed", func() string {
		p.click("#stop-all")
		return sessionOf(d, seen.SessionID).State
	})
	p.awaitText("#lifecycle", "Connecting")
}

func TestASessionsOwnStopOvertakesAHangingCommand(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	id := d.Start("").SessionID
	p := signedIn(t, d)
	p.relay.spoil("POST /api/computer/renew", hangs)
	p.click("#renew")
	p.relay.awaitOpen(t, 1, hangs, "/renew")
	p.click("#stop")
	awaitState(d, id, "closed")
}
