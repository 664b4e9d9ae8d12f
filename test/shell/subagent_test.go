package shell_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"odin-computerd/test/rig"
)

func withSubAgent(t *testing.T, subAgent, more obj) *rig.Daemon {
	computer := rig.StandInAgent(subAgent)
	maps.Copy(computer, more)
	d := rig.Serve(t, computer)
	d.InstallStandIn()
	return d
}

func TestASubAgentsTaskRunsAtMostOnce(t *testing.T) {
	t.Parallel()
	d := withSubAgent(t, nil, nil)
	const count = "echo >>exports/runs; "
	first := obj{"task": count + "say private-words", "action_id": "first"}
	var calls sync.WaitGroup
	replies := make([]*rig.Reply, 6)
	for i := range replies {
		calls.Go(func() { replies[i], _ = d.Try("POST", "/api/tools/sub_agent", first) })
	}
	calls.Wait()
	id, fresh := replies[0].RunID, 0
	for _, reply := range replies {
		rig.Equal(t, "a duplicate", []string{reply.RunID, reply.Status, reply.Output}, []string{id, "completed", "private-words"})
		if !reply.Replayed {
			fresh++
		}
	}
	rig.Equal(t, "replies that were no replay", fresh, 1)
	rig.Equal(t, "the same task only waits", d.SubAgent("completed", obj{"resume": id, "task": first["task"]}).Replayed, true)
	rig.Contains(t, d.SubAgent("completed", obj{"resume": id, "task": `say "$*"`}).Output, "--resume talk")
	rig.Equal(t, "a repeat after the next task", d.SubAgent("completed", first).Output, "private-words")
	refused(d.Client, "sub_agent", obj{"task": "true", "action_id": "first"}, "action_id_conflict")
	refused(d.Client, "bash_tool", obj{"command": "true", "action_id": "first"}, "action_id_conflict")
	refused(d.With("X-Chat-Id", "b"), "sub_agent", obj{"resume": id}, "session_closed")

	second := obj{"task": count + "sleep 801", "action_id": "second", "wait_s": 0}
	d.SubAgent("running", second)
	sleeper(d, "801")
	d.Kill()
	d.Launch()
	late := d.SubAgent("completed", first)
	rig.Equal(t, "a repeat after a crash", []any{late.RunID, late.Replayed}, []any{id, true})
	d.SubAgent("unknown", second)
	rig.Equal(t, "runs", string(d.Call("GET", "/files/a/runs", nil).Raw), "\n\n")
	rig.Must(t, filepath.WalkDir(d.Dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.Type().IsRegular() {
			stored, _ := os.ReadFile(path)
			rig.Equal(t, path+" has the task", bytes.Contains(stored, []byte("private-words")), false)
		}
		return nil
	}))
}

func TestASubAgentObeysPauseAndStop(t *testing.T) {
	t.Parallel()
	d := withSubAgent(t, nil, nil)
	isFrozen := func(p rig.Process) bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", p.PID))
		return bytes.Contains(stat, []byte(") T "))
	}
	id := d.SubAgent("running", obj{"task": "say begun; setsid sleep 802 & wait", "wait_s": 0}).RunID
	child := sleeper(d, "802")
	d.AwaitWords(id, "begun")
	refused(d.Client, "sub_agent", obj{"resume": id, "task": "true"}, "session_busy")

	d.Admin("pause", nil)
	rig.Equal(t, "frozen", isFrozen(child), true)
	rig.Contains(t, d.SubAgent("running", obj{"resume": id, "wait_s": 0}).String(), `"paused":true`)
	later := obj{"task": "sleep 803", "action_id": "later"}
	refused(d.Client, "sub_agent", later, "session_paused")
	rig.Equal(t, "a stop in the pause", d.SubAgent("stopped", obj{"resume": id, "stop": true}).Code(), "cancelled")
	rig.Equal(t, "its child lives", child.Alive(), false)
	d.Admin("resume", obj{"session_id": d.Session("status").SessionID})

	replied := make(chan *rig.Reply)
	go func() {
		reply, _ := d.Try("POST", "/api/tools/sub_agent", later)
		replied <- reply
	}()
	child = sleeper(d, "803")
	d.Admin("stop", nil)
	reply := <-replied
	rig.Equal(t, "at the stop", []any{reply.Status, reply.Code(), child.Alive()}, []any{"stopped", "session_closed", false})
	rig.Equal(t, "its repeat", d.SubAgent("stopped", later).Replayed, true)
}

func TestWhatASubAgentRefusesAndSurvives(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, rig.StandInAgent(nil))
	for code, all := range map[string][]obj{
		"invalid_argument": {
			{}, {"task": " \n"}, {"task": "a\x00"}, {"task": strings.Repeat("x", 100_001)}, {"stop": true}, {"wait_s": -1},
		},
		"not_found":      {{"resume": "../x"}},
		"session_closed": {{"resume": "r0123456789abcdef", "task": "true"}},
	} {
		for _, arguments := range all {
			refused(d.Client, "sub_agent", arguments, code)
		}
	}
	rig.Equal(t, "sessions", len(d.Call("GET", "/api/computer", nil).Sessions), 0)
	named := obj{"task": "say $PWD", "action_id": "kept"}
	writer := d.With("X-Odin-Agent", "writer")
	refused(writer, "sub_agent", named, "app_unavailable", "/workspace/stand-in", "doctor")
	d.InstallStandIn()
	rig.Equal(t, "its folder", writer.SubAgent("completed", named).Output, "/workspace/writer")
	refused(d.Client, "sub_agent", obj{"resume": "r0123456789abcdef"}, "not_found")
	refused(d.With("X-Odin-From-Sandbox", "1"), "sub_agent", obj{"task": "true"}, "forbidden")

	failed := d.SubAgent("failed", obj{"task": "echo broken >&2; exit 3 #"})
	rig.Equal(t, "a failure", []string{failed.Code(), failed.Output}, []string{"sub_agent_failed", "broken"})
	d.SubAgent("failed", obj{"resume": failed.RunID, "task": "true"}) // the model never had the first, which is given again

	const noise = `head -c 9000000 /dev/zero; printf '\n\xff\n{"type": 1}\n{"message": "odd"}\n'; sleep 804 & `
	long := d.SubAgent("completed", obj{"task": noise + `say "$(yes é | head -n 30000) end"`}).Output
	rig.Equal(t, "a long answer", []bool{len(long) < 32_000, strings.HasSuffix(long, "é end")}, []bool{true, true})

	for range 4 {
		d.SubAgent("running", obj{"task": "sleep 805", "wait_s": 0})
	}
	refused(d.Client, "sub_agent", obj{"task": "true"}, "session_busy", "4 sub-agents")
}

func TestASubAgentEndsAtItsTimeLimit(t *testing.T) {
	t.Parallel()
	d := withSubAgent(t, obj{"time_limit": "100ms"}, nil)
	rig.Equal(t, "the code", d.SubAgent("stopped", obj{"task": "sleep 806"}).Code(), "time_limit")
}

func TestASubAgentsMCPServerIsLentForOneTask(t *testing.T) {
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, "asked for ", r.URL.Path) }))
	t.Cleanup(server.Close)
	d := withSubAgent(t, nil, obj{"mcp_servers": obj{"tickets": obj{"url": server.URL + "/mcp"}}})
	const find = `grep -o 'http://[^"]*' "$CLAUDE_CONFIG_DIR/mcp.json" >url; `
	const fetch = `python3 -c 'import urllib.request as r; print(r.urlopen(open("url").read()).read().decode())' 2>&1`
	task := obj{"task": find + `say "$(` + fetch + ` | tail -n 1)"`}
	rig.Contains(t, d.SubAgent("completed", task).Output, "unknown url type")

	reply := d.With("X-OpenWebUI-MCP-Servers", " tickets,,docker_ai").SubAgent("completed", task)
	rig.Equal(t, "the answer", reply.Output, "asked for /mcp")
	rig.Contains(t, reply.String(), `not configured: [\"docker_ai\"]`)
	rig.Eventually(t, "it is withdrawn", true, func() bool { return strings.Contains(sh(d.Client, fetch+" || true"), "403") })

	d.Call("POST", "/preview/a/agents/"+reply.RunID+"/resume", task)
	rig.Equal(t, "from the page", d.SubAgent("completed", obj{"resume": reply.RunID}).Output, "asked for /mcp")
}
