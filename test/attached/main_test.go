// Package attached tests the daemon on a desktop that belongs to someone else.
package attached

import (
	"bufio"
	"maps"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// programVariable passes the built program to a run of these tests as root.
const programVariable = "ODIN_TEST_PROGRAM"

const python = "/usr/bin/python3"

type obj = rig.Obj

func TestMain(m *testing.M) {
	if rig.Program = os.Getenv(programVariable); rig.Program != "" {
		os.Exit(m.Run())
	}
	rig.Main(m)
}

// fixture is a session on a desktop whose receiver is focused and drawn.
type fixture struct {
	*rig.Daemon
	t        *testing.T
	desk     *rig.Desktop
	receiver rig.Receiver
}

func plainFixture(t *testing.T) *fixture {
	t.Helper()
	return fixtureOn(t, rig.NewDesktop(t, rig.DesktopOptions{}), nil)
}

func fixtureOn(t *testing.T, desk *rig.Desktop, computer obj) *fixture {
	t.Helper()
	s := &fixture{t: t, desk: desk, receiver: desk.OpenReceiver("Receiver")}
	s.Daemon = rig.Serve(t, desk.Settings(computer))
	s.Start("")
	s.AwaitPad()
	return s
}

// run is a command of the person's that has to succeed.
func run(desk *rig.Desktop, command string) {
	desk.T.Helper()
	if output, err := desk.Command("sh", "-ec", command).CombinedOutput(); err != nil {
		desk.T.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// await returns the first still observation that meets the condition.
func await(c rig.Client, what string, condition func(*rig.Reply) bool, more ...obj) (seen *rig.Reply) {
	c.T.Helper()
	met := false
	defer func() {
		if !met && seen != nil {
			keep(c.T, seen)
		}
	}()
	rig.Eventually(c.T, what, true, func() bool {
		seen = c.Observe(more...)
		return seen.Settled && condition(seen)
	})
	met = true
	return seen
}

// keep leaves the observation behind for whoever looks into a failure.
func keep(t testing.TB, seen *rig.Reply) {
	if file, err := os.CreateTemp("", "attached-*.png"); err == nil {
		defer file.Close()
		_, _ = file.Write(seen.Image.Data)
		t.Logf("the last picture is %s, of %.2500s", file.Name(), seen)
	}
}

func awaitTitle(c rig.Client, part string) *rig.Reply {
	c.T.Helper()
	return await(c, "the focus is on "+part, func(seen *rig.Reply) bool { return strings.Contains(seen.Focused().Title, part) })
}

func awaitElement(c rig.Client, name string) *rig.Reply {
	c.T.Helper()
	return awaitMatch(c, name, func(e rig.Element) bool { return e.Name == name })
}

// awaitMatch wants the element twice running: an observation's windows are older than its elements.
func awaitMatch(c rig.Client, what string, matches func(rig.Element) bool) *rig.Reply {
	c.T.Helper()
	var before, now bool
	return await(c, "an element for "+what, func(seen *rig.Reply) bool {
		before, now = now, slices.ContainsFunc(seen.Elements, matches)
		return before && now
	}, obj{"elements": true})
}

func (s *fixture) awaitText(field, want string) {
	s.t.Helper()
	rig.Eventually(s.t, "the text of "+field, want, func() string { return s.receiver.Received().Text(field) })
}

func (s *fixture) awaitClicks(want ...[3]int) {
	s.t.Helper()
	rig.Eventually(s.t, "the clicks", want, func() [][3]int { return s.receiver.Received().Clicks() })
}

func (s *fixture) awaitKeys(want ...string) {
	s.t.Helper()
	rig.Eventually(s.t, "the keys", want, func() []string { return s.receiver.Received().Names("key_down") })
}

// nothingArrived sends a key and a click, which any earlier input would have preceded.
func (s *fixture) nothingArrived() {
	s.t.Helper()
	seen := s.AwaitPad()
	s.Do(seen, rig.Key("End"), seen.At(7, 9, click))
	s.awaitKeys("End")
	s.awaitClicks([3]int{1, 7, 9})
}

var click = obj{"op": "click"}

func clickOn(element rig.Element) obj { return obj{"op": "click", "element": element.ID} }

func with(base, more obj) obj {
	joined := maps.Clone(base)
	maps.Copy(joined, more)
	return joined
}

func interrupted(t testing.TB, reply *rig.Reply, code string, steps ...string) {
	t.Helper()
	if reply == nil {
		t.Fatal("the act gave no reply")
	}
	rig.Failed(t, reply, code)
	rig.Equal(t, "the receipt", slices.Concat([]string{reply.Status, reply.Input}, reply.StepStatuses()),
		slices.Concat([]string{"interrupted", "released"}, steps))
}

func titles(seen *rig.Reply) (all []string) {
	for _, window := range seen.Windows {
		all = append(all, window.Title)
	}
	return all
}

// startServer runs a server until the test ends, and returns the first
// line that it prints.
func startServer(desk *rig.Desktop, argv ...string) string {
	desk.T.Helper()
	server := desk.Command(argv...)
	output, err := server.StdoutPipe()
	rig.Must(desk.T, err)
	rig.Must(desk.T, server.Start())
	desk.T.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGTERM) // so that it removes its socket
		_ = server.Wait()
	})
	line, err := bufio.NewReader(output).ReadString('\n')
	rig.Must(desk.T, err)
	return strings.TrimSpace(line)
}

// onDisplay returns a desktop that shares the host's home folder.
func onDisplay(host *rig.Desktop, number string) *rig.Desktop {
	inner := *host
	inner.Display = ":" + number
	inner.Env = append(slices.Clone(host.Env), "DISPLAY="+inner.Display)
	return &inner
}

// nestedDesktop is Xephyr, which can rotate, and whose own keyboard and mouse
// are fed by input on the host. It fills the host's screen.
func nestedDesktop(t *testing.T) (inner, host *rig.Desktop) {
	t.Helper()
	host = rig.NewDesktop(t, rig.DesktopOptions{Size: "1100x1100"})
	inner = onDisplay(host,
		startServer(host, "Xephyr", "-displayfd", "1", "-screen", "1000x800x24", "-noreset", "-nolisten", "tcp", "-no-host-grab"))
	host.AwaitFocus("Xephyr")
	// The accessibility bus announces itself on the display of the session bus that starts it.
	inner.Env = append(inner.Env,
		"DBUS_SESSION_BUS_ADDRESS="+startServer(inner, "dbus-daemon", "--session", "--nofork", "--print-address=1"))
	inner.Spawn("openbox")
	rig.Eventually(t, "the window manager runs", true, func() bool {
		return strings.Contains(inner.Shell("xprop -root _NET_SUPPORTING_WM_CHECK"), "window id")
	})
	return inner, host
}
