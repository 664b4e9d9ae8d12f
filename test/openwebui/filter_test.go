package openwebui_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

const (
	scopes = "session,observe,act,workspace"
	saved  = "It is in /mnt/user-data/outputs/report.docx."
)

var (
	bothLinks = regexp.MustCompile(`^\n\n\[Open the desktop and files\]\(([^\s()]+)\) · \[Download all files\]\(([^\s()]+)\)$`)
	// hourly matches what changes on the hour.
	hourly = regexp.MustCompile(`key=[\w.-]+|until [^;]+`)
)

func steady(text string) string { return hourly.ReplaceAllString(text, "") }

func TestThePromptJoinsTheSystemMessageOnce(t *testing.T) {
	t.Parallel()
	d, c, w := setUp(t, scopes, nil)
	w.Valves["url"] = " " + d.URL + "/mcp/"
	prompt := w.inlet().prompt()
	rig.Equal(t, "the prompt", steady(prompt+"\n"), steady(string(c.Call("GET", "/system-prompt", nil).Raw)))
	rig.Contains(t, prompt, "/mnt/skills/public/docx/SKILL.md")

	c.Call("POST", "/api/uploads/"+url.PathEscape(chat)+"/sales.csv", []byte("1"))
	prompt = w.inlet().prompt()
	rig.Contains(t, prompt, `"sales.csv"`)

	d.Kill() // so that the prompt stays the same
	joined := w.inlet(message("system", "Be brief."))
	rig.Equal(t, "the messages", joined.Body.Messages, []obj{message("system", "Be brief.\n\n"+prompt), message("user", "Hello")})
	rig.Equal(t, "a second time", w.inlet(joined.Body.Messages[0]).Body, joined.Body)
	parts := []any{obj{"type": "text", "text": "Be brief."}}
	rig.Equal(t, "a message in parts", asJSON(t, w.inlet(w.inlet(message("system", parts)).Body.Messages[0]).Body.Messages[0]),
		asJSON(t, message("system", append(parts, obj{"type": "text", "text": prompt}))))

	w.Valves["server_id"] = "odin"
	rig.Equal(t, "with the server switched on", w.inlet().prompt(), prompt)
	w.Valves["inject_prompt"] = false
	rig.Equal(t, "with the valve off", w.inlet().prompt(), "")
	w.Valves["inject_prompt"], w.Valves["server_id"] = true, "other"
	rig.Equal(t, "with the server switched off", w.inlet().prompt()+w.added(saved), "")
	w.Valves["server_id"], w.Chat = "", ""
	outside := w.inlet()
	rig.Equal(t, "outside a chat", outside.prompt()+outside.warnings(), "")
}

func TestTheCacheOutlastsTheDaemonButNotItsLinks(t *testing.T) {
	t.Parallel()
	d, _, w := setUp(t, scopes, obj{"public_url": "https://desk.example"})
	prompt, links := w.inlet().prompt(), w.added(saved)
	rig.Contains(t, links, "(https://desk.example/preview/", "(https://desk.example/files/")

	d.Process("daemon").Signal(syscall.SIGSTOP)
	w.Valves["timeout_s"] = 0.2
	rig.Equal(t, "while it hangs", w.inlet().prompt(), prompt)
	d.Kill()
	w.Valves["timeout_s"] = 30
	absent := w.inlet()
	rig.Equal(t, "while it is gone", absent.prompt()+w.added(saved), prompt+links)
	rig.Contains(t, absent.warnings(), "does not answer")

	w.HoursLater = 25
	rig.Equal(t, "once the links have expired", w.inlet().prompt()+w.added(saved), "")
	w.HoursLater, w.Chat = 0, "other"
	rig.Equal(t, "in another chat", w.inlet().prompt(), "")
	w.Chat, w.User = chat, obj{"id": "second", "role": "user"}
	rig.Equal(t, "what a user is told", w.inlet().warnings(), "Odin computer: there is a problem, which Open WebUI's log explains.")

	d.Launch()
	rig.Equal(t, "links to a chat in which the user had no turn", w.added(saved), "")
	rig.Contains(t, w.inlet().prompt(), "https://desk.example/preview/")
	d.CLI("token", "revoke", "open-webui")
	rig.Eventually(t, "after the token was revoked", "", func() string { return w.inlet().prompt() + w.added(saved) })
}

func TestWrongValvesAreExplainedAndCostNoTurn(t *testing.T) {
	t.Parallel()
	d, _, w := setUp(t, scopes, nil)
	var followed atomic.Bool
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/moved/system-prompt":
			http.Redirect(w, r, "/elsewhere", http.StatusFound)
		case "/elsewhere":
			followed.Store(true)
		default:
			fmt.Fprint(w, "<html>Sign in</html>")
		}
	}))
	defer other.Close()
	token := w.Valves["token"].(string)
	for _, wrong := range [][3]string{
		{"ftp" + strings.TrimPrefix(d.URL, "http"), token, "the valve url must be"},
		{strings.TrimPrefix(d.URL, "http://"), token, "the valve url must be"},
		{d.URL + "x", token, "the valve url must be"},
		{"http://", token, "the valve url must be"},
		{other.URL, token, "is not odin-computerd"},
		{other.URL + "/moved", token, "answers 302"},
		{d.URL, "", "the valve token must be"},
		{d.URL, "Bearer " + token, "the valve token must be"},
		{d.URL, "wrong", "answers 401"},
	} {
		w.Valves = obj{"url": wrong[0], "token": wrong[1]}
		got := w.inlet()
		rig.Equal(t, wrong[2], got.Body.Messages, []obj{message("user", "Hello")})
		rig.Contains(t, got.warnings(), wrong[2])
	}
	rig.Equal(t, "the redirect was followed", followed.Load(), false)
}

func TestAReplyThatMentionsAFileGetsWorkingLinksOnce(t *testing.T) {
	t.Parallel()
	_, c, w := setUp(t, scopes, nil)
	w.inlet()
	c.Tool("bash_tool", obj{"command": "cd /mnt/user-data/outputs; mkdir q1; echo 1 >'q1/Bericht (ü).docx'; echo 2 >done"})
	links := w.added(saved)
	found := bothLinks.FindStringSubmatch(links)
	rig.Equal(t, "the links in "+links, len(found), 3)
	browser := c.With("Authorization", "")
	rig.Equal(t, "the page", browser.Call("GET", found[1], nil).HTTP, 200)
	zipped := browser.Call("GET", found[2], nil).Raw
	archive, err := zip.NewReader(bytes.NewReader(zipped), int64(len(zipped)))
	rig.Must(t, err)
	_, err = archive.Open("q1/Bericht (ü).docx")
	rig.Must(t, err)

	pageLink, archiveLink, _ := strings.Cut(links, " · ")
	for text, want := range map[string]string{
		"[Here](" + strings.Replace(found[2], "/archive?", "/done?", 1) + ")": links,
		"Get " + c.Session("export", obj{"name": "done"}).URL:                 links,
		"I saved **Bericht (ü).docx**.":                                       links,
		"```\ncat /workspace/exports/done":                                    "\n```" + links,
		saved + " Watch at " + found[1]:                                       "\n\n" + archiveLink,
		"All of it: " + found[2]:                                              pageLink,
		saved + links:                                                         "",
		"I am done, and made no Old-Bericht (ü).docx or notes.txt.":           "",
		"Results will go to /mnt/user-data/outputs/ later.":                   "",
		`<details type="tool_calls" result="` + saved + `"></details>Hello.`:  "",
	} {
		rig.Equal(t, text, w.added(text), want)
	}
	rig.Equal(t, "a reply that was continued", w.outlet(message("assistant", saved+links+" More."))["content"], any(saved+" More."+links))

	structured := func(text string) obj {
		return obj{"role": "assistant", "content": text, "output": []obj{
			{"type": "function_call_output", "output": []obj{{"type": "input_text", "text": saved}}},
			{"type": "message", "content": []obj{{"type": "output_text", "text": text}}},
		}}
	}
	rig.Equal(t, "a reply with an output", asJSON(t, w.outlet(w.outlet(structured(saved)))), asJSON(t, structured(saved+links)))
	rig.Equal(t, "a file that only a tool named", asJSON(t, w.outlet(structured("Hello."))), asJSON(t, structured("Hello.")))

	w.Valves["page_link"] = false
	rig.Equal(t, "with one valve off", w.added(saved), "\n\n"+archiveLink)
	w.Valves["archive_link"] = false
	rig.Equal(t, "with both off", w.added(saved), "")
	rig.Equal(t, "the next turn's history", w.inlet(message("assistant", saved+links)).Body.Messages[1], message("assistant", saved))
}

func controlKey(t *testing.T, c rig.Client) string {
	t.Helper()
	_, key, found := strings.Cut(c.Call("POST", "/api/control-link/"+url.PathEscape(chat), nil).URL, "?key=")
	rig.Equal(t, "the token gets a control link", found, true)
	return key
}

func TestAControlLinkNeverReachesTheModel(t *testing.T) {
	t.Parallel()
	d, c, w := setUp(t, scopes+",control", nil)
	rig.Equal(t, "events with the valve off", len(w.inlet().Called), 0)
	w.Valves["control_button"] = true
	key := controlKey(t, c)
	turn := w.inlet()
	rig.Contains(t, turn.Called[0].Data.Code, "/preview/")
	stored := asJSON(t, []any{turn.Body, turn.Emitted, w.outlet(message("assistant", saved))})
	keys := regexp.MustCompile(`key=([\w.-]+)`).FindAllStringSubmatch(stored, -1)
	rig.Equal(t, "the keys in what Open WebUI stores or sends on", len(keys), 4)
	for _, found := range keys {
		upload := c.With("Authorization", "").Call("POST", "/preview/"+url.PathEscape(chat)+"/uploads/x?key="+found[1], []byte("x"))
		rig.Failed(t, upload, "forbidden")
	}

	link := d.URL + "/preview/a?key=" + key
	history := func(link string) []obj {
		return []obj{
			message("system", "Summary: "+link),
			message("user", []obj{{"type": "text", "text": "Why does " + link + " fail?"}}),
			{"role": "assistant", "content": nil, "tool_calls": []obj{{"function": obj{"arguments": `{"open": "` + link + `"}`}}}},
			message("tool", url.QueryEscape(link)),
			message("user", "This one only shows it: "+keys[0][0]),
		}
	}
	w.Chat = "" // in any chat, or none
	for _, hook := range []string{"inlet", "request"} {
		rig.Equal(t, "a pasted link after "+hook, asJSON(t, w.call(hook, obj{"messages": history(link)}).Body.Messages),
			asJSON(t, history(strings.Replace(link, key, "REMOVED", 1))))
	}
}

func TestTheButtonNeedsTheScope(t *testing.T) {
	t.Parallel()
	_, _, w := setUp(t, scopes, nil)
	w.Valves["control_button"] = true
	turn := w.inlet()
	rig.Contains(t, turn.warnings(), "answers 403", "control")
	rig.Contains(t, turn.prompt(), "/preview/")
	rig.Equal(t, "the events", len(turn.Called), 0)
}

// The page runs the event's code twice, as Open WebUI would in two turns, and has a button that goes to another chat.
const chatPage = `<title>Chat</title><button onclick="history.pushState(0, '', '/c/other')">Other chat</button>
<script>history.replaceState(0, '', '/c/a'); for (const turn of [1, 2]) new Function('return (async () => {' + %s + '})()')()</script>`

func TestTheButtonHasTheControlLinkAndStaysInItsChat(t *testing.T) {
	t.Parallel()
	_, c, w := setUp(t, scopes+",control", nil)
	w.Valves["control_button"], w.Dropped = true, 1
	turn := w.inlet()
	rig.Equal(t, "the events", len(turn.Called), 1)
	link := regexp.MustCompile(`http://[^"]+`).FindString(turn.Called[0].Data.Code)
	upload := c.With("Authorization", "").Call("POST", strings.Replace(link, "?", "/uploads/x?", 1), []byte("x"))
	rig.Equal(t, "an upload by the link", upload.HTTP, 200)

	c.Tool("create_file", obj{"path": "/workspace/index.html", "file_text": fmt.Sprintf(chatPage, asJSON(t, turn.Called[0].Data.Code))})
	c.Tool("bash_tool", obj{"command": `python3 -m http.server 8000 --bind 127.0.0.1 >/dev/null 2>&1 &
		until (: </dev/tcp/127.0.0.1/8000) 2>/dev/null; do sleep 0.05; done`})
	seen := c.Do(c.Start("chromium"), obj{"op": "navigate", "url": "http://localhost:8000/"})
	var read struct{ Outline string }
	c.Do(seen, obj{"op": "wait_for", "role": "link", "name": "Take over the desktop"})
	seen = c.Observe(obj{"read": "view", "find": "Take over"})
	rig.Must(t, json.Unmarshal(seen.Raw, &read))
	rig.Equal(t, "the buttons in "+read.Outline, strings.Count(read.Outline, "/preview/"), 1)
	c.Do(seen, obj{"op": "click", "name": "Other chat"}, obj{"op": "wait_for", "text": "Take over the desktop", "gone": true})
}
