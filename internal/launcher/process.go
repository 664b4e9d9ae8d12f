package launcher

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/proc"
)

// process is what local and sandboxed workers have in common.
type process struct {
	io.ReadWriteCloser
	cmd    *exec.Cmd
	stderr *tail
	done   chan struct{}
	err    error // set before done is closed
}

// start runs cmd with one socket as its stdout, and its stdin unless it has one. Unlike a pipe, a
// socket cannot be opened again through /proc.
func start(cmd *exec.Cmd) (*process, error) {
	closeInheritedFilesOnExec()
	ours, theirs, err := proc.SocketPair(unix.SOCK_STREAM)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	stderr, stderrSource, err := os.Pipe()
	if err != nil {
		ours.Close()
		return nil, err
	}
	defer stderrSource.Close()

	cmd.Dir = "/"
	cmd.Stdout, cmd.Stderr = theirs, stderrSource
	if cmd.Stdin == nil {
		cmd.Stdin = theirs
	}
	if err := cmd.Start(); err != nil {
		ours.Close()
		stderr.Close()
		return nil, err
	}
	return &process{ReadWriteCloser: ours, cmd: cmd, stderr: follow(stderr), done: make(chan struct{})}, nil
}

// closeInheritedFilesOnExec keeps what the daemon's parent left open from reaching
// a worker. Only those lack close-on-exec: Go sets it on all that it opens.
var closeInheritedFilesOnExec = sync.OnceFunc(func() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
})

// finish closes Done. The diagnosis returns nil when it knows no root cause.
func (p *process) finish(exit error, diagnose func(stderr string) error) {
	defer close(p.done)
	if exit == nil {
		return
	}
	stderr := p.stderr.finalText()
	p.err = diagnose(stderr)
	if p.err != nil {
		return
	}
	p.err = fmt.Errorf("the worker ended: %w", exit)
	if stderr != "" {
		p.err = fmt.Errorf("%w: %s", p.err, stderr)
	}
}

func (p *process) Done() <-chan struct{} { return p.done }

func (p *process) Err() error {
	select {
	case <-p.done:
		return p.err
	default:
		return nil
	}
}

// PID is that of the outermost process, from which all others descend.
func (p *process) PID() int { return p.cmd.Process.Pid }
