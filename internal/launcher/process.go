package launcher

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const (
	stderrTailBytes = 4096
	// stderrGrace bounds the wait for last words, as a surviving child of a
	// local worker may keep stderr open.
	stderrGrace = 100 * time.Millisecond
)

// process is what local and sandboxed workers have in common.
type process struct {
	io.ReadWriteCloser
	cmd    *exec.Cmd
	stderr *tail
	done   chan struct{}
	err    error // set before done is closed
}

// start runs cmd with one socket as its stdin and stdout. Unlike a pipe, a
// socket cannot be opened again through /proc.
func start(cmd *exec.Cmd) (*process, error) {
	withholdInheritedFiles()
	ours, theirs, err := socketPair()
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
	cmd.Stdin, cmd.Stdout, cmd.Stderr = theirs, theirs, stderrSource
	if err := cmd.Start(); err != nil {
		ours.Close()
		stderr.Close()
		return nil, err
	}
	return &process{ReadWriteCloser: ours, cmd: cmd, stderr: follow(stderr), done: make(chan struct{})}, nil
}

// withholdInheritedFiles keeps what the daemon's parent left open from reaching
// a worker. Only those lack close-on-exec: Go sets it on all that it opens.
var withholdInheritedFiles = sync.OnceFunc(func() {
	entries, _ := os.ReadDir("/proc/self/fd")
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > unix.Stderr {
			unix.CloseOnExec(fd)
		}
	}
})

func socketPair() (ours, theirs *os.File, err error) {
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	// Close interrupts a Read or Write only on a non-blocking file.
	err = unix.SetNonblock(fds[0], true)
	ours, theirs = os.NewFile(uintptr(fds[0]), "worker"), os.NewFile(uintptr(fds[1]), "daemon")
	if err != nil {
		ours.Close()
		theirs.Close()
		return nil, nil, err
	}
	return ours, theirs, nil
}

// finish closes Done. The diagnosis returns nil when it knows no root cause.
func (p *process) finish(exit error, diagnose func(stderr string) error) {
	defer close(p.done)
	if exit == nil {
		return
	}
	stderr := p.stderr.lastWords()
	if p.err = diagnose(stderr); p.err != nil {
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

// tail keeps the end of a stream.
type tail struct {
	ended chan struct{}

	mu   sync.Mutex
	kept []byte
}

// follow reads to the very end, so that no writer blocks or gets SIGPIPE.
func follow(stream io.ReadCloser) *tail {
	t := &tail{ended: make(chan struct{})}
	go func() {
		defer close(t.ended)
		defer stream.Close()
		_, _ = io.Copy(t, stream)
	}()
	return t
}

func (t *tail) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, data...)
	t.kept = t.kept[max(0, len(t.kept)-stderrTailBytes):]
	return len(data), nil
}

func (t *tail) lastWords() string {
	select {
	case <-t.ended:
	case <-time.After(stderrGrace):
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.TrimSpace(strings.ToValidUTF8(string(t.kept), ""))
}
