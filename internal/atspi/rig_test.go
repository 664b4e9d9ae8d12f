package atspi

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/x11"
)

const (
	// testTimeout replaces the client's own, so that a busy machine fails no test.
	testTimeout = 40 * time.Second
	// Accents, CJK, and a character that is two UTF-16 units.
	mixedText = "café 测试 😀 ok"
	// The screen has room for the long menu at scale 2. If a menu opens under the pointer, GTK 3 may miss
	// xdotool's release, and it then ignores the next click within half a second.
	screen = "1800x1800x24"
)

// rig is a test's own desktop: Xvfb, Openbox, a session bus and an accessibility bus.
type rig struct {
	t      *testing.T
	home   string
	env    []string
	x      *x11.Desktop
	client *Client
}

// program is a process that lasts until its test ends.
type program struct {
	t   *testing.T
	pid int
	in  io.Writer
	out *os.File
	buf *bufio.Reader
}

func newRig(t *testing.T) *rig {
	t.Helper()
	home, err := os.MkdirTemp("", "atspi") // a test's name would make socket paths too long
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	return &rig{t: t, home: home, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "XDG_RUNTIME_DIR=" + home, "TMPDIR=" + home,
		"LC_ALL=C.UTF-8", "GSETTINGS_BACKEND=memory",
	}}
}

func startDesktop(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	display := ":" + r.start(nil, "Xvfb", "-displayfd", "1", "-screen", "0", screen, "-noreset", "-nolisten", "tcp").line()
	r.env = append(r.env, "DISPLAY="+display)
	_, address := r.startBus("session")
	r.env = append(r.env, "DBUS_SESSION_BUS_ADDRESS="+address)
	r.start(nil, "openbox", "--startup", "echo ready").awaitLine("ready")
	r.start(nil, "/usr/libexec/at-spi-bus-launcher", "--launch-immediately")
	var err error
	r.x, err = x11.Open(x11.Address{Display: display})
	check(t, err)
	t.Cleanup(func() { r.x.Close() })
	eventually(t, "the accessibility bus", func() bool { return r.x.AccessibilityBus() != "" })
	r.client = newClient(t, r.x.AccessibilityBus)
	r.client.scene = r.x.Scene
	return r
}

// startBus runs a bus that can start no service.
func (r *rig) startBus(name string) (*program, string) {
	r.t.Helper()
	config := filepath.Join(r.home, name+".conf")
	check(r.t, os.WriteFile(config, fmt.Appendf(nil, `<busconfig><listen>unix:path=%s/%s</listen><auth>EXTERNAL</auth>
		<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>
		<limit name="max_replies_per_connection">50000</limit></busconfig>`, r.home, name), 0o600))
	daemon := r.start(nil, "dbus-daemon", "--nofork", "--print-address", "--config-file", config)
	return daemon, daemon.line()
}

func newClient(t *testing.T, address func() string) *Client {
	client := New(address, func() (desktop.Scene, error) { return desktop.Scene{}, nil })
	client.timeout = testTimeout
	t.Cleanup(client.Close)
	return client
}

func (r *rig) start(env []string, name string, args ...string) *program {
	r.t.Helper()
	cmd := exec.Command(name, args...)
	cmd.Env = slices.Concat(r.env, env)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGTERM}
	out, writer, err := os.Pipe()
	check(r.t, err)
	defer writer.Close()
	complaints, err := os.CreateTemp(r.home, "stderr")
	check(r.t, err)
	defer complaints.Close()
	cmd.Stdout, cmd.Stderr = writer, complaints
	in, err := cmd.StdinPipe()
	check(r.t, err)
	check(r.t, cmd.Start())
	r.t.Cleanup(func() {
		group := -cmd.Process.Pid
		_, _ = syscall.Kill(group, syscall.SIGTERM), syscall.Kill(group, syscall.SIGCONT)
		last := time.AfterFunc(3*time.Second, func() { _ = syscall.Kill(group, syscall.SIGKILL) })
		_ = cmd.Wait()
		last.Stop()
		out.Close()
		if said, _ := os.ReadFile(complaints.Name()); r.t.Failed() && len(said) > 0 {
			r.t.Logf("%s: %.600s", name, said)
		}
	})
	return &program{t: r.t, pid: cmd.Process.Pid, in: in, out: out, buf: bufio.NewReader(out)}
}

func (p *program) line() string {
	p.t.Helper()
	check(p.t, p.out.SetReadDeadline(time.Now().Add(testTimeout)))
	line, err := p.buf.ReadString('\n')
	check(p.t, err)
	return strings.TrimSpace(line)
}

func (p *program) awaitLine(want string) {
	p.t.Helper()
	for got := p.line(); got != want; {
		got = p.line()
	}
}

// ask has form.py evaluate an expression, and returns the value in Go's notation.
func (p *program) ask(format string, args ...any) string {
	p.t.Helper()
	_, err := fmt.Fprintf(p.in, format+"\n", args...)
	check(p.t, err)
	var value any
	check(p.t, json.Unmarshal([]byte(p.line()), &value))
	return fmt.Sprint(value)
}

func (p *program) awaitClick(label string) {
	p.t.Helper()
	eventually(p.t, "a click on "+label, func() bool { return p.ask("clicked[-1:]") == "["+label+"]" })
}

// stop returns once the process has been stopped.
func (p *program) stop() {
	p.t.Helper()
	check(p.t, syscall.Kill(p.pid, syscall.SIGSTOP))
	eventually(p.t, "the process to stop", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.pid))
		return strings.Contains(string(stat), ") T ")
	})
}

func (r *rig) startForm(kind string, env ...string) *program {
	r.t.Helper()
	form := r.start(env, "/usr/bin/python3", "testdata/form.py", kind)
	form.ask("0")
	return form
}

// window waits for the process's window to have the focus.
func (r *rig) window(p *program) (window desktop.Window) {
	r.t.Helper()
	eventually(r.t, "the application's window", func() bool {
		scene, err := r.x.Scene()
		check(r.t, err)
		window, _ = scene.Focused()
		return window.PID == p.pid
	})
	return window
}

// listing is the result of Elements.
type listing struct {
	t        *testing.T
	elements []desktop.Element
	reason   string
}

func list(t *testing.T, client *Client, window desktop.Window) listing {
	elements, reason := client.Elements(t.Context(), window)
	return listing{t, elements, reason}
}

// await lists the process's focused window until it shows an element of that name.
func (r *rig) await(p *program, name string) listing {
	r.t.Helper()
	return r.awaitListing(p, "an element named "+name, func(l listing) bool { return l.has(name) })
}

func (r *rig) awaitListing(p *program, what string, ready func(listing) bool) (l listing) {
	r.t.Helper()
	found := false
	defer func() {
		if !found {
			r.t.Logf("the last listing: %v", l)
		}
	}()
	eventually(r.t, what, func() bool {
		l = list(r.t, r.client, r.window(p))
		found = ready(l)
		return found
	})
	return l
}

func (l listing) find(wanted func(desktop.Element) bool) (desktop.Element, bool) {
	if i := slices.IndexFunc(l.elements, wanted); i >= 0 {
		return l.elements[i], true
	}
	return desktop.Element{}, false
}

func (l listing) has(name string) bool {
	_, found := l.find(func(e desktop.Element) bool { return e.Name == name })
	return found
}

// get returns the last element of that name, since a label comes before its field.
func (l listing) get(name string) desktop.Element {
	l.t.Helper()
	for _, element := range slices.Backward(l.elements) {
		if element.Name == name {
			return element
		}
	}
	l.t.Fatalf("no element is named %q in %v", name, l)
	return desktop.Element{}
}

func (l listing) String() string {
	text := l.reason
	for _, e := range l.elements {
		text += fmt.Sprintf("\n%s %q %q editable=%v %v %v", e.Role, e.Name, e.Text, e.Editable, e.States, e.Bounds)
	}
	return text
}

func (r *rig) xdotool(args ...string) {
	r.t.Helper()
	cmd := exec.CommandContext(r.t.Context(), "xdotool", args...)
	cmd.Env = r.env
	if out, err := cmd.CombinedOutput(); err != nil {
		r.t.Fatalf("xdotool %v: %v: %s", args, err, out)
	}
}

func (r *rig) clickAt(p geom.Point, button int) {
	r.t.Helper()
	r.xdotool("mousemove", strconv.Itoa(p.X), strconv.Itoa(p.Y), "click", strconv.Itoa(button))
}

func (r *rig) click(element desktop.Element) {
	r.t.Helper()
	r.clickAt(element.Bounds.Center(), 1)
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for end := time.Now().Add(testTimeout); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func contains(t *testing.T, text, part string) {
	t.Helper()
	if !strings.Contains(text, part) {
		t.Errorf("%q lacks %q", text, part)
	}
}

// outcome names a Node method's result: true, false or the error's code.
func outcome(value bool, err error) string {
	if err != nil {
		return string(fault.From(err).Code)
	}
	return strconv.FormatBool(value)
}

func located(_ geom.Point, err error) string { return outcome(true, err) }

func uncovered(geom.Point, bool) *desktop.Cover { return nil }

// replace sets a field's text, and reports whether it then holds that.
func replace(t *testing.T, field desktop.Node, text string) (bool, error) {
	if err := field.Set(t.Context(), text); err != nil {
		return false, err
	}
	return field.Holds(t.Context(), text)
}
