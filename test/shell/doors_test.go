package shell_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"image/png"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/test/rig"
)

var everyTool = map[string]obj{
	"bash_tool":   {"command": "touch made"},
	"view":        {"path": "."},
	"create_file": {"path": "made", "file_text": ""},
	"str_replace": {"path": "made", "old_str": "a", "new_str": "b"},
}

var (
	computerTools = []string{"computer_act", "computer_observe", "computer_session"}
	allTools      = []string{"bash_tool", "computer_act", "computer_observe", "computer_session", "create_file", "str_replace", "view"}
)

// mcpClient is what the tests ask of either SDK.
type mcpClient interface {
	list() []*mcp.Tool
	call(name string, arguments obj) *mcp.CallToolResult
}

type goClient struct {
	t       *testing.T
	session *mcp.ClientSession
}

func newGoClient(t *testing.T, transport mcp.Transport) mcpClient {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	rig.Must(t, err)
	t.Cleanup(func() { session.Close() })
	return goClient{t, session}
}

func (c goClient) list() []*mcp.Tool {
	listing, err := c.session.ListTools(c.t.Context(), nil)
	rig.Must(c.t, err)
	return listing.Tools
}

func (c goClient) call(name string, arguments obj) *mcp.CallToolResult {
	result, err := c.session.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: arguments})
	rig.Must(c.t, err)
	return result
}

func goOverHTTP(t *testing.T, d *rig.Daemon, token string) mcpClient {
	return newGoClient(t, &mcp.StreamableClientTransport{
		Endpoint: d.URL + "/mcp", HTTPClient: &http.Client{Transport: d.With("Authorization", "Bearer "+token)},
	})
}

func goOverStdio(t *testing.T, d *rig.Daemon) mcpClient {
	return newGoClient(t, &mcp.CommandTransport{Command: d.Command("mcp")})
}

// nodeClient has client.js make each request with the TypeScript SDK.
type nodeClient struct {
	t       *testing.T
	ask     *json.Encoder
	answers *json.Decoder
}

func newNodeClient(t *testing.T, arguments ...string) mcpClient {
	node := exec.Command("node", append([]string{"client.js"}, arguments...)...)
	node.Stderr = os.Stderr
	in, err := node.StdinPipe()
	rig.Must(t, err)
	out, err := node.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, node.Start())
	t.Cleanup(func() {
		in.Close()
		if err := node.Wait(); err != nil {
			t.Errorf("client.js: %v; `make test` installs what it needs", err)
		}
	})
	return nodeClient{t, json.NewEncoder(in), json.NewDecoder(out)}
}

func (c nodeClient) list() (tools []*mcp.Tool) {
	rig.Must(c.t, c.ask.Encode(obj{}))
	rig.Must(c.t, c.answers.Decode(&tools))
	return tools
}

func (c nodeClient) call(name string, arguments obj) (result *mcp.CallToolResult) {
	rig.Must(c.t, c.ask.Encode(obj{"name": name, "arguments": arguments}))
	rig.Must(c.t, c.answers.Decode(&result))
	return result
}

func namesOf(tools []*mcp.Tool) (names []string) {
	for _, listed := range tools {
		names = append(names, listed.Name)
	}
	slices.Sort(names)
	return names
}

func TestBothSDKsListAndCallEveryToolOverBothTransports(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	for name, connect := range map[string]func(*testing.T) mcpClient{
		"Go over HTTP":         func(t *testing.T) mcpClient { return goOverHTTP(t, d, rig.Token) },
		"Go over stdio":        func(t *testing.T) mcpClient { return goOverStdio(t, d) },
		"TypeScript over HTTP": func(t *testing.T) mcpClient { return newNodeClient(t, "http", d.URL+"/mcp", rig.Token) },
		"TypeScript over stdio": func(t *testing.T) mcpClient {
			return newNodeClient(t, append([]string{"stdio"}, d.Command("mcp").Args...)...)
		},
	} {
		t.Run(name, func(t *testing.T) { useEveryTool(t, connect(t)) })
	}
}

func useEveryTool(t *testing.T, client mcpClient) {
	tools := client.list()
	rig.Equal(t, "the tools", namesOf(tools), allTools)
	if listing, _ := json.Marshal(tools); bytes.Contains(listing, []byte(`Of"`)) || bytes.Contains(listing, []byte("$ref")) {
		t.Fatalf("the schemas are not flat: %s", listing)
	}
	call := func(name string, arguments obj, wantBlocks int, wantError bool) result {
		t.Helper()
		answer := client.call(name, arguments)
		reply, err := rig.ParseReply([]byte(answer.Content[0].(*mcp.TextContent).Text))
		rig.Must(t, err)
		rig.Equal(t, "blocks, isError and image data in "+reply.String(),
			[3]any{len(answer.Content), answer.IsError, len(reply.Image.Data)}, [3]any{wantBlocks, wantError, 0})
		if wantBlocks == 2 {
			reply.Image.Data = answer.Content[1].(*mcp.ImageContent).Data
		}
		return resultOf(t, reply)
	}
	call("computer_session", obj{"operation": "start", "app": "receiver"}, 2, false)
	seen := call("computer_observe", obj{}, 2, false)
	rig.Equal(t, "the pad", seen.PadColour(t), "red")
	call("computer_act", obj{"observation_id": seen.ObservationID, "steps": []obj{rig.Type("typed")}}, 2, false)
	rig.Equal(t, "what the window received",
		rig.ParseEvents([]byte(call("bash_tool", obj{"command": "cat exports/*"}, 1, false).Output)).Text("notes"), "typed")

	call("create_file", obj{"path": "note", "file_text": "héllo\r\n"}, 1, false)
	call("str_replace", obj{"path": "note", "old_str": "héllo", "new_str": "世界"}, 1, false)
	rig.Failed(t, call("str_replace", obj{"path": "note", "old_str": "héllo", "new_str": ""}, 1, true).Reply, "invalid_argument")
	rig.Contains(t, call("view", obj{"path": "note", "view_range": []int{1, 1}}, 1, false).Output, "1\t世界\n")
	failing := call("bash_tool", obj{"command": "cat note; exit 1"}, 1, false)
	rig.Equal(t, "a failing command", [2]any{failing.Output, *failing.ExitCode}, [2]any{"世界\r\n", 1})

	// A PNG of this noise would be past what MCP clients take.
	call("bash_tool", obj{
		"command": `{ printf 'BM\0\0\0\0\0\0\0\0\66\0\0\0\50\0\0\0\0\4\0\0\0\4\0\0\1\0\30\0'
			head -c 24 /dev/zero; head -c 3M /dev/urandom; } >noise`,
	}, 1, false)
	noise := call("view", obj{"path": "noise"}, 2, false)
	rig.Equal(t, "the noise", [3]any{noise.Image.MediaType, noise.Picture(t).Bounds().Dx(), len(noise.Image.Data) <= 700_000},
		[3]any{"image/jpeg", 1024, true})
	call("computer_session", obj{"operation": "stop"}, 1, false)
}

func printed(t *testing.T, command *exec.Cmd) string {
	output, err := command.Output()
	rig.Must(t, err)
	return strings.TrimSpace(string(output))
}

func TestTheToolsNeedTheWorkspaceScope(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	plain := printed(t, d.Command("token", "create", "plain"))
	client := goOverHTTP(t, d, plain)
	rig.Equal(t, "a default token's tools", namesOf(client.list()), computerTools)
	for name, arguments := range everyTool {
		refused(d.With("Authorization", "Bearer "+plain), name, arguments, "forbidden", "workspace")
		rig.Equal(t, name+" is an error over MCP", client.call(name, arguments).IsError, true)
	}
	refused(d.With("X-Odin-Origin", "schedule"), "bash_tool", everyTool["bash_tool"], "foreground_only")
	rig.Equal(t, "sessions started", len(d.Call("GET", "/api/computer", nil).Sessions), 0)

	_, makeToken, _ := strings.Cut(printed(t, d.Command("connect")), "the output of: ")
	rig.Equal(t, "the tools of connect's token",
		namesOf(goOverHTTP(t, d, printed(t, exec.Command("sh", "-c", makeToken))).list()), allTools)
	sh(d.With("Authorization", "Bearer "+printed(t, d.Command("token", "create", "files", "--scopes", "workspace"))), "true")
	d.Admin("enabled", obj{"enabled": false})
	refused(d.Client, "bash_tool", everyTool["bash_tool"], "computer_disabled")
}

func TestAPersonsDesktopHasNoWorkspaceTools(t *testing.T) {
	t.Parallel()
	d, _, _, _ := rig.Attached(t, nil)
	rig.Equal(t, "over HTTP", namesOf(goOverHTTP(t, d, rig.Token).list()), computerTools)
	rig.Equal(t, "over stdio", namesOf(goOverStdio(t, d).list()), computerTools)
	for name, arguments := range everyTool {
		refused(d.Client, name, arguments, "unsupported")
	}
}

func TestCallRunsACommandAndSavesAViewedImage(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	file, saved := flag(t, 40, 20, png.Encode), filepath.Join(d.Dir, "saved.png")
	rig.Contains(t, printed(t, d.Command("call", "bash_tool", `{"command": "echo $((6 * 7))"}`)), `"42\n"`)
	arguments, _ := json.Marshal(obj{"command": "base64 -d >flag.png <<<" + base64.StdEncoding.EncodeToString(file)})
	printed(t, d.Command("call", "bash_tool", string(arguments)))
	printed(t, d.Command("call", "view", `{"path": "flag.png"}`, "--image", saved))
	content, err := os.ReadFile(saved)
	rig.Must(t, err)
	rig.Equal(t, "the saved image", content, file)
}
