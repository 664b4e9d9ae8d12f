package external

import (
	"log/slog"
	"net"
	"os"
	"os/exec"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/proc"
)

// acceptTimeout is how long a program may leave calls unread before another takes its place.
const acceptTimeout = 5 * time.Second

// Program is started for the first call, and again if it has died. It ends with this process.
type Program struct {
	Name string // of a file that is installed with the daemon

	mu      sync.Mutex
	process *os.Process
	calls   *net.UnixConn // its standard input
}

// dial returns the socket for one call.
func (p *Program) dial() (*net.UnixConn, error) {
	ours, theirs, err := socketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.process != nil && p.pass(theirs) == nil {
		return ours, nil
	}
	if err = p.start(); err == nil {
		err = p.pass(theirs)
	}
	if err != nil {
		ours.Close()
		return nil, err
	}
	return ours, nil
}

func (p *Program) pass(socket *os.File) error {
	_ = p.calls.SetWriteDeadline(time.Now().Add(acceptTimeout)) // the write fails too
	_, _, err := p.calls.WriteMsgUnix([]byte{0}, unix.UnixRights(int(socket.Fd())), nil)
	return err
}

func (p *Program) start() error {
	if p.process != nil {
		_ = p.process.Kill() // it may have ended
		p.calls.Close()
		p.process = nil
	}
	path, err := launcher.FindProgram(p.Name)
	if err != nil {
		return err
	}
	ours, theirs, err := socketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return err
	}
	defer theirs.Close()
	command := exec.Command(path)
	command.Stdin = theirs
	command.Stderr = slog.NewLogLogger(slog.With("program", p.Name).Handler(), slog.LevelWarn).Writer()
	// After Ctrl-C, the daemon still needs it to end the desktops.
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := command.Start(); err != nil {
		ours.Close()
		return fault.New(fault.DesktopUnavailable, "%s cannot be run: %v", path, err).WithRemedy("Install odin-computerd again.")
	}
	go func() { slog.Warn("a provider's program has ended", "program", p.Name, "error", command.Wait()) }()
	p.process, p.calls = command.Process, ours
	return nil
}

func socketPair(kind int) (ours *net.UnixConn, theirs *os.File, err error) {
	file, theirs, err := proc.SocketPair(kind)
	if err != nil {
		return nil, nil, err
	}
	if ours, err = takeSocket(file); err != nil {
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// takeSocket closes the file, whether or not it succeeds.
func takeSocket(file *os.File) (*net.UnixConn, error) {
	defer file.Close()
	conn, err := net.FileConn(file)
	if err != nil {
		return nil, err
	}
	return conn.(*net.UnixConn), nil
}
