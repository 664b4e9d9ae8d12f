// Package panel_test uses the panel as an operator would, in Chromium, against real daemons and desktops.
package panel_test

import (
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) { rig.Main(m) }

// sessionOf returns what the daemon itself says of a session.
func sessionOf(d *rig.Daemon, id string) *rig.Reply {
	d.T.Helper()
	for _, session := range d.Call("GET", "/api/computer", nil).Sessions {
		if session.SessionID == id {
			return session
		}
	}
	d.T.Fatalf("session %s is not listed", id)
	return nil
}

func awaitState(d *rig.Daemon, id, state string) {
	d.T.Helper()
	rig.Eventually(d.T, "the session's state", state, func() string { return sessionOf(d, id).State })
}

// awaitGrants waits out the moments after an agent's input on a person's desktop, in which nothing is granted.
func awaitGrants(d *rig.Daemon) {
	d.T.Helper()
	rig.Eventually(d.T, "the refusal of a grant", "", func() string { return d.Admin("enabled", obj{"enabled": true}).Code() })
}
