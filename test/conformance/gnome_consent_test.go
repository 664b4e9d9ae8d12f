package conformance

import (
	"fmt"
	"image"
	"os"
	"strings"
	"sync"
	"testing"

	"odin-computerd/test/rig"
)

// How a session on GNOME is granted, and how the desktop ends it.

const gnomeExtension = "scope@odin-computerd"

func init() {
	onStack("Doctor", doctorKnowsGNOME, "gnome")
	onStack("CancelledDialog", aCancelledDialogIsADenial, "gnome")
	onStack("SharingWithoutInteraction", sharingWithoutInteractionIsRefused, "gnome")
	onStack("IgnoredDialog", anIgnoredDialogIsWithdrawn, "gnome")
	onStack("StopOnTheDesktop", theTopBarsStopEndsTheSession, "gnome")
	onStack("StreamGone", aStreamThatGoesEndsTheSession, "gnome")
	onStack("ExtensionDisabled", thereIsNoSessionWithoutTheExtension, "gnome")
	if os.Getenv("LAB_SHELL_EVAL") != "" {
		onStack("LockedMode", theLockedModeBlocksInput, "gnome")
	}
}

func doctorKnowsGNOME(t *testing.T) {
	output, status := configured(t, nil).CLI("doctor")
	for _, want := range []string{"with " + gnomeExtension, "RemoteDesktop portal", "released what a killed sender held"} {
		if !strings.Contains(output, want) || status != 0 {
			t.Errorf("want %q, got status %d and:\n%s", want, status, output)
		}
	}
}

func (s *fixture) askGNOME() {
	s.t.Helper()
	rig.Equal(s.t, "the state", s.Session("start", rig.Obj{"task": "a test"}).State, "awaiting_consent")
	inGNOMEDialog(s.t, "shown")
	rig.Failed(s.t, s.Tool("computer_observe", rig.Obj{}), "awaiting_consent")
}

// awaitClosed returns the status of a session that has ended cleanly, for that reason.
func (s *fixture) awaitClosed(reason string) (status *rig.Reply) {
	s.t.Helper()
	rig.Eventually(s.t, "the state", "closed", func() string {
		status = s.Session("status")
		return status.State
	})
	rig.Equal(s.t, "the end's reason", status.EndReason, reason)
	rig.Equal(s.t, "cleanup is complete", status.Cleanup.Complete, true)
	return status
}

func requireRemedy(t *testing.T, reply *rig.Reply, code, remedy string) {
	t.Helper()
	rig.Failed(t, reply, code)
	rig.Equal(t, fmt.Sprintf("the remedy of %+v has %q", *reply.Error, remedy), strings.Contains(reply.Error.Remedy, remedy), true)
}

func aCancelledDialogIsADenial(t *testing.T) {
	s := serve(t, nil)
	s.askGNOME()
	status, _ := s.CLI("status")
	rig.Equal(t, "status sends the operator to the dialog: "+status, strings.Contains(status, "Answer the dialog on the desktop"), true)
	inGNOMEDialog(t, "Cancel", "gone")
	requireRemedy(t, s.awaitClosed("consent_denied"), "consent_denied", "The user declined")
}

func sharingWithoutInteractionIsRefused(t *testing.T) {
	s := serve(t, nil)
	s.askGNOME()
	inGNOMEDialog(t, "Share", "gone")
	requireRemedy(t, s.awaitClosed("consent_denied"), "consent_denied", "allow remote interaction")
}

func anIgnoredDialogIsWithdrawn(t *testing.T) {
	s := serve(t, rig.Obj{"session_deadline": "25s"})
	s.askGNOME()
	s.awaitClosed("consent_timeout")
	inGNOMEDialog(t, "gone")
}

// findStopButton returns the extent of the orange in the top bar.
func findStopButton(picture image.Image) (button image.Rectangle) {
	for y := range 32 {
		for x := range picture.Bounds().Dx() {
			if red, green, blue, _ := picture.At(x, y).RGBA(); red > 0xe000 && green > 0x5000 && green < 0x9000 && blue < 0x2000 {
				button = button.Union(image.Rect(x, y, x+1, y+1))
			}
		}
	}
	return button
}

func theTopBarsStopEndsTheSession(t *testing.T) {
	s := attach(t)
	button := findStopButton(s.seen.Picture(t))
	rig.Equal(t, "the top bar shows that the screen is shared", button.Empty(), false)
	hands := newGNOMEDevices(t)
	hands.nudge(button.Min.X+button.Dx()/2-s.seen.Pointer.X, button.Min.Y+button.Dy()/2-s.seen.Pointer.Y)
	hands.call("NotifyPointerButton", int32(gnomeButtonLeft), true)
	// The press may stop this remote desktop too, before its release.
	hands.session.Call(mutterRemote+".Session.NotifyPointerButton", 0, int32(gnomeButtonLeft), false)
	s.awaitClosed("desktop_lost")
	rig.Failed(t, s.Act(s.seen, rig.Type("a")), "session_closed")
	rig.Equal(t, "keys at the receiver", s.received().Names("key_down"), nil)
}

func aStreamThatGoesEndsTheSession(t *testing.T) {
	s := attach(t)
	node := onGNOME(t, "sh", "-c", `pw-dump | jq '.[] | select(.info.props["media.class"] == "Stream/Output/Video") | .id'`)
	drag := s.hold()
	onGNOME(t, "pw-cli", "destroy", node)
	<-drag.reply
	s.awaitClosed("desktop_lost")
	rig.Eventually(t, "held", 0, s.held)
}

// Without GDM there is no lock screen, so the shell is put into the mode that one
// would put it in. A shell with real monitors also stops sharing then.
func theLockedModeBlocksInput(t *testing.T) {
	s := attach(t)
	shell := gnomeBus(t).Object("org.gnome.Shell", "/org/gnome/Shell")
	changeMode := func(change string) {
		rig.Must(t, shell.Call("org.gnome.Shell.Eval", 0, "Main.sessionMode."+change+"('unlock-dialog')").Err)
	}
	changeMode("pushMode")
	unlock := sync.OnceFunc(func() { changeMode("popMode") })
	defer unlock()
	seen := s.Observe()
	rig.Equal(t, "the blocker", seen.InputBlocker, "screen_locked")
	rig.Refused(t, s.Act(seen, rig.Type("a")), "screen_locked")
	report := gnomeReport(t)
	rig.Equal(t, "the report "+report+" ends with the lock", strings.HasSuffix(report, `"locked":true,"blanked":false}`), true)
	s.Session("stop")
	rig.Failed(t, s.Session("start", rig.Obj{"task": "a test", "wait_s": 30}), "screen_locked")
	unlock()
	s.start()
	s.requireOnlyTyped("Receiver")
}

func thereIsNoSessionWithoutTheExtension(t *testing.T) {
	s := attach(t)
	diagnosis := func() string { output, _ := s.CLI("doctor"); return output }
	t.Cleanup(func() {
		rig.Eventually(t, "the extension is back", true,
			func() bool { return s.desk.Shell("busctl --user list | grep OdinComputerd") != "" })
	})
	setGNOME(t, "org.gnome.shell", "enabled-extensions", "[]")
	s.awaitClosed("desktop_lost")
	requireRemedy(t, s.Session("start", rig.Obj{"task": "a test"}), "desktop_unavailable", "gnome-extensions enable "+gnomeExtension)
	rig.Equal(t, "doctor names the extension", strings.Contains(diagnosis(), "gnome-extensions enable "+gnomeExtension), true)

	impostor := gnomeBus(t)
	defer impostor.Close()
	_, err := impostor.RequestName("org.gnome.Shell.Extensions.OdinComputerd", 0)
	rig.Must(t, err)
	requireRemedy(t, s.Session("start", rig.Obj{"task": "a test"}), "desktop_unavailable", "busctl --user status")
	_, err = impostor.ReleaseName("org.gnome.Shell.Extensions.OdinComputerd")
	rig.Must(t, err)
}
