//go:build lab

package remote_test

import (
	"testing"

	"odin-computerd/test/rig"
)

const waitingTask = "echo >>exports/runs; say begun; until test -e finish; do sleep 0.05; done; echo -n made >exports/end; say done"

func TestAnySubAgentWorksAndIsStopped(t *testing.T) {
	t.Parallel()
	d := serve(t, rig.StandInAgent(nil))
	d.InstallStandIn()
	id := d.SubAgent("running", obj{"task": waitingTask, "wait_s": 0}).RunID
	d.AwaitWords(id, "begun")
	d.SubAgent("stopped", obj{"resume": id, "stop": true})
	rig.Equal(t, "what is left", d.Bash("pgrep -f stand-in; touch finish"), "")
	rig.Equal(t, "the answer", d.SubAgent("completed", obj{"resume": id, "task": waitingTask + " again"}).Output, "done again")
	rig.Eventually(t, "its file", "made", func() string { return output(d.Client, "end") })
}

func TestAnySubAgentsProgramIsTriedByTheDoctor(t *testing.T) {
	t.Parallel()
	report, _ := serve(t, rig.StandInAgent(obj{"program": "/bin/bash"})).CLI("doctor")
	rig.Contains(t, report, `claude, version "GNU bash`)
}

func TestLinkLossAndARestartLeaveASubAgentAtWork(t *testing.T) {
	d := serve(t, rig.StandInAgent(nil))
	d.InstallStandIn()
	task := obj{"task": waitingTask, "wait_s": 0, "action_id": "job"}
	id := d.SubAgent("running", task).RunID
	d.AwaitWords(id, "begun")
	link(t, "cut")
	awaitLinkLost(d.Client)
	link(t, "restore")
	d.AwaitState("active")
	d.SubAgent("running", task)

	d.Shutdown()
	d.Launch()
	d.AwaitState("active")
	rig.Equal(t, "the repeat's run", d.SubAgent("running", task).RunID, id)
	d.Bash("touch finish")
	rig.Equal(t, "the answer", d.SubAgent("completed", obj{"resume": id}).Output, "done")
	rig.Equal(t, "it ran once", output(d.Client, "runs"), "\n")
}
