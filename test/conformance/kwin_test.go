package conformance

import (
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func init() {
	stacks["kwin"] = stack{
		settings: func(desk *rig.Desktop) rig.Obj {
			ensureKWinLocks(desk.T)
			return rig.Obj{
				"environment": "existing_session", "platform": "wayland", "wayland_backend": "portal", "wayland_release": "survivor",
				"wayland_bus_address": kwinAddress().Bus, "wayland_display": kwinAddress().Display,
			}
		},
		share: shareOnKDE, afterDeath: "acknowledged", tellsPointer: true, tellsMenus: true, needsEverySurvivor: true,
	}
	// KWin casts no screen without a display device, so only the guest can have a session.
	labs = append(labs,
		lab{name: "kwin", stack: "kwin", tests: "TestDesktop"},
		lab{name: "kwin-locked", stack: "kwin", tests: "TestDesktop/LockScreen", env: []string{"LAB_MAY_LOCK=1"}})
	onStack("Doctor", doctorKnowsKWin, "kwin")
	onStack("Windows", kwinTellsWhereInputLands, "kwin")
	onStack("Locks", kwinTellsTheLayoutAndLocks, "kwin")
	onStack("Grabs", kwinTellsWhenItHasTheKeys, "kwin")
	onStack("Script", onlyKWinsScriptIsBelieved, "kwin")
	if os.Getenv("LAB_QEMU") != "" {
		onStack("Person", theKDEPersonsKeyboardCounts, "kwin")
	}
	if os.Getenv("LAB_MAY_LOCK") != "" { // nobody can unlock it again
		onStack("LockScreen", kwinTellsOfTheLockScreen, "kwin")
	}
}

func doctorKnowsKWin(t *testing.T) {
	doctor := func(more rig.Obj, wanted ...string) {
		t.Helper()
		settings := stacks["kwin"].settings(rig.LabDesktop(t))
		for key, value := range more {
			settings[key] = value
		}
		output, _ := rig.Configure(t, nil, settings).CLI("doctor")
		for _, want := range wanted {
			if !strings.Contains(output, want) {
				t.Errorf("with %v, doctor does not say %q:\n%s", more, want, output)
			}
		}
	}
	doctor(nil, "KWin 6.", "with odin-scope and the lock keys' state", "only our own recovery")
	doctor(rig.Obj{"wayland_display": ""}, "Set computer.wayland_display")
	doctor(rig.Obj{"wayland_display": os.Getenv("XDG_RUNTIME_DIR") + "/pipewire-0"}, "is not the Wayland socket of KWin")
}

func theKDEPersonsKeyboardCounts(t *testing.T) {
	s := attach(t)
	newKDEPerson(t).switchToGermanWithCapsLock()
	s.awaitPad("Receiver")
	s.do(rig.Type("zY@ä€1/"))
	s.requireText("notes", "zY@ä€1/")

	hold := s.desk.Command("sh", "-c", "$LAB_QEMU sendkey shift 20000")
	rig.Must(t, hold.Run())
	rig.Eventually(t, "the person's Shift is down", true, func() bool { return s.held() > 0 })
	rig.Refused(t, s.Act(s.seen, rig.Type("b")), "human_input_overlap")
	rig.Eventually(t, "held", 0, s.held)
	s.requireText("notes", "zY@ä€1/")
}
