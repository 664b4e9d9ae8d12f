package rig

import (
	"bufio"
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// DesktopOptions vary a Desktop. The zero value is a plain one.
type DesktopOptions struct {
	Size          string   // default 1280x800
	ServerFlags   []string // more for Xvfb
	Display       string   // a server that already runs, in place of Xvfb
	WindowManager string   // default openbox
	Env           []string // more for every program on it
	// Credential runs the desktop as another user.
	Credential *syscall.Credential
}

// Desktop stands in for a person's: Xvfb, a session bus and a window manager.
type Desktop struct {
	T       testing.TB
	Dir     string // the person's home
	Display string // empty on Wayland, like Server
	Server  Process
	Env     []string

	credential *syscall.Credential
}

// NewDesktop returns a desktop with no window on it.
func NewDesktop(t testing.TB, options DesktopOptions) *Desktop {
	t.Helper()
	d := &Desktop{T: t, Dir: TempDir(t), credential: options.Credential}
	if user := options.Credential; user != nil {
		Must(t, os.Chown(d.Dir, int(user.Uid), int(user.Gid)))
	}
	d.Env = append([]string{
		"PATH=/usr/bin:/bin", "LANG=C.UTF-8", "HOME=" + d.Dir, "XDG_RUNTIME_DIR=" + d.Dir, "GIO_USE_VFS=local", "GSETTINGS_BACKEND=keyfile",
	}, options.Env...)
	if d.Display = options.Display; d.Display == "" {
		var number string
		d.Server, number = d.announcing(append([]string{"Xvfb", "-displayfd", "1", "-screen", "0", cmp.Or(options.Size, "1280x800") + "x24",
			"-noreset", "-nolisten", "tcp"}, options.ServerFlags...)...)
		d.Display = ":" + number
	}
	d.Env = append(d.Env, "DISPLAY="+d.Display)
	_, bus := d.announcing("dbus-daemon", "--session", "--nofork", "--print-address=1")
	d.Env = append(d.Env, "DBUS_SESSION_BUS_ADDRESS="+bus)
	if manager := cmp.Or(options.WindowManager, "openbox"); manager != "openbox" {
		d.Spawn(manager)
	} else { // it may never show a window that comes during its start
		started := filepath.Join(d.Dir, ".openbox-started")
		d.Spawn(manager, "--startup", "touch "+started)
		Eventually(t, "Openbox has started", true, func() bool { return os.Remove(started) == nil })
	}
	Eventually(t, "the window manager runs", true,
		func() bool { return strings.Contains(d.Shell("xprop -root _NET_SUPPORTING_WM_CHECK"), "window id") })
	return d
}

// LabDesktop returns the Wayland desktop inside which the test runs, with a new home folder.
func LabDesktop(t testing.TB) *Desktop {
	t.Helper()
	d := &Desktop{T: t, Dir: TempDir(t)}
	d.Env = append(os.Environ(), "HOME="+d.Dir, "XDG_CONFIG_HOME=", "XDG_DATA_HOME=", "XDG_STATE_HOME=", "GIO_USE_VFS=local")
	return d
}

// Command returns a program that would run on the desktop.
func (d *Desktop) Command(argv ...string) *exec.Cmd {
	command := exec.Command(argv[0], argv[1:]...)
	command.Env, command.Dir, command.SysProcAttr = d.Env, d.Dir, &syscall.SysProcAttr{Setpgid: true, Credential: d.credential}
	return command
}

func (d *Desktop) start(command *exec.Cmd) Process {
	d.T.Helper()
	Must(d.T, command.Start())
	process := inspect(command.Process.Pid)
	d.T.Cleanup(func() {
		// Politely for the server, which then removes its socket and lock.
		if command.Args[0] == "Xvfb" {
			process.Signal(syscall.SIGTERM)
			process.Signal(syscall.SIGCONT)
		} else {
			_ = syscall.Kill(-process.PID, syscall.SIGKILL)
		}
		_ = command.Wait()
	})
	return process
}

// announcing starts a service, and returns the line by which it says that it is ready.
func (d *Desktop) announcing(argv ...string) (Process, string) {
	d.T.Helper()
	command := d.Command(argv...)
	output, err := command.StdoutPipe()
	Must(d.T, err)
	process := d.start(command)
	line, err := bufio.NewReader(output).ReadString('\n')
	Must(d.T, err)
	return process, strings.TrimSpace(line)
}

// Spawn starts a program on the desktop. Its process group ends with the test.
func (d *Desktop) Spawn(argv ...string) Process {
	d.T.Helper()
	return d.start(d.Command(argv...))
}

// Shell runs a command as the person would, and returns its output whatever its status.
func (d *Desktop) Shell(command string) string {
	output, _ := d.Command("sh", "-c", command).Output()
	return strings.TrimSpace(string(output))
}

// AwaitFocus waits until the focused window's title contains that text.
func (d *Desktop) AwaitFocus(title string) {
	d.T.Helper()
	Eventually(d.T, "the focus is on "+title, true, func() bool {
		return strings.Contains(d.Shell("xdotool getactivewindow getwindowname"), title)
	})
}

// Receiver is one receiver window on a Desktop.
type Receiver struct {
	Process
	log string
}

// OpenReceiver returns once a receiver with that title has the focus.
func (d *Desktop) OpenReceiver(title string) Receiver {
	d.T.Helper()
	log := filepath.Join(d.Dir, title+".jsonl")
	receiver := Receiver{d.Spawn(python, "-c", receiverSource, log, title), log}
	if d.Display != "" {
		d.AwaitFocus(title)
	} else {
		Eventually(d.T, title+" has the focus", true, func() bool { return receiver.Received().Of("focus") != nil })
	}
	return receiver
}

// Received returns what the receiver has logged.
func (r Receiver) Received() Events {
	log, _ := os.ReadFile(r.log)
	return ParseEvents(log)
}

// Held returns what the X server itself shows down on the XTEST devices, such as "key[50]".
func (d *Desktop) Held() []string {
	d.T.Helper()
	states := strings.Fields(d.Shell("xinput query-state 'Virtual core XTEST pointer' && xinput query-state 'Virtual core XTEST keyboard'"))
	if !slices.Contains(states, "KeyClass") {
		d.T.Fatal("xinput gave no answer")
	}
	var held []string
	for _, state := range states {
		if name, down := strings.CutSuffix(state, "=down"); down {
			held = append(held, name)
		}
	}
	return held
}

// Settings returns the computer section that attaches to the desktop without asking.
func (d *Desktop) Settings(more Obj) Obj {
	return merged(Obj{"environment": "existing_session", "platform": "x11", "consent": "preapproved", "display": d.Display}, more)
}

// Attached returns a daemon with a session on a plain desktop, once its receiver is drawn.
func Attached(t testing.TB, computer Obj) (*Daemon, *Reply, *Desktop, Receiver) {
	t.Helper()
	desk := NewDesktop(t, DesktopOptions{})
	receiver := desk.OpenReceiver("Receiver")
	d := Serve(t, desk.Settings(computer))
	d.Start("")
	return d, d.AwaitPad(), desk, receiver
}

// AwaitPad returns the first still observation in which the focused receiver is drawn.
func (c Client) AwaitPad() (seen *Reply) {
	c.T.Helper()
	Eventually(c.T, "the receiver is drawn", true, func() bool {
		seen = c.Observe()
		return seen.Settled && seen.PadColour(c.T) != "neither"
	})
	return seen
}
