package shell_test

import (
	"bytes"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"odin-computerd/test/rig"
)

func TestAnActionIDMakesACallHappenOnce(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	const command = "echo ran >>count; sleep 1000 & until test -e finish; do sleep 0.05; done; echo printed; exit 7"
	first := begin(d.Client, command, obj{"action_id": "one"})
	sleeper(d, "1000")
	twin := begin(d.Client, command, obj{"action_id": "one", "description": "in other words"})
	sh(d.Client, "touch finish")
	for i, replied := range []<-chan *rig.Reply{first, twin} {
		r := resultOf(t, <-replied)
		rig.Equal(t, "the reply", [3]any{r.Replayed, r.Output, r.ending()}, [3]any{i == 1, "printed\n", [3]any{"executed", "", 7}})
	}
	refused(d.Client, "bash_tool", obj{"command": "echo other >>count", "action_id": "one"}, "action_id_conflict")
	rig.Refused(t, d.ActWith(d.Observe(), obj{"action_id": "one"}, rig.Key("a")), "action_id_conflict")
	rig.Equal(t, "replayed in another chat",
		tool(d.With("X-Chat-Id", "b"), "bash_tool", obj{"command": "true", "action_id": "one"}).Replayed, false)

	grow := obj{"path": "note", "old_str": "b", "new_str": "bc", "action_id": "grow"}
	refused(d.Client, "str_replace", grow, "not_found") // and that leaves the ID free
	for range 2 {
		done(d.Client, "create_file", obj{"path": "note", "file_text": "ab", "action_id": "make"})
		done(d.Client, "str_replace", grow)
		sh(d.Client, "echo unnamed >>count")
	}
	rig.Equal(t, "the files", sh(d.Client, "cat count note"), "ran\nunnamed\nunnamed\nabc")
}

func TestNoCommandRunsAgainAfterARestart(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	finished := obj{"command": "touch ran; exit 7", "action_id": "finished"}
	tool(d.Client, "bash_tool", finished)
	cutOff := begin(d.Client, "touch ran; sleep 1000", obj{"action_id": "cut off"})
	sleeping := sleeper(d, "1000")
	d.Kill()
	<-cutOff
	rig.Eventually(t, "the command lives", false, sleeping.Alive)
	d.Launch()
	for range 2 { // before the chat has a new session, and after
		r := tool(d.Client, "bash_tool", finished)
		rig.Equal(t, "the finished one", [2]any{r.Replayed, r.ending()}, [2]any{true, [3]any{"executed", "", 7}})
		r = resultOf(t, <-begin(d.Client, "touch ran; sleep 1000", obj{"action_id": "cut off"}))
		rig.Equal(t, "the one cut off", [2]any{r.Replayed, r.ending()}, [2]any{true, [3]any{"unknown", "desktop_lost", -1}})
		sh(d.Client, "test ! -e ran")
	}
}

func TestCallsAreAuditedWithoutTheirText(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	const secret = "hunter2"
	for _, call := range []struct {
		tool      string
		arguments obj
	}{
		{"bash_tool", obj{"command": "echo " + secret}},
		{"create_file", obj{"path": secret, "file_text": secret}},
		{"str_replace", obj{"path": secret, "old_str": secret, "new_str": secret + "!"}},
		{"view", obj{"path": secret}},
	} {
		maps.Copy(call.arguments, obj{"action_id": call.tool, "description": secret})
		rig.Contains(t, done(d.Client, call.tool, call.arguments), secret)
	}
	refused(d.Client, "view", obj{"path": secret + ".txt", "action_id": "missing"}, "not_found")
	tool(d.Client, "bash_tool", obj{"command": "exit 2"})
	trail, _ := d.CLI("audit", "list")
	rig.Contains(t, trail, "command.started", "bash_tool executed, exit code 0", "bash_tool executed, exit code 2",
		"create_file executed", "str_replace executed", "view executed", "view not_found")
	d.Kill()
	rig.Must(t, filepath.WalkDir(d.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if content, _ := os.ReadFile(path); bytes.Contains(content, []byte(secret)) {
				t.Errorf("%s holds the text", path)
			}
		}
		return err
	}))
}
