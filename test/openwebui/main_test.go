// Package openwebui_test runs the filter for Open WebUI against a real daemon. testdata/host.py stands in for Open WebUI.
package openwebui_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) { rig.MainParallel(m, 3) }

// chat needs escaping in a path, in a query and in Markdown.
const chat = "temporary:a/b (ü)&c"

// webUI is one process of Open WebUI, with the filter loaded. Its exported fields go with each call.
type webUI struct {
	Valves     obj    `json:"valves"`
	User       obj    `json:"user"`
	Chat       string `json:"chat"`
	HoursLater int    `json:"hours_later"`
	Dropped    int    `json:"dropped"` // events that the browser does not answer

	t       *testing.T
	calls   *json.Encoder
	results *json.Decoder
}

type event struct {
	Type string
	Data struct{ Content, Code string }
}

type result struct {
	Body            struct{ Messages []obj }
	Emitted, Called []event
}

// setUp returns a daemon, its client as the MCP server's token in the chat, and Open WebUI with that token.
func setUp(t *testing.T, scopes string, web obj) (*rig.Daemon, rig.Client, *webUI) {
	t.Helper()
	d := rig.Configure(t, web, nil)
	d.Launch()
	printed, err := d.Command("token", "create", "open-webui", "--scopes", scopes).Output()
	rig.Must(t, err)
	token := strings.TrimSpace(string(printed))

	python := exec.Command("/usr/bin/python3", "testdata/host.py", "../../integrations/open-webui/odin_filter.py")
	var log bytes.Buffer
	python.Env, python.Stderr = []string{"http_proxy=" + d.URL + "/no-proxy"}, &log
	calls, err := python.StdinPipe()
	rig.Must(t, err)
	results, err := python.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, python.Start())
	t.Cleanup(func() {
		calls.Close()
		if err := python.Wait(); err != nil || strings.Contains(log.String(), token) || strings.Contains(log.String(), "key=") {
			t.Errorf("the filter failed, or logged a secret: %v\n%s", err, &log)
		}
	})
	return d, d.With("Authorization", "Bearer "+token).With("X-Chat-Id", chat), &webUI{
		Valves:  obj{"url": d.URL, "token": token},
		User:    obj{"id": "first", "role": "admin"},
		Chat:    chat,
		t:       t,
		calls:   json.NewEncoder(calls),
		results: json.NewDecoder(results),
	}
}

func (w *webUI) call(hook string, body obj) (got result) {
	w.t.Helper()
	rig.Must(w.t, w.calls.Encode(struct {
		*webUI
		Hook string `json:"hook"`
		Body obj    `json:"body"`
	}{w, hook, body}))
	rig.Must(w.t, w.results.Decode(&got))
	return got
}

func message(role string, content any) obj { return obj{"role": role, "content": content} }

func (w *webUI) inlet(messages ...obj) result {
	w.t.Helper()
	return w.call("inlet", obj{"messages": append(messages, message("user", "Hello")), "tool_ids": []string{"server:mcp:odin"}})
}

// outlet returns the reply as the filter leaves it.
func (w *webUI) outlet(reply obj) obj {
	w.t.Helper()
	return w.call("outlet", obj{"chat_id": w.Chat, "messages": []obj{message("user", "Hello"), reply}}).Body.Messages[1]
}

// added returns what the filter puts after a reply's text.
func (w *webUI) added(text string) string {
	w.t.Helper()
	content, _ := w.outlet(message("assistant", text))["content"].(string)
	return strings.TrimPrefix(content, text)
}

// prompt returns the system prompt, or is empty.
func (r result) prompt() (text string) {
	if first := r.Body.Messages[0]; first["role"] == "system" {
		text, _ = first["content"].(string)
	}
	return text
}

func (r result) warnings() (all string) {
	for _, e := range r.Emitted {
		all += e.Data.Content
	}
	return all
}

func asJSON(t *testing.T, value any) string {
	t.Helper()
	text, err := json.Marshal(value)
	rig.Must(t, err)
	return string(text)
}
