// Package tasks does whole jobs as an agent would, judges each by the resulting file or request, and counts its calls
// and characters. A job may name only what an outline has shown it, what it has typed, or what any user knows.
package tasks

import (
	"encoding/json"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unicode/utf8"

	"odin-computerd/test/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

const (
	exports = "/workspace/exports/"
	// ordinaryCalls is the most that the five ordinary jobs may take together.
	ordinaryCalls = 30
	// patience is for a crowded machine. An agent would leave it out, so it is not counted.
	patience = 30_000
)

// commonNames are the menu items and buttons that a user of these applications knows without looking.
var commonNames = []string{
	"Save As", "Export As", "Chart", "Scale Image", "Transform", "Flip Horizontally", "Find and Replace", "Create Folder", "Export",
}

type obj = rig.Obj

// job is one agent's conversation with a desktop of its own.
type job struct {
	t      *testing.T
	client rig.Client
	seen   *rig.Reply
	// outline is the latest, and known all that has been shown or typed.
	outline, known    string
	calls, characters int
}

func TestOrdinaryJobs(t *testing.T) {
	var calls atomic.Int64
	t.Cleanup(func() {
		if t.Logf("%d calls together", calls.Load()); calls.Load() > ordinaryCalls {
			t.Errorf("want at most %d", ordinaryCalls)
		}
	})
	runJobs(t, &calls, map[string]func(*job){
		"a sheet with a chart":       sheetWithChart,
		"slides":                     slides,
		"a picture edited":           pictureEdited,
		"a form in Chromium":         func(j *job) { orderForm(j, "chromium") },
		"files between applications": filesBetweenApplications,
	})
}

func TestMoreJobs(t *testing.T) {
	runJobs(t, new(atomic.Int64), map[string]func(*job){
		"a CSV summed for Excel":      csvSummed,
		"a sheet sorted":              sheetSorted,
		"a name replaced in a letter": nameReplaced,
		"a letter as PDF":             letterAsPDF,
		"a picture on a slide":        pictureOnSlide,
		"a folder tidied":             folderTidied,
		"a row of a long table":       rowOfLongTable,
		"a form in Firefox":           func(j *job) { orderForm(j, "firefox") },
	})
}

func runJobs(t *testing.T, calls *atomic.Int64, jobs map[string]func(*job)) {
	for name, run := range jobs {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := &job{t: t}
			run(j)
			calls.Add(int64(j.calls))
			t.Logf("| %s | %d | %d |", name, j.calls, j.characters)
		})
	}
}

// serve starts the job's daemon, which may reach those hosts.
func (j *job) serve(hosts ...string) {
	j.client = rig.Serve(j.t, obj{"network_allow": append([]string{}, hosts...)}).Client
}

// shell prepares or judges a job, and is not counted.
func (j *job) shell(command string) string {
	j.t.Helper()
	reply := j.client.Tool("bash_tool", obj{"command": command})
	if reply.Error != nil {
		j.t.Fatalf("%s: %s", command, reply)
	}
	return strings.TrimSpace(reply.Output)
}

// call counts the arguments and the reply without its picture, and requires success.
func (j *job) call(tool string, arguments obj) {
	j.t.Helper()
	sent, _ := json.Marshal(arguments)
	steps, _ := arguments["steps"].([]obj)
	for _, step := range steps {
		if step["name"] != nil || step["role"] != nil || slices.Contains([]any{"wait_for", "choose_file", "dialog"}, step["op"]) {
			step["timeout_ms"] = patience
		}
	}
	reply := j.client.Tool(tool, arguments)
	if reply.Error != nil || reply.Status == "not_satisfied" {
		j.t.Fatalf("%s: %.3000s\nThe last outline:\n%s", tool, reply, j.outline)
	}
	j.calls++
	j.characters += utf8.RuneCount(sent) + utf8.RuneCountInString(reply.String())
	if j.seen = reply.Observation; j.seen == nil {
		j.seen = reply
	}
	j.outline = j.seen.Outline
	j.known += j.outline
}

// requireKnown lets the steps name only what an agent could know.
func (j *job) requireKnown(steps []obj) {
	j.t.Helper()
	for _, step := range steps {
		if text, typed := step["text"].(string); typed && step["op"] == "type" {
			j.known += text
		}
		name, named := step["name"].(string)
		if !named || slices.Contains(commonNames, name) || strings.Contains(j.known, name) {
			continue
		}
		if j.outline == "" {
			j.t.Fatalf("no agent could know the name %q, since the last call read no outline", name)
		}
		j.readAgain(name)
	}
}

// readAgain costs one call. On a slow machine, an application may fill a list only after its outline was read.
func (j *job) readAgain(name string) {
	j.t.Helper()
	rig.Eventually(j.t, "the outline shows "+name, true, func() bool {
		return strings.Contains(j.client.Tool("computer_observe", readView).Outline, name)
	})
	j.call("computer_observe", readView)
}

var readView = obj{"read": "view"}

func (j *job) open(operation string, arguments obj) {
	j.t.Helper()
	arguments["operation"] = operation
	if arguments["look"] == nil {
		arguments["look"] = readView
	}
	j.call("computer_session", arguments)
}

// do is an act whose reply is only a picture, and doAndRead one that also has the outline.
func (j *job) do(steps ...obj) {
	j.t.Helper()
	j.requireKnown(steps)
	j.call("computer_act", obj{"observation_id": j.seen.ObservationID, "steps": steps})
}

func (j *job) doAndRead(steps ...obj) {
	j.t.Helper()
	j.requireKnown(steps)
	j.call("computer_act", obj{"observation_id": j.seen.ObservationID, "steps": steps, "look": readView})
}

// output waits until a file in the export folder passes the test, since an application writes it in its own time.
func (j *job) output(name string, whole func([]byte) bool) (data []byte) {
	j.t.Helper()
	rig.Eventually(j.t, name+" is written", true, func() bool {
		data = j.client.Export(name)
		return data != nil && whole(data)
	})
	return data
}

var (
	key   = rig.Key
	write = rig.Type
)

func click(name string) obj           { return obj{"op": "click", "name": name} }
func clickA(role, name string) obj    { return obj{"op": "click", "role": role, "name": name} }
func set(name, text string) obj       { return obj{"op": "set_field", "name": name, "text": text} }
func paste(text string) obj           { return obj{"op": "type", "via": "paste", "text": text} }
func choose(path string) obj          { return obj{"op": "choose_file", "path": path} }
func title(part string) obj           { return obj{"op": "wait_for", "title": part} }
func repeat(keys string, n int) obj   { return obj{"op": "key", "keys": keys, "repeat": n} }
func appears(field, value string) obj { return obj{"op": "wait_for", field: value} }
