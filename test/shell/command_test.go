package shell_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestACommandsOutputAndExitCode(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	for _, c := range []struct {
		command, output string
		code            int
	}{
		{"echo out; echo err >&2; printf end; exit 3", "out\nerr\nend", 3},
		{"cd /tmp; export KEPT=1", "", 0},
		{`echo "$PWD $USER [$KEPT] $#"`, "/workspace agent [] 0\n", 0},
		{"cat; read -r line; echo $?", "1\n", 0},
		{"cat <<'END'\n$HOME \\ 世界 `x`\nEND\n", "$HOME \\ 世界 `x`\n", 0},
		{`printf 'a\0b\377c\r\n'`, "a␀b\uFFFDc\r\n", 0},
		{"true\nno-such-program", "bash: line 2: no-such-program: command not found\n", 127},
		{"kill -TERM $$", "", 143},
		{"yes | head -1", "y\n", 0},
		{"echo long #" + strings.Repeat("<", 500_000), "long\n", 0},
		{"ls /proc/$$/fd; readlink /proc/$$/fd/0", "0\n1\n2\n/dev/null\n", 0},
		{"readlink /proc/$PPID/fd/0 || echo sealed", "sealed\n", 0},
		{"test -e " + d.Config + " || echo hidden", "hidden\n", 0},
	} {
		r := tool(d.Client, "bash_tool", obj{"command": c.command, "description": "a test"})
		rig.Equal(t, fmt.Sprintf("%.60q", c.command), [2]any{r.Output, r.ending()}, [2]any{c.output, [3]any{"executed", "", c.code}})
	}
	for _, bad := range []obj{
		{}, {"command": ""}, {"command": "a\x00b"}, {"command": "true", "timeout_s": 0}, {"command": "true", "timeout": 5},
	} {
		refused(d.Client, "bash_tool", bad, "invalid_argument")
	}
}

func TestLongOutputKeepsItsHeadAndTail(t *testing.T) {
	r := tool(rig.Serve(t, nil).Client, "bash_tool",
		obj{"command": "echo first; head -c 200000000 /dev/zero | tr '\\0' x; echo last", "timeout_s": 600})
	const omitted = 200_000_011 - 30_000
	want := "first\n" + strings.Repeat("x", 14_994) +
		fmt.Sprintf("\n[output truncated: %d bytes omitted]\n", omitted) +
		strings.Repeat("x", 14_995) + "last\n"
	rig.Equal(t, "the output", [2]any{r.OmittedBytes, r.Output}, [2]any{omitted, want})
}

func TestTheTimeLimitEndsAllThatTheCommandStartedAndNoMore(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	sh(d.Client, "sleep 1000 &")
	replied := begin(d.Client,
		`echo begun; trap '' TERM; sleep 1001 & (env -i setsid sleep 1002 &); timeout 999 sleep 1003`, obj{"timeout_s": 8})
	started := []rig.Process{sleeper(d, "1001"), sleeper(d, "1002"), sleeper(d, "1003")}
	r := resultOf(t, <-replied)
	rig.Equal(t, "the reply", [3]any{r.HTTP, r.Output, r.ending()}, [3]any{200, "begun\n", [3]any{"interrupted", "time_limit", 124}})
	rig.Equal(t, "survivors", rig.Survivors(started), nil)
	sleeper(d, "1000")
}

func TestAProgramInTheBackgroundOutlivesTheReplyAndMayGoOnPrinting(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	rig.Equal(t, "the output", sh(d.Client, `mkfifo go; (read -r _ <go; seq 100000 && echo survived >proof) & echo started`), "started\n")
	rig.Equal(t, "the proof", sh(d.Client, `echo >go; until test -s proof; do sleep 0.05; done; cat proof`), "survived\n")
}

func TestAProgramFromTheShellAppearsOnTheDesktopWhileTheCommandRuns(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	sh(d.Client, "true")
	replied := begin(d.Client, `xterm -T from-shell -e sh -c 'head -1 >typed' 2>/dev/null; cat typed`, nil)
	var seen *rig.Reply
	rig.Eventually(t, "the focused window", "from-shell", func() string {
		seen = d.Observe()
		return seen.Focused().Title
	})
	d.Act(seen, rig.Type("by keys\n"))
	rig.Equal(t, "what it received", resultOf(t, <-replied).Output, "by keys\n")
}

func TestCommandsGetTheApplicationsEnvironment(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{
		"network_allow": []string{"example.org"},
		"apps":          obj{"env": obj{"command": []string{"/bin/bash", "-c", "env >/tmp/env; exec xterm"}}},
	})
	d.Start("env")
	variables := func(command string) []string {
		return slices.Sorted(strings.Lines(sh(d.Client, command+" | grep -v '^SHLVL='")))
	}
	rig.Equal(t, "the variables", variables("env"), variables("cat /tmp/env"))
	rig.Contains(t, sh(d.Client, "env"), "DISPLAY=", "https_proxy=")
}

func TestARunawayCommandHarmsNoOtherSession(t *testing.T) {
	d, seen := rig.Isolated(t, obj{"workspace_size": "1MiB"})
	wild := d.With("X-Chat-Id", "wild")
	rig.Contains(t, tool(wild, "bash_tool", obj{"command": "cat /dev/zero >fill"}).Output, "No space left")
	endless := begin(wild, "sleep 1000 & while :; do :; done", nil)
	flood := begin(wild, "sleep 1001 & yes", nil)
	sleeper(d, "1000")
	sleeper(d, "1001")

	d.Do(seen, rig.Type("unharmed"))
	rig.Equal(t, "the other session's text", d.Received().Text("notes"), "unharmed")
	rig.Equal(t, "its workspace", sh(d.Client, "head -c 500000 /dev/zero >own; wc -c <own; test ! -e fill"), "500000\n")
	wild.Observe()

	rig.Equal(t, "the cleanup", wild.Session("stop").Cleanup.Complete, true)
	for _, replied := range []<-chan *rig.Reply{endless, flood} {
		if r := resultOf(t, <-replied); r.Code() != "session_closed" || len(r.Output) > 31_000 {
			t.Fatalf("%.300s", r)
		}
	}
}

func TestOnlySoManyCallsRunAtOnce(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	for i := range 16 {
		begin(d.Client, fmt.Sprint("sleep ", 1000+i), nil)
	}
	for i := range 16 {
		sleeper(d, fmt.Sprint(1000+i))
	}
	refused(d.Client, "bash_tool", obj{"command": "true"}, "session_busy")
}

// statusOf returns the last word of a line of the process's status.
func statusOf(p rig.Process, field string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID))
	for line := range strings.Lines(string(status)) {
		if words := strings.Fields(line); words[0] == field+":" {
			return words[len(words)-1]
		}
	}
	return ""
}

func TestACommandThatHitsItsOwnWorkerEndsOnlyItsOwnSession(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	other := d.With("X-Chat-Id", "other")
	sh(other, "echo kept >note")
	for _, signal := range []string{"KILL", "STOP"} {
		r := tool(d.Client, "bash_tool", obj{"command": "kill -" + signal + " $PPID; sleep 1000", "timeout_s": 5})
		rig.Equal(t, signal, r.ending(), [3]any{"unknown", "desktop_lost", -1})
		status := d.Session("status")
		rig.Equal(t, "its session", [3]any{status.State, status.EndReason, status.Cleanup.Complete}, [3]any{"closed", "desktop_lost", true})
	}
	rig.Equal(t, "the other session", sh(other, "cat note"), "kept\n")
}

func TestACommandThatKillsItsGuardianIsPausedWithTheSession(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	sh(d.Client, "sleep 1000 &")
	background := sleeper(d, "1000")
	replied := begin(d.Client, "kill -KILL "+statusOf(d.Process("guardian"), "NSpid"), nil)
	rig.Eventually(t, "the background program is suspended", true, func() bool { return suspended(background) })
	rig.Equal(t, "the state", d.Session("status").State, "paused")
	d.Session("resume")
	rig.Equal(t, "the command", resultOf(t, <-replied).ending(), succeeded)
	d.Do(d.Observe(), rig.Key("a"))
}
