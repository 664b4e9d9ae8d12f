package launcher

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const leaveAChild = "setsid sleep 600 </dev/null >/dev/null 2>&1 & echo $!"

// daemon is the test binary as playDaemon.
type daemon struct {
	pid     int
	orders  io.Writer
	answers *bufio.Reader
	kill    func()
}

func startDaemon(t *testing.T, role string, inherited ...*os.File) daemon {
	cmd := exec.Command(testPrograms().Daemon, role)
	cmd.Stderr, cmd.ExtraFiles = os.Stderr, inherited
	orders, err := cmd.StdinPipe()
	must(err)
	answers, err := cmd.StdoutPipe()
	must(err)
	must(cmd.Start())
	kill := func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	}
	t.Cleanup(kill)
	return daemon{cmd.Process.Pid, orders, bufio.NewReader(answers), kill}
}

// launch returns with Launch or, for "ready", once the worker has answered.
func (d daemon) launch(until string) {
	fmt.Fprintln(d.orders, until)
	_, err := d.answers.ReadString('\n')
	must(err)
}

func requireGone(t *testing.T, pids []int) {
	t.Helper()
	if len(pids) < 4 {
		t.Fatalf("only %v were running", pids)
	}
	if slices.ContainsFunc(pids, alive) {
		t.Errorf("some of %v outlived Done", pids)
	}
}

func TestCloseEndsTheWorkerAndDoneWaitsForItsChildren(t *testing.T) {
	w := sandboxed(t, SandboxOptions{})
	w.ask("sh", "for _ in {1..50}; do "+leaveAChild+"; done")
	everything := descendants(os.Getpid())
	w.Close()
	if err := w.awaitDone(); err != nil {
		t.Error(err)
	}
	requireGone(t, everything)
}

func TestKillEndsAStoppedSandbox(t *testing.T) {
	w := sandboxed(t, SandboxOptions{})
	w.ask("sh", leaveAChild)
	everything := descendants(os.Getpid())
	for _, pid := range everything {
		freeze(t, pid)
	}
	w.Kill()
	if err := w.awaitDone(); err == nil || !strings.Contains(err.Error(), "killed") {
		t.Errorf("Err: %v", err)
	}
	requireGone(t, everything)
}

func TestKillDuringSetUp(t *testing.T) {
	s := NewSandbox(testPrograms(), SandboxOptions{})
	for range 30 {
		w := launch(t, s)
		w.Kill()
		_ = w.awaitDone()
		// Only a survivor could keep the other end open.
		must(w.Process.(*sandboxProcess).ReadWriteCloser.(*os.File).SetDeadline(time.Now().Add(patience)))
		if _, err := w.Read(make([]byte, 1)); !errors.Is(err, io.EOF) {
			t.Fatalf("read: %v", err)
		}
	}
}

func TestErrHoldsTheStatusAndTheEndOfStderr(t *testing.T) {
	for name, launcher := range map[string]Launcher{
		"sandbox": NewSandbox(testPrograms(), SandboxOptions{}), "local": NewLocal(testPrograms(), ""),
	} {
		w := launch(t, launcher)
		_, _ = ask(w, "fail", strings.Repeat("noise ", 50_000)+"last words")
		message := fmt.Sprint(w.awaitDone())
		if !strings.Contains(message, "exit status 3") || !strings.HasSuffix(message, "last words") || len(message) > stderrTailBytes+100 {
			t.Errorf("%s: %d bytes, %.80q", name, len(message), message)
		}
	}
}

func TestTheContextBoundsOnlyTheLaunch(t *testing.T) {
	s := NewSandbox(testPrograms(), SandboxOptions{})
	ctx, cancel := context.WithCancel(t.Context())
	p, err := s.Launch(ctx, trialName())
	must(err)
	cancel()
	w := worker{p, t}
	w.prints("echo up", "up")
	w.Close()
	must(w.awaitDone())
	if _, err := s.Launch(ctx, trialName()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestAHungBwrapIsEndedWithTheContext(t *testing.T) {
	fakeProgram(t, "bwrap", "exec /bin/sleep 600")
	ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if _, err := NewSandbox(testPrograms(), SandboxOptions{}).Launch(ctx, "a"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	if left := descendants(os.Getpid()); len(left) > 0 {
		t.Errorf("left running: %v", left)
	}
}

func TestTheSandboxOutlivesTheThreadThatAskedForIt(t *testing.T) {
	var w worker
	thread := make(chan int)
	var run func()
	run = func() {
		runtime.LockOSThread()
		if unix.Gettid() == os.Getpid() { // the main thread never ends
			go run()
			return
		}
		defer func() { thread <- unix.Gettid() }()
		w = sandboxed(t, SandboxOptions{})
		w.prints("echo up", "up")
	}
	go run()
	tid := <-thread
	eventually(t, "the thread ends", func() bool { return !alive(tid) })
	w.prints("echo still up", "still up")
}

func TestAStoppedSandboxDiesWithTheDaemon(t *testing.T) {
	d := startDaemon(t, "sandbox-daemon")
	d.launch("ready")
	freeze(t, workerUnder(t, d.pid))
	everything := descendants(d.pid)
	d.kill()
	eventually(t, "the sandbox ends", func() bool { return !slices.ContainsFunc(everything, alive) })
}

// An init that is stopped in its set-up has not yet asked to die with its parent.
func TestAHalfBuiltSandboxDiesWithTheDaemon(t *testing.T) {
	for range 20 {
		d := startDaemon(t, "sandbox-daemon")
		d.launch("created")
		everything := descendants(d.pid)
		for _, pid := range everything {
			if strings.HasSuffix(status(pid, "NSpid"), " 1") {
				must(unix.Kill(pid, unix.SIGSTOP))
			}
		}
		d.kill()
		eventually(t, "the sandbox ends", func() bool { return !slices.ContainsFunc(everything, alive) })
	}
}
