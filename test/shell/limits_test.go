package shell_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// Every load here is bounded, and ends by itself within two minutes.
const (
	hog      = `python3 -c 'import time; a = [b"x" * 2**24 for _ in range(40)]; time.sleep(120)'`
	forkLoop = `for i in $(seq 300); do sleep 120 & done; wait`
)

func smallLimits() obj { return obj{"memory_limit": "300MiB", "task_limit": 120} }

func python(lines ...string) string {
	return "python3 -c " + quoted("import ctypes, mmap, os, threading, time\n"+strings.Join(lines, "\n"))
}

// bystanders starts an innocent command, and returns a check that it and the desktop live, and nothing else does.
func bystanders(d *rig.Daemon) (check func(t *testing.T)) {
	sh(d.Client, "sleep 1000 &")
	sleeper(d, "1000")
	before := rig.Descendants(d.PID())
	return func(t *testing.T) {
		t.Helper()
		rig.Equal(t, "the innocent that live", len(rig.Survivors(before)), len(before))
		rig.Eventually(t, "the greedy that live", 0, func() (count int) {
			for _, p := range rig.Survivors(rig.Descendants(d.PID())) {
				if strings.Contains(strings.Join(p.Argv, " ")+" ", "sleep 120 ") || strings.Contains(fmt.Sprint(p.Argv), "sleep(120)") {
					count++
				}
			}
			return count
		})
	}
}

func killedAt(t *testing.T, r result, limit string) {
	t.Helper()
	if r.Status != "interrupted" || r.Code() != "resource_limit" {
		t.Fatalf("not killed: %s", r)
	}
	rig.Contains(t, r.Error.Remedy, "computer."+limit)
}

// awaitNotice runs commands until one tells of something that was killed in the background.
func awaitNotice(t *testing.T, c rig.Client) string {
	t.Helper()
	var reply struct {
		Notice struct{ Code, Message, Remedy string }
	}
	rig.Eventually(t, "the notice", "resource_limit", func() string {
		r := tool(c, "bash_tool", obj{"command": ":"})
		rig.Equal(t, "the next command", r.ending(), succeeded)
		rig.Must(t, json.Unmarshal(r.Raw, &reply))
		return reply.Notice.Code
	})
	return reply.Notice.Message + " " + reply.Notice.Remedy
}

func TestAGreedyCommandIsKilledAndNothingElse(t *testing.T) {
	const chunks, rest = "for _ in range(40): ", "time.sleep(120)"
	d, _ := rig.Isolated(t, smallLimits())
	check := bystanders(d)
	for _, c := range []struct{ name, limit, command string }{
		{"one process", "memory_limit", hog},
		{"many small ones", "memory_limit", "for i in $(seq 20); do " + python(`a = b"x" * 2**25`, rest) + " & done; wait"},
		{"detached", "memory_limit", "(env -i setsid " + hog + " &); sleep 120"},
		{"undumpable", "memory_limit", python("ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)", `a = b"x" * (640 << 20)`, rest)},
		{"no main thread", "memory_limit", python(`def grow(): time.sleep(0.2); a = b"x" * (640 << 20); `+rest,
			"threading.Thread(target=grow).start()", "ctypes.CDLL(None).pthread_exit(None)")},
		{"shared mapping", "memory_limit", python("m = mmap.mmap(-1, 640 << 20)", chunks+`m.write(b"x" * 2**24)`, rest)},
		{"memfd", "memory_limit", python(`f = os.memfd_create("m")`, chunks+`os.write(f, b"x" * 2**24)`, rest)},
		{"System V", "memory_limit", python("c = ctypes.CDLL(None); c.shmat.restype = ctypes.c_void_p",
			chunks+"a = c.shmat(c.shmget(0, 2**24, 0o600), None, 0); ctypes.memset(a, 1, 2**24); c.shmdt(ctypes.c_void_p(a))", rest)},
		{"fork loop", "task_limit", forkLoop},
		{"detached fork loop", "task_limit", "for i in $(seq 300); do (setsid sleep 120 &); done; sleep 120"},
		{"threads", "task_limit", python("try:",
			"  for _ in range(300): threading.Thread(target=time.sleep, args=[120]).start()", "finally: "+rest)},
	} {
		t.Run(c.name, func(t *testing.T) {
			client := d.Client
			client.T = t
			r := tool(client, "bash_tool", obj{"command": c.command + "; echo went on", "timeout_s": 60})
			killedAt(t, r, c.limit)
			rig.Equal(t, "the script went on", strings.Contains(r.Output, "went on"), false)
			check(t)
			rig.Equal(t, "the next command", sh(client, "echo next | cat"), "next\n")
		})
	}
	d.Do(d.Observe(), rig.Type("alive"))
}

func TestFilesInMemoryCountAndCostNoBystanderItsLife(t *testing.T) {
	d, _ := rig.Isolated(t, smallLimits())
	check := bystanders(d)
	const fill = "for i in $(seq 60); do head -c 10M /dev/zero >part$i; done; sleep 120"
	killedAt(t, tool(d.Client, "bash_tool", obj{"command": fill}), "memory_limit")
	killedAt(t, tool(d.Client, "bash_tool", obj{"command": hog}), "memory_limit")
	sh(d.Client, "rm part*")
	sh(d.Client, python(`a = b"x" * (100 << 20)`, "time.sleep(0.5)"))
	check(t)
}

func TestWhatGrowsAfterItsCallIsKilledAndTheNextReplySaysSo(t *testing.T) {
	d, _ := rig.Isolated(t, smallLimits())
	check := bystanders(d)
	sh(d.Client, "(until test -e go; do sleep 0.1; done; "+hog+") >/dev/null 2>&1 &")
	done(d.Client, "create_file", obj{"path": "go", "file_text": "go"})
	rig.Contains(t, awaitNotice(t, d.Client), "an earlier command", "300 MiB", "computer.memory_limit")
	check(t)
}

func TestAGreedyApplicationIsKilled(t *testing.T) {
	settings := smallLimits()
	settings["apps"] = obj{
		"hog":   obj{"command": []string{"bash", "-c", "(setsid " + hog + " &); sleep 120"}},
		"forks": obj{"command": []string{"bash", "-c", forkLoop}},
		"late":  obj{"command": []string{"xterm", "-e", "bash", "-c", "until test -e /tmp/go; do sleep 0.1; done; " + hog}},
	}
	d, _ := rig.Isolated(t, settings)
	check := bystanders(d)
	for app, limit := range map[string]string{"hog": "memory_limit", "forks": "task_limit"} {
		reply := d.Session("launch", obj{"app": app})
		rig.Failed(t, reply, "resource_limit")
		rig.Contains(t, reply.Error.Remedy, limit)
		check(t)
	}
	rig.Equal(t, "the launch's error", d.Session("launch", obj{"app": "late"}).Code(), "")
	done(d.Client, "create_file", obj{"path": "/tmp/go", "file_text": "go"})
	rig.Contains(t, awaitNotice(t, d.Client), "an application", "computer.memory_limit")
	check(t)
}

func TestReservedAndSharedMemoryIsNotHeldAgainstACommand(t *testing.T) {
	d, _ := rig.Isolated(t, smallLimits())
	const forks = "for _ in range(10):\n  if not os.fork(): %s; time.sleep(1); os._exit(0)\nfor _ in range(10): os.wait()"
	sh(d.Client, python("m = mmap.mmap(-1, 64 << 30, mmap.MAP_PRIVATE, 0)", "time.sleep(0.3)"))
	sh(d.Client, python(`a = b"x" * (130 << 20)`, fmt.Sprintf(forks, "pass")))
	sh(d.Client, python("import subprocess", `a = b"x" * (150 << 20)`, `for _ in range(300): subprocess.run("true")`))
	for _, file := range []string{`os.memfd_create("m")`, `os.open("/dev/shm", os.O_TMPFILE | os.O_RDWR)`} {
		sh(d.Client, python("f = "+file, "os.ftruncate(f, 130 << 20)", "m = mmap.mmap(f, 0)", fmt.Sprintf(forks, `m.find(b"x")`)))
	}
}

// The worker is held still, so that nothing but the kernel stands in the loop's way.
func TestTheKernelCapsAForkLoopAndPauseAndStopStillWork(t *testing.T) {
	d, seen := rig.Isolated(t, smallLimits())
	loop := python("os.kill(WORKER, 19)", "n = 0", "try:",
		"  while n < 300:", "    if not os.fork(): time.sleep(120); os._exit(0)", "    n += 1",
		`finally: open("/tmp/forks", "w").write(str(n)); os.kill(WORKER, 18); time.sleep(120)`)
	killedAt(t, tool(d.Client, "bash_tool", obj{"command": strings.ReplaceAll(loop, "WORKER", "'$PPID'")}), "task_limit")
	forks, err := strconv.Atoi(sh(d.Client, "cat /tmp/forks"))
	if err != nil || forks < 40 || forks >= 120 {
		t.Fatalf("%d forks under a limit of 120: %v", forks, err)
	}

	replied := begin(d.Client, "sleep 1001 & "+forkLoop, nil)
	rig.Eventually(t, "the loop has begun", true, func() bool { return len(replied) > 0 || len(rig.Descendants(d.PID())) > 30 })
	rig.Equal(t, "the pause's error", d.Session("pause").Code(), "")
	all := rig.Descendants(d.PID())
	rig.Equal(t, "the stop's error", d.Session("stop", obj{"session_id": seen.SessionID}).Code(), "")
	<-replied
	rig.Eventually(t, "what is left", 0, func() int { return len(rig.Survivors(all)) })
}

func TestTheLimitsHoldForAnOrdinaryUser(t *testing.T) {
	d := rig.Configure(t, nil, smallLimits())
	if os.Geteuid() == 0 {
		const user = 61234
		d.Credential = &syscall.Credential{Uid: user, Gid: user}
		rig.Must(t, os.Chown(d.Dir, user, user))
		rig.Must(t, os.Chown(d.Config, user, user))
	}
	d.Launch()
	var started struct {
		Capabilities struct {
			Limits struct {
				Memory int `json:"memory_bytes"`
				Tasks  int
			} `json:"resource_limits"`
		}
	}
	d.Start("receiver")
	rig.Must(t, json.Unmarshal(d.Session("status").Raw, &started))
	limits := started.Capabilities.Limits
	rig.Equal(t, "the reported limits", [2]int{limits.Memory, limits.Tasks}, [2]int{300 << 20, 120})
	check := bystanders(d)
	killedAt(t, tool(d.Client, "bash_tool", obj{"command": hog}), "memory_limit")
	killedAt(t, tool(d.Client, "bash_tool", obj{"command": forkLoop}), "task_limit")
	check(t)
}
