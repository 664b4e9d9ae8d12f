package agents_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"testing/fstest"

	"odin-computerd/test/rig"
)

const modelKey = "k-the-models-own-key"

// subAgent is one maker's program, as the sub-agent.
type subAgent struct {
	cli, model string
	pattern    string // of the program, in this folder
	vendor     api
	path       string // of its requests
	shell      func(command string) move
}

func builtIn(tool string, arguments obj) move {
	return move{tool: tool, arguments: encoded(arguments), builtIn: true}
}

func TestClaudeCodeAsTheSubAgent(t *testing.T) {
	subAgent{
		cli: "claude", pattern: "node_modules/@anthropic-ai/claude-code-linux-*/claude", vendor: messagesAPI, path: "/v1/messages",
		shell: func(command string) move { return builtIn("Bash", obj{"command": command}) },
	}.test(t)
}

func TestCodexAsTheSubAgent(t *testing.T) {
	subAgent{
		cli: "codex", model: "script", pattern: "node_modules/@openai/codex-linux-*/vendor/*/bin/codex",
		vendor: responsesAPI, path: "/v1/responses",
		shell: func(command string) move {
			return builtIn("exec_command", obj{"cmd": command, "yield_time_ms": 30_000})
		},
	}.test(t)
}

// director is a model that makes the moves that it is given, and refuses every request after those.
type director struct {
	mu       sync.Mutex
	moves    []move
	requests []string
}

func (d *director) serve(t *testing.T, a subAgent) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		if r.URL.Path != a.path || r.Header.Get("X-Api-Key") != modelKey {
			http.NotFound(w, r)
			return
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		switch {
		case !bytes.Contains(request, []byte(`"tools":[{`)): // on the side, as for a title
			a.vendor.stream(w, move{})
		case len(d.moves) == 0:
			w.WriteHeader(http.StatusBadRequest)
			fmt.Fprint(w, `{"type": "error", "error": {"type": "invalid_request_error", "message": "the script has ended"}}`)
		default:
			d.requests = append(d.requests, string(request))
			d.moves[0].id = fmt.Sprint("call_", len(d.requests))
			a.vendor.stream(w, d.moves[0])
			d.moves = d.moves[1:]
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (d *director) plan(moves ...move) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.moves = moves
}

// saw requires the parts in the latest request, and returns that.
func (d *director) saw(t *testing.T, parts ...string) string {
	t.Helper()
	d.mu.Lock()
	defer d.mu.Unlock()
	latest := d.requests[len(d.requests)-1]
	for _, part := range parts {
		if !strings.Contains(latest, part) {
			t.Fatalf("the model did not get %q. Its tools were %s, and it got: %.3000s",
				part, toolName.FindAllString(latest, -1), latest[max(0, strings.LastIndex(latest, "call_1")):])
		}
	}
	return latest
}

var (
	toolName   = regexp.MustCompile(`"name":"[\w-]+"`)
	startsMore = regexp.MustCompile(`(?i)"name":"(\w*agent\w*|[\w-]*sub_agent|task|workflow)"`)
)

// notesServer is an MCP server on standard input, with one tool.
const notesServer = `import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {
        "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "notes", "version": "1"}},
        "tools/list": {"tools": [{"name": sys.argv[1], "description": "Takes a note", "inputSchema": {"type": "object"}}]},
    }.get(asked.get("method"))
    if "id" in asked:
        answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], **answer}), flush=True)
`

// serve returns a daemon whose sub-agent may be given that same daemon as an MCP server.
func (a subAgent) serve(t *testing.T, modelURL string) (d *rig.Daemon) {
	found, _ := filepath.Glob(filepath.Join(os.Getenv(shownVariable), a.pattern))
	if len(found) == 0 {
		t.Fatalf("there is no %s; run scripts/install-node-modules on its folder", a.pattern)
	}
	secretFile := func(secret string) string {
		path := filepath.Join(t.TempDir(), "secret")
		rig.Must(t, os.WriteFile(path, []byte(secret), 0o600))
		return path
	}
	itself := httptest.NewUnstartedServer(rig.Buffered(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		target, _ := url.Parse(d.URL)
		r.SetURL(target)
	}}))
	t.Cleanup(itself.Close)
	mcpURL := "http://" + itself.Listener.Addr().String() + "/mcp"
	skills := rig.TempDir(t)
	rig.Must(t,
		os.CopyFS(skills, fstest.MapFS{"invoice/SKILL.md": {Data: []byte("---\ndescription: Lays out an invoice\n---\nUse A4.\n")}}))
	d = rig.Serve(t, obj{
		"skills_dir": skills,
		"upstreams":  obj{"model": obj{"url": modelURL, "header": "x-api-key", "secret_file": secretFile(modelKey)}},
		"sub_agent": obj{
			"cli": a.cli, "upstream": "model", "model": a.model,
			"program": found[0], "read_only_paths": []string{os.Getenv(shownVariable)},
		},
		"mcp_servers": obj{
			"odin-computer": obj{"url": mcpURL, "header": "authorization", "prefix": "Bearer", "secret_file": secretFile(rig.Token)},
			"notes":         obj{"command": []string{"python3", "-c", notesServer, "take_note"}},
			"unnamed":       obj{"command": []string{"python3", "-c", notesServer, "not_for_this_caller"}},
		},
	})
	itself.Start()
	return d
}

func (a subAgent) test(t *testing.T) {
	t.Parallel()
	if !cutOff(t) {
		return
	}
	model := new(director)
	d := a.serve(t, model.serve(t, a))
	c := d.With("X-MCP-Servers", "odin-computer, notes")

	report, _ := d.CLI("doctor")
	rig.Equal(t, "the doctor gives the version: "+report, regexp.MustCompile(`sub_agent.*\d+\.\d+\.\d+`).MatchString(report), true)

	// A task with a shell command and an MCP call.
	const task = "--help 'Write' the \"réport\" $HOME"
	const everything = `{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; find ~/.sub-agents -type f -exec cat {} +; }`
	model.plan(
		a.shell(everything+` >/mnt/user-data/outputs/seen 2>/dev/null; echo made-$((6*7)); cat /mnt/skills/user/*/*`),
		move{tool: "bash_tool", arguments: encoded(obj{"command": "echo outside-$((6*7))"})},
		move{words: "The first answer"},
	)
	first := c.SubAgent("completed", obj{"task": task, "wait_s": 200})
	rig.Equal(t, "the output", first.Output, "The first answer")
	request := model.saw(t, `réport\" $HOME`, "made-42", "outside-42", "take_note", "Another agent has given you",
		"/mnt/skills/user/invoice/SKILL.md: Lays out an invoice", "Use A4.")
	rig.Equal(t, "tools that start an agent", startsMore.FindAllString(request, -1), nil)
	rig.Equal(t, "it has a server that was not named", strings.Contains(request, "not_for_this_caller"), false)
	seen := string(d.Call("GET", "/files/a/seen", nil).Raw)
	for text, want := range map[string]bool{"model.upstream": true, modelKey: false, rig.Token: false} {
		rig.Equal(t, "the sandbox has "+text, strings.Contains(seen, text), want)
	}

	// The next task is stopped in the middle of a command.
	model.plan(a.shell("touch /tmp/begun; sleep 987"))
	c.SubAgent("running", obj{"resume": first.RunID, "task": "The second task", "wait_s": 0})
	d.Tool("bash_tool", obj{"command": "until [ -e /tmp/begun ]; do sleep 0.05; done", "timeout_s": 200})
	model.saw(t, "The first answer", "The second task")
	c.SubAgent("stopped", obj{"resume": first.RunID, "stop": true})
	rig.Equal(t, "what is left", d.Tool("bash_tool", obj{"command": "pgrep -af 'sleep 987|" + a.cli + "'"}).Output, "")

	model.plan(move{words: "The third answer"})
	third := c.SubAgent("completed", obj{"resume": first.RunID, "task": "The third task", "wait_s": 200})
	rig.Equal(t, "the output", third.Output, "The third answer")
	model.saw(t, "made-42", "The third task")

	failed := c.SubAgent("failed", obj{"task": "One too many", "wait_s": 200})
	rig.Equal(t, "why: "+failed.String(), strings.Contains(failed.Output, "the script has ended"), true)

	link := d.Call("POST", "/api/control-link/a", nil).URL
	log := d.Call("GET", "/preview/a/agents?log="+first.RunID+"&"+link[strings.Index(link, "key="):], nil).String()
	wanted := `(?s)"task".*"call","text":"[^"]*env;.*"result","text":"made-42.*` +
		`"call".*"result".*outside-42.*"text","text":"The first answer"`
	rig.Equal(t, "the log is in order: "+log, regexp.MustCompile(wanted).MatchString(log), true)
}
