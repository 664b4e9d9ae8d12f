package files_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/test/rig"
)

func overHTTP(c rig.Client) mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: c.URL + "/mcp", HTTPClient: &http.Client{Transport: c}}
}

func connect(t *testing.T, transport mcp.Transport) *mcp.ClientSession {
	t.Helper()
	client, err := mcp.NewClient(&mcp.Implementation{Name: "test", Version: "1"}, nil).Connect(t.Context(), transport, nil)
	rig.Must(t, err)
	t.Cleanup(func() { client.Close() })
	return client
}

func resourcesOf(t *testing.T, client *mcp.ClientSession) map[string]string {
	t.Helper()
	uris := map[string]string{}
	for resource, err := range client.Resources(t.Context(), nil) {
		rig.Must(t, err)
		uris[resource.Name] = resource.URI
	}
	return uris
}

func TestInstructionsAndResources(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	for name, door := range map[string]struct {
		owner     rig.Client
		transport mcp.Transport
	}{
		"http":  {d.Client, overHTTP(d.Client)},
		"stdio": {d.OnSocket(), &mcp.CommandTransport{Command: d.Command("mcp", "--chat", "a")}},
	} {
		t.Run(name, func(t *testing.T) {
			files := map[string]string{
				"a é%41.csv": "x,y\r\n" + name, "b.bin": "\x00\xff", "empty": "", "huge": strings.Repeat("x", 4<<20+1),
			}
			for name, content := range files {
				upload(door.owner, "a", name, content)
			}
			upload(door.owner, "b", "private", "x")
			client := connect(t, door.transport)
			instructions := client.InitializeResult().Instructions
			rig.Equal(t, "the system prompt", withoutKeys(string(door.owner.Call("GET", "/system-prompt", nil).Raw)),
				withoutKeys(instructions+"\n"))
			rig.Contains(t, instructions, "/mnt/user-data/uploads", `"a é%41.csv"`)
			if client.InitializeResult().Capabilities.Resources == nil {
				t.Fatal("resources are not announced")
			}
			links := regexp.MustCompile(`http://\S+[0-9a-f]`).FindAllString(instructions, -1)
			bash(door.owner, "echo "+name+" >/mnt/user-data/outputs/f")
			rig.Contains(t, string(fetch(d.Client, links[0]).Raw), "<title>Preview")
			rig.Equal(t, "a link made as instructed", string(fetch(d.Client, strings.Replace(links[1], "NAME", "f", 1)).Raw), name+"\n")

			uris := resourcesOf(t, client)
			rig.Equal(t, "the resources", len(uris), len(files))
			for name, content := range files {
				read, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uris[name]})
				if name == "huge" {
					rig.Contains(t, fmt.Sprint(err), "too_large")
					continue
				}
				rig.Must(t, err)
				rig.Equal(t, name, read.Contents[0].Text+string(read.Contents[0].Blob), content)
			}
			for _, uri := range []string{
				"file://uploads/b/private", "file://uploads/a/../chat.json", "file://uploads/a/missing", "file://" + d.Config, "",
			} {
				if _, err := client.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: uri}); err == nil {
					t.Errorf("%q was read", uri)
				}
			}
			for i := range 210 {
				upload(door.owner, "a", fmt.Sprint("later ", i), "")
			}
			rig.Equal(t, "over two pages", len(resourcesOf(t, client)), len(files)+210)
		})
	}
}

// withoutKeys drops what changes on the hour.
func withoutKeys(text string) string {
	return regexp.MustCompile(`key=\S+|until [^;]+`).ReplaceAllString(text, "")
}

func TestWhatAClientIsToldFollowsItsScopes(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	viewer := withToken(d, "viewer", "session,observe,act")
	client := connect(t, overHTTP(viewer))
	rig.Equal(t, "the resources", len(resourcesOf(t, client)), 0)
	instructions := client.InitializeResult().Instructions
	if strings.Contains(instructions, "/files/") || !strings.Contains(instructions, "/preview/a?key=") {
		t.Fatal(instructions)
	}
	older := d.With("Accept", "application/json, text/event-stream").
		Call("POST", "/mcp", obj{"jsonrpc": "2.0", "id": 1, "method": "initialize",
			"params": obj{"protocolVersion": "2025-06-18", "capabilities": obj{}, "clientInfo": obj{"name": "test", "version": "1"}}})
	rig.Contains(t, string(older.Raw), `"resources":{}`, "/files/a/NAME?key=")
	rig.Contains(t, string(d.Call("GET", "/system-prompt?chat_id=other&user_email=x", nil).Raw), "/preview/other?key=")
	rig.Failed(t, d.Call("GET", "/system-prompt?chat_id=%0A", nil), "invalid_argument")

	type info struct {
		URL   string
		Tools []struct{ Name string }
	}
	rig.Equal(t, "the address", decode[info](t, d.Call("GET", "/mcp-info", nil)).URL, d.URL+"/mcp")
	rig.Equal(t, "the operator's tools", len(decode[info](t, d.Call("GET", "/mcp-info", nil)).Tools), 7)
	rig.Equal(t, "the viewer's", len(decode[info](t, viewer.Call("GET", "/mcp-info", nil)).Tools), 3)
}
