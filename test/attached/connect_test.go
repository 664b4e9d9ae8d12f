package attached

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// diagnose returns doctor's findings by check, each as its level, message and remedy.
func diagnose(d *rig.Daemon) (findings map[string]string, status int) {
	d.T.Helper()
	command := d.Command("doctor", "--json")
	output, _ := command.Output() // the status is returned
	var report struct {
		Findings []struct{ Check, Level, Message, Remedy string }
	}
	rig.Must(d.T, json.Unmarshal(output, &report))
	findings = map[string]string{}
	for _, f := range report.Findings {
		findings[f.Check] = f.Level + ": " + f.Message + " " + f.Remedy
	}
	return findings, command.ProcessState.ExitCode()
}

// cannotAttach requires start and doctor to give the same cause and remedy.
func cannotAttach(t *testing.T, d *rig.Daemon, code, cause, remedy string) {
	t.Helper()
	reply := d.Session("start", obj{"task": "a test"})
	rig.Failed(t, reply, code)
	rig.Contains(t, reply.Error.Message, cause)
	rig.Contains(t, reply.Error.Remedy, remedy)
	findings, status := diagnose(d)
	rig.Equal(t, "doctor's status", status, 1)
	rig.Equal(t, "doctor's finding", findings["desktop"], "fail: "+reply.Error.Message+" "+reply.Error.Remedy)
}

func TestXauthority(t *testing.T) {
	t.Parallel()
	const cookie = "00112233445566778899aabbccddeeff"
	dir := rig.TempDir(t)
	write := func(name, display, cookie string) string {
		path := filepath.Join(dir, name)
		rig.Must(t, exec.Command("xauth", "-f", path, "add", display, ".", cookie).Run())
		return path
	}
	// The server takes every cookie in its file. For clients, an entry without a number fits any display.
	anyDisplay := filepath.Join(dir, "any")
	add := exec.Command("xauth", "-f", anyDisplay, "nmerge", "-")
	add.Stdin = strings.NewReader("ffff 0000  0000  0012 4d49542d4d414749432d434f4f4b49452d31 0010 " + cookie + "\n")
	rig.Must(t, add.Run())
	desk := rig.NewDesktop(t, rig.DesktopOptions{ServerFlags: []string{"-auth", anyDisplay}, Env: []string{"XAUTHORITY=" + anyDisplay}})
	write("right", ":9999", strings.Repeat("ab", 16))
	right := write("right", desk.Display, cookie)

	for name, c := range map[string]struct{ file, cause string }{
		"wrong":           {write("wrong", desk.Display, strings.Repeat("ab", 16)), "refused the connection"},
		"another display": {write("other", ":9999", cookie), "no MIT-MAGIC-COOKIE-1"},
		"missing":         {filepath.Join(dir, "missing"), "cannot be read"},
		"a folder":        {dir, "cannot be read"},
		"blank":           {"", "refused the connection"},
	} {
		t.Run(name, func(t *testing.T) {
			d := rig.Serve(t, desk.Settings(obj{"xauthority": c.file}))
			rig.Must(t, os.Link(right, filepath.Join(d.Dir, ".Xauthority"))) // in the daemon's home
			cannotAttach(t, d, "desktop_unavailable", c.cause, "computer.xauthority")
			rig.Equal(t, "the cookie is logged", strings.Contains(d.Log(), cookie), false)
		})
	}
	s := fixtureOn(t, desk, obj{"xauthority": right})
	s.Do(s.Observe(), rig.Type("let in"))
	s.awaitText("notes", "let in")
}

func TestXwaylandIsRefused(t *testing.T) {
	t.Parallel()
	home := rig.TempDir(t)
	host := &rig.Desktop{
		T: t, Dir: home, Env: []string{"PATH=/usr/bin:/bin", "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "WAYLAND_DISPLAY=wayland-test"},
	}
	host.Spawn("weston", "--backend=headless-backend.so", "--shell=kiosk-shell.so", "--socket=wayland-test", "--no-config")
	rig.Eventually(t, "weston listens", "yes", func() string { return host.Shell("test -S wayland-test && echo yes") })
	desk := onDisplay(host, startServer(host, "Xwayland", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "-shm"))
	cannotAttach(t, rig.Serve(t, desk.Settings(nil)), "unsupported", "Xwayland", "X11 (Xorg) session")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	desk := rig.NewDesktop(t, rig.DesktopOptions{})
	d := rig.Configure(t, nil, desk.Settings(nil))
	findings, status := diagnose(d)
	rig.Equal(t, "the status", status, 0)
	rig.Contains(t, findings["desktop"], "ok: "+desk.Display+", with screen (1280×800)")
	rig.Contains(t, findings["readiness"], "warn: no application has the focus")
	rig.Contains(t, findings["consent"], "without asking")

	s := &fixture{d, t, desk, desk.OpenReceiver("Receiver")}
	d.Launch()
	d.Start("")
	findings, status = diagnose(d)
	rig.Equal(t, "the status during a session", status, 0)
	rig.Contains(t, findings["desktop"], "a session is using")
	s.nothingArrived()
}

func TestOneSessionADesktop(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	other := rig.Serve(t, s.desk.Settings(obj{"display": "unix" + s.desk.Display + ".0"}))
	rig.Failed(t, other.Session("start", obj{"task": "a test"}), "session_busy")
	s.nothingArrived()
	s.Session("stop")
	other.Do(other.Start(""), rig.Type("next"))
	s.awaitText("notes", "next")
}

func TestNothingIsCreatedOrChanged(t *testing.T) {
	t.Parallel()
	desk := rig.NewDesktop(t, rig.DesktopOptions{})
	s := &fixture{t: t, desk: desk, receiver: desk.OpenReceiver("Receiver")}
	// The core keyboard's description depends on the device that was used last.
	run(desk, "setxkbmap us,de; xdotool key shift mousemove 5 5")
	person := newBystander(desk)
	person.lock(locks{capsAndNumLock, 1})
	// The receiver and the window manager make windows for their own reasons, so clients are compared.
	survey := func() []any {
		return []any{person.locks(), desk.Shell("xwininfo -root -tree | sed -nE 's/^ *(0x[0-9a-f]+)[0-9a-f]{5} .*/\\1/p' | sort -u"),
			desk.Shell("(xinput list; xset q; xmodmap -pp; xkbcomp $DISPLAY -) | cksum")}
	}
	before := survey()
	s.Daemon = rig.Serve(t, desk.Settings(nil))
	s.Start("")
	seen := s.AwaitPad()
	s.Do(seen, rig.Type("zÄ@1"), rig.Key("ctrl+a"), seen.At(50, 50, click))
	s.awaitText("notes", "zÄ@1")
	rig.Equal(t, "the desktop during the session", survey(), before)
	rig.Equal(t, "cleanup is complete", s.Session("stop").Cleanup.Complete, true)
	rig.Equal(t, "the desktop after it", survey(), before)
}

func TestLeftHandedPointer(t *testing.T) {
	t.Parallel()
	for name, swap := range map[string]string{
		"core":   "xmodmap -e 'pointer = 3 2 1 5 4'",
		"device": "xinput set-button-map 'Virtual core XTEST pointer' 3 2 1 5 4",
	} {
		t.Run(name, func(t *testing.T) {
			s := plainFixture(t)
			run(s.desk, swap)
			seen := s.Observe()
			s.Do(seen, seen.At(10, 20, click), seen.At(60, 20, obj{"op": "click", "button": "right"}),
				seen.At(60, 20, obj{"op": "scroll", "direction": "down", "amount": 1}),
				obj{"op": "drag", "points": []obj{seen.At(100, 30, nil), seen.At(200, 30, nil)}})
			s.awaitClicks([3]int{1, 10, 20}, [3]int{3, 60, 20}, [3]int{1, 100, 30})
			rig.Equal(t, "the wheel", s.receiver.Received().Names("scroll"), []string{"down"})
			rig.Equal(t, "held", s.desk.Held(), nil)
		})
	}
}
