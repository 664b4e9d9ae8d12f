package launcher

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

const patience = 30 * time.Second

// TestMain lets the test binary stand in for the worker and for the daemon.
func TestMain(m *testing.M) {
	switch os.Args[len(os.Args)-1] {
	case workerCommand:
		playWorker()
	case "sandbox-daemon":
		playDaemon(NewSandbox(testPrograms(), SandboxOptions{}))
	case "local-daemon":
		playDaemon(NewLocal(testPrograms(), ""))
	default:
		m.Run()
	}
}

// request is one order to the stand-in worker, which answers with a string.
type request struct{ Verb, Argument string }

func playWorker() {
	HidePrograms()
	replies := json.NewEncoder(os.Stdout)
	for requests := json.NewDecoder(os.Stdin); ; {
		var r request
		if requests.Decode(&r) != nil {
			return
		}
		_ = replies.Encode(obey(r))
	}
}

func obey(r request) string {
	switch r.Verb {
	case "sh":
		output, _ := exec.Command("/bin/bash", "-c", r.Argument).CombinedOutput()
		return strings.TrimSpace(string(output))
	case "syscall":
		return tryCall(r.Argument)
	case "dial":
		network, address, _ := strings.Cut(r.Argument, " ")
		connection, err := net.Dial(network, address)
		if err != nil {
			return err.Error()
		}
		connection.Close()
		return "connected"
	case "environment":
		return strings.Join(os.Environ(), " ")
	case "guardian":
		programs, err := FindPrograms("")
		if err == nil {
			err = exec.Command(programs.Guardian).Run()
		}
		return fmt.Sprint(err)
	case "fail":
		fmt.Fprint(os.Stderr, r.Argument)
		os.Exit(3)
	}
	return "unknown verb"
}

// playDaemon launches a worker for each line of its input, and then answers it.
func playDaemon(launcher Launcher) {
	var workers []Process
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		p, err := launcher.Launch(context.Background(), trialName())
		if err == nil && lines.Text() == "ready" {
			_, err = ask(p, "sh", "")
		}
		if err != nil {
			panic(err)
		}
		workers = append(workers, p)
		fmt.Println(len(workers))
	}
}

func testPrograms() Programs {
	self, err := os.Executable()
	must(err)
	return Programs{Daemon: self, Guardian: "/bin/true"}
}

// must is for set-up steps that are not under test.
func must(err error) {
	if err != nil {
		panic(err)
	}
}

func ask(p io.ReadWriter, verb, argument string) (reply string, err error) {
	if err := json.NewEncoder(p).Encode(request{verb, argument}); err != nil {
		return "", err
	}
	err = json.NewDecoder(p).Decode(&reply)
	return reply, err
}

type worker struct {
	Process
	t *testing.T
}

func launch(t *testing.T, launcher Launcher) worker {
	t.Helper()
	p, err := launcher.Launch(t.Context(), trialName())
	if err != nil {
		t.Fatal(err)
	}
	w := worker{p, t}
	t.Cleanup(func() {
		w.Kill()
		w.Close()
		_ = w.awaitDone()
	})
	return w
}

func sandboxed(t *testing.T, o SandboxOptions) worker {
	t.Helper()
	return launch(t, NewSandbox(testPrograms(), o))
}

func (w worker) ask(verb, argument string) string {
	w.t.Helper()
	reply, err := ask(w, verb, argument)
	if err != nil {
		w.t.Fatalf("%s %s: %v; the worker: %v", verb, argument, err, w.awaitDone())
	}
	return reply
}

func (w worker) prints(script, want string) {
	w.t.Helper()
	if got := w.ask("sh", script); got != want {
		w.t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}

func (w worker) complains(script, want string) {
	w.t.Helper()
	if got := w.ask("sh", script); !strings.Contains(got, want) {
		w.t.Errorf("%s\nprinted %q, want %q in it", script, got, want)
	}
}

func (w worker) awaitDone() error {
	w.t.Helper()
	select {
	case <-w.Done():
	case <-time.After(patience):
		w.t.Fatal("Done stayed open")
	}
	return w.Err()
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("never happened: %s", what)
		}
	}
}

func descendants(pid int) []int {
	var found []int
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			child, _ := strconv.Atoi(field)
			found = append(append(found, child), descendants(child)...)
		}
	}
	return found
}

// workerUnder returns the one descendant that ps would show as a worker.
func workerUnder(t *testing.T, ancestor int) int {
	t.Helper()
	var workers []int
	for _, pid := range descendants(ancestor) {
		cmdline, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid))
		if argv := strings.Split(string(cmdline), "\x00"); len(argv) > 1 && argv[1] == workerCommand {
			workers = append(workers, pid)
		}
	}
	if len(workers) != 1 {
		t.Fatalf("%d workers, want 1", len(workers))
	}
	return workers[0]
}

// status returns a field of /proc/PID/status, or nothing once the process is reaped.
func status(pid int, field string) string {
	text, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, value, _ := strings.Cut(string(text), "\n"+field+":")
	value, _, _ = strings.Cut(value, "\n")
	return strings.Join(strings.Fields(value), " ")
}

func alive(pid int) bool {
	state := status(pid, "State")
	return state != "" && state[0] != 'Z' && state[0] != 'X'
}

func freeze(t *testing.T, pid int) {
	t.Helper()
	must(unix.Kill(pid, unix.SIGSTOP))
	eventually(t, "the process stops", func() bool { return strings.HasPrefix(status(pid, "State"), "T") })
}

// publicFolder is one that a root daemon's sandbox can reach, unlike t.TempDir.
func publicFolder(t *testing.T) string {
	folder, err := os.MkdirTemp("/tmp", "launcher")
	must(err)
	t.Cleanup(func() { os.RemoveAll(folder) })
	must(os.Chmod(folder, 0o755))
	return folder
}

func writeFile(path, content string) string {
	must(os.MkdirAll(filepath.Dir(path), 0o755))
	must(os.WriteFile(path, []byte(content), 0o755))
	return path
}
