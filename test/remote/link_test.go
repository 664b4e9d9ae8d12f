//go:build lab

package remote_test

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

func awaitLinkLost(c rig.Client) {
	c.T.Helper()
	rig.Equal(c.T, "the pause's reason", field(c.T, c.AwaitState("paused"), "pause_reason"), any("link_lost"))
}

// dragThenType holds the button in mid-drag for longer than any test waits.
func dragThenType(seen *rig.Reply) []obj {
	return []obj{
		seen.At(50, 50, obj{"op": "move"}), {"op": "press", "button": "left"}, seen.At(200, 80, obj{"op": "move"}), rig.Wait(25_000),
		{"op": "release", "button": "left"}, rig.Type("late"),
	}
}

func TestLinkCutInMidDragReleasesAndLosesNoWork(t *testing.T) {
	allowed := helloServer(t)
	d := serve(t, obj{"network_allow": []string{allowed}})
	seen := d.Do(d.Start("receiver"), rig.Type("work"))
	command := make(chan *rig.Reply, 1)
	script := obj{"command": "echo >>exports/runs; until test -e finish; do sleep 0.05; done; echo -n done >exports/end",
		"action_id": "job"}
	go func() {
		reply, _ := d.Try("POST", "/api/tools/bash_tool", script)
		command <- reply
	}()
	rig.Eventually(t, "the command runs", "\n", func() string { return output(d.Client, "runs") })
	replied := d.Begin(seen, nil, dragThenType(seen)...)
	rig.Eventually(t, "held", 1, func() int { return d.Received().Held() })

	link(t, "cut")
	reply := <-replied
	rig.Equal(t, "the receipt", []any{reply.Status, reply.Code(), reply.Input}, []any{"unknown", "link_lost", "release_unknown"})
	rig.Equal(t, "the command's status", (<-command).Status, "unknown")
	awaitLinkLost(d.Client)
	rig.Refused(t, d.ActWith(seen, obj{"action_id": "other"}, rig.Type("other")), "link_lost")
	rig.Failed(t, d.Session("resume"), "link_lost")
	rig.Equal(t, "an output meanwhile", output(d.Client, "runs"), "\n")
	upload(d.Client, "meanwhile", []byte("sent later"))

	restored := time.Now()
	link(t, "restore")
	rig.Equal(t, "the generation is new", d.AwaitState("active").Generation > seen.Generation, true)
	again := d.Act(seen, dragThenType(seen)...)
	rig.Equal(t, "the repeat", []any{again.Replayed, again.Status, again.Input}, []any{true, "unknown", "released"})
	rig.Equal(t, "the command's repeat", d.Tool("bash_tool", script).Replayed, true)
	d.Do(d.Observe(), rig.Type(" goes on"))

	received := d.Received()
	rig.Equal(t, "received", []any{len(received.Clicks()), received.Held(), received.Text("notes")}, []any{1, 0, "work goes on"})
	rig.Equal(t, "released while the link was down", received.Of("button_up")[0].At < float64(restored.UnixMilli())/1000, true)
	rig.Equal(t, "the upload", d.Bash("touch finish; cat /mnt/user-data/uploads/meanwhile"), "sent later")
	rig.Eventually(t, "the command has gone on", "done", func() string { return output(d.Client, "end") })
	rig.Equal(t, "the command ran once", output(d.Client, "runs"), "\n")
	rig.Equal(t, "the proxy", d.Bash(fetch("http://"+allowed)), "hello")
}

// One cut serves three sessions, since each has to wait for it.
func TestLinkThatIsDownLeavesTheLastWordToTheOperator(t *testing.T) {
	d := serve(t, obj{"computers": obj{"impatient": obj{"reconnect_grace": "1s"}}})
	paused, stopped, expired := d.With("X-Chat-Id", "paused"), d.With("X-Chat-Id", "stopped"), d.With("X-Chat-Id", "expired")
	named := func(reply *rig.Reply) obj { return obj{"session_id": reply.SessionID} }
	toPause, toStop := named(paused.Start("")), named(stopped.Start(""))
	toExpire := named(expired.Session("start", obj{"computer": "impatient"}))

	link(t, "cut")
	awaitLinkLost(paused)
	d.Admin("pause", toPause)
	d.Admin("stop", toStop)
	// A cluster can still vouch for a pod that it has ended.
	hasWitness := labComputer(t)["provider"] == "kubernetes"
	want := map[bool]string{true: "closed", false: "quarantined"}[hasWitness]
	rig.Equal(t, "the stop's reason", stopped.AwaitState(want).EndReason, "operator_stopped")
	// It may also report the worker's own end before the daemon has stopped waiting.
	if reason := expired.AwaitState(want).EndReason; !hasWitness || reason != "desktop_lost" {
		rig.Equal(t, "the expiry's reason", reason, "link_lost")
	}

	link(t, "restore")
	rig.Eventually(t, "the pause's reason", nil, func() any { return field(t, paused.Session("status"), "pause_reason") })
	rig.Failed(t, paused.Tool("bash_tool", obj{"command": "true"}), "session_paused")
	d.Admin("resume", toPause)
	rig.Equal(t, "after the resume", paused.Bash("echo alive"), "alive")
	for _, session := range []obj{toStop, toExpire} {
		recovered := d.Admin("recover", session)
		rig.Equal(t, "the recovery's error", recovered.Error, nil)
	}
	rig.Equal(t, "cleanup is complete", expired.AwaitState("closed").Cleanup.Complete, true)
}

func TestLinkIsTakenUpByTheNextDaemon(t *testing.T) {
	d := serve(t, nil)
	d.Do(d.Start("receiver"), rig.Type("work"))
	d.Bash("echo -n old >exports/old; (until test -e finish; do sleep 0.05; done; echo -n done >exports/end) >/dev/null &")
	resting := d.With("X-Chat-Id", "resting")
	resting.Start("")
	resting.Session("pause")

	for presses, end := range []func(){d.Kill, d.Shutdown} {
		seen := d.Observe()
		replied := d.Begin(seen, nil, dragThenType(seen)...)
		rig.Eventually(t, "held", 1, func() int { return d.Received().Held() })
		end()
		<-replied
		d.Launch()
		status := d.AwaitState("active")
		rig.Equal(t, "the session", []any{status.SessionID, status.Generation > seen.Generation}, []any{seen.SessionID, true})
		again := d.Act(seen, dragThenType(seen)...)
		rig.Equal(t, "the repeat", []any{again.Replayed, again.Input}, []any{true, "released"})
		rig.Refused(t, d.Act(seen, rig.Type("other")), "stale_observation")
		received := d.Received()
		rig.Equal(t, "received", []any{len(received.Clicks()), received.Held(), received.Text("notes")}, []any{presses + 1, 0, "work"})
		rig.Failed(t, resting.Tool("computer_observe", obj{}), "session_paused")
	}
	d.Bash("touch finish; rm exports/old")
	rig.Eventually(t, "the command has gone on", "done", func() string { return output(d.Client, "end") })
	rig.Equal(t, "an output from before, deleted since", output(d.Client, "old"), "missing")
}

func TestLinkIsNotTakenUpAfterAStopThatACrashCutShort(t *testing.T) {
	d := serve(t, nil)
	named := obj{"session_id": d.Start("").SessionID}
	link(t, "cut")
	go func() { _, _ = d.Try("POST", "/api/computer/stop", named) }()
	rig.Eventually(t, "the stop is stored", "operator_stopped", func() string {
		query := "import sqlite3, sys; print(sqlite3.connect(sys.argv[1]).execute('select hold from sessions').fetchone()[0], end='')"
		stores, _ := filepath.Glob(filepath.Join(d.Store, "*.db"))
		hold, _ := exec.Command("/usr/bin/python3", "-c", query, stores[0]).Output()
		return string(hold)
	})
	rig.Equal(t, "the stop has finished", strings.Contains(d.Log(), "session.ended"), false)
	d.Kill()
	link(t, "restore")
	d.Launch()
	rig.Equal(t, "the end's reason", d.AwaitState("closed").EndReason, "operator_stopped")
}

func TestLinkKeepsThePersonsTurnForTheNextDaemon(t *testing.T) {
	d := serve(t, nil)
	d.Start("receiver")
	key := controlQuery(d)
	tell := personsView(t, d, key)
	tell(obj{"type": "take_over"}, "control")
	tell(obj{"type": "paste", "text": "secret"}, "pasted")
	d.Kill()
	d.Launch()
	rig.Eventually(t, "the agent's resume", "session_paused", func() string { return d.Session("resume").Code() })
	rig.Failed(t, d.Tool("computer_observe", obj{}), "session_paused")
	personsView(t, d, key)(obj{"type": "hand_back"}, "handed_back")
	rig.Equal(t, "the clipboard", d.Observe(obj{"clipboard": true}).Clipboard, "")
	rig.Equal(t, "the text", d.Received().Text("notes"), "secret")
}

func TestLinkWithoutGraceEndsWithTheDaemon(t *testing.T) {
	d := serve(t, obj{"reconnect_grace": "0"})
	d.Start("")
	d.Kill()
	d.Launch()
	status := d.AwaitState("closed")
	rig.Equal(t, "the end", []any{status.EndReason, status.Cleanup.Complete}, []any{"daemon_restarted", true})
}

func TestLinkToADeadWorkerEndsTheSessionAndKeepsItsOutputs(t *testing.T) {
	d := serve(t, nil)
	d.Bash("echo -n saved >exports/note")
	d.Tool("bash_tool", obj{"command": "kill -KILL $PPID"})
	status := d.AwaitState("closed")
	rig.Equal(t, "the end", []any{status.EndReason, status.Cleanup.Complete}, []any{"desktop_lost", true})
	rig.Equal(t, "the output", output(d.Client, "note"), "saved")
}
