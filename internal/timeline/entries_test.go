package timeline_test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	. "odin-computerd/internal/daemon/daemontest"
	"odin-computerd/internal/dialect"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/operator"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/tool/computer"
	"odin-computerd/internal/tool/workspace"
	"odin-computerd/internal/wire"
)

func read(t *testing.T, r *Rig, id string, query operator.TimelineQuery) timeline.Page {
	t.Helper()
	page, err := r.Operator.ReadTimeline(r.Caller, id, query)
	Must(t, err)
	return page.Page
}

// whole returns the entries, oldest first.
func whole(t *testing.T, r *Rig, id string) []timeline.Entry {
	t.Helper()
	replay, err := r.Operator.Replay(r.Caller, id)
	Must(t, err)
	return replay.Entries
}

// lines words each entry, as in "computer_act type refused stale_observation ×3".
func lines(entries []timeline.Entry) (all []string) {
	for _, e := range entries {
		words := []string{e.Event, e.Tool, e.Operation}
		for _, step := range e.Steps {
			words = append(words, string(step.Op))
		}
		words = append(words, string(e.Status))
		if e.Error != nil {
			words = append(words, string(e.Error.Code))
		}
		if e.Replayed {
			words = append(words, "again")
		}
		if e.Count > 0 {
			words = append(words, fmt.Sprint("×", e.Count))
		}
		all = append(all, strings.Join(strings.Fields(strings.Join(words, " ")), " "))
	}
	return all
}

// afterStart leaves out the three entries with which every session begins.
func afterStart(t *testing.T, r *Rig, id string) []string {
	t.Helper()
	return lines(whole(t, r, id))[3:]
}

func act(r *Rig, seen *action.Observation, steps ...Keys) computer.ActReply {
	return Call(context.Background(), r, computer.ActTool, Keys{"observation_id": seen.ObservationID, "steps": steps})
}

func TestEveryCallAndEventIsTold(t *testing.T) {
	InBubble(t, nil, func(t *testing.T, r *Rig) {
		seen := r.StartSession()
		id := seen.SessionID
		r.Type(seen, "a", nil)
		r.Type(seen, "a", nil)
		r.Type(r.Observe().Observation, "b", Keys{"ignore_pixels": true})
		r.Type(seen, "b", Keys{"steps": "nonsense"})
		r.As(func(c *access.Caller) { c.Scopes = []config.Scope{config.ScopeObserve} }).Bash("ls", nil)
		r.Bash("ls", nil)
		r.Session("launch", Keys{"app": "editor"})
		r.Worker().Save("note.txt", "x")
		r.Session("export", Keys{"name": "note.txt"})
		r.Audit.Record("somebody", "kind.of_tomorrow", id, "")
		r.InChat("other").Observe()
		Must(t, second(r.Operator.Stop(r.Caller, operator.HoldRequest{})))
		r.Session("start", nil)
		Equal(t, "a late renewal", CodeOf(r.Operator.Renew(r.Caller, Named(id))), fault.SessionClosed)

		Equal(t, "the story", slices.DeleteFunc(lines(whole(t, r, id)), func(line string) bool { return line == "export" }), []string{
			"computer_session start executed", "session.requested", "session.granted",
			"computer_act type executed", "computer_act type executed again",
			"computer_observe executed", "computer_act type refused target_changed",
			"computer_act refused invalid_argument", "bash_tool refused forbidden", "bash_tool executed",
			"computer_session launch executed", "computer_session export executed", "kind.of_tomorrow",
			"session.ended", "operator.stop", "computer_session start refused operator_stopped", "refused",
		})
	})
}

func second[T any](_ T, err error) error { return err }

func TestEachPartOfAVendorsTurnIsTold(t *testing.T) {
	InBubble(t, nil, func(t *testing.T, r *Rig) {
		id := r.StartSession().SessionID
		format, err := dialect.Find("anthropic")
		Must(t, err)
		send := func(callID, input string) {
			turn, err := format.Read(fmt.Appendf(nil, `{"type":"tool_use","id":%q,"name":"computer","input":%s}`, callID, input), "")
			Must(t, err)
			request := computer.TurnRequest{Calls: turn.Calls()}
			Must(t, second(tool.Invoke(context.Background(), r.Tools, computer.TurnTool, r.Caller, request)))
		}
		send("1", `{"action":"screenshot"}`)
		send("2", `{"action":"left_click","coordinate":[5,6]}`)
		send("2", `{"action":"left_click","coordinate":[5,6]}`)
		send("3", `{"action":"left_click","coordinate":[9000,6]}`)
		r.Session("pause", nil)
		send("4", `{"action":"key","text":"a"}`)
		Equal(t, "the story", afterStart(t, r, id), []string{
			"computer_observe executed", "computer_act click executed", "dialect executed again", "dialect refused out_of_bounds",
			"computer_session pause executed", "session.paused", "computer_act key refused session_paused",
		})
	})
}

func TestRepeatsFoldUntilSomethingChanges(t *testing.T) {
	InBubble(t, nil, func(t *testing.T, r *Rig) {
		stale := r.StartSession()
		r.Type(stale, "a", nil)
		for range 50 {
			act(r, stale, Keys{"op": "click", "x": 1, "y": 2})
			r.Observe()
			time.Sleep(time.Second)
		}
		act(r, stale, Keys{"op": "click", "x": 3, "y": 4})
		r.Bash("ls", nil)
		r.Bash("ls", nil)
		act(r, stale, Keys{"op": "click", "x": 1, "y": 2})
		const refused = "computer_act click refused stale_observation"
		Equal(t, "the story", afterStart(t, r, stale.SessionID), []string{
			"computer_act type executed", refused + " ×50", "computer_observe executed ×50", refused,
			"bash_tool executed", "bash_tool executed", refused,
		})
		folded := whole(t, r, stale.SessionID)[4]
		Equal(t, "from the first to the last", folded.LastAt.Sub(folded.At), 49*time.Second)
	})
}

func TestARunningCallIsInEachLookForChangesUntilItEnds(t *testing.T) {
	InBubble(t, nil, func(t *testing.T, r *Rig) {
		seen := r.StartSession()
		changes := func(after timeline.Page) timeline.Page {
			return read(t, r, seen.SessionID, operator.TimelineQuery{Since: fmt.Sprint(after.Revision)})
		}
		page := read(t, r, seen.SessionID, operator.TimelineQuery{})
		done := Background(func() computer.ActReply { return r.Type(seen, "hang", nil) })
		synctest.Wait()
		for range 2 {
			page = changes(page)
			Equal(t, "while it runs", lines(page.Entries), []string{"computer_act type running"})
		}
		Must(t, second(r.Operator.Pause(r.Caller, operator.HoldRequest{})))
		<-done
		page = changes(page)
		Equal(t, "afterwards", lines(page.Entries), []string{"operator.pause", "computer_act type interrupted session_paused"})
		Equal(t, "then", len(changes(page).Entries), 0)
		Equal(t, "a bad cursor", CodeOf(r.Operator.ReadTimeline(r.Caller, seen.SessionID, operator.TimelineQuery{Since: "x"})),
			fault.InvalidArgument)
	})
}

func TestTextIsRecordedOnlyOnRequestAndAPasswordFieldsNever(t *testing.T) {
	for _, recorded := range []bool{false, true} {
		InBubble(t, Keys{"record_text": recorded}, func(t *testing.T, r *Rig) {
			r.Workers.Customise(func(_ *Worker, handlers wire.Handlers) {
				wire.Act.Handle(handlers, func(_ context.Context, request wire.ActRequest) (wire.ActReply, error) {
					receipt := action.Receipt{Status: action.Executed, Input: action.Released, Steps: request.Act.Results(action.Executed)}
					targets := []action.Target{{Step: 2, Name: "City"}, {Step: 3, Name: "PIN", Password: true}}
					return wire.ActReply{Receipt: receipt, Release: Released, Targets: targets}, nil
				})
				wire.Create.Handle(handlers, func(_ context.Context, request wire.CreateRequest) (string, error) {
					return "", fault.New(fault.InvalidArgument, "%s names a folder", request.Path)
				})
			})
			seen := r.StartSession()
			field := func(name, text string) Keys { return Keys{"op": "set_field", "name": name, "text": text} }
			act(r, seen, Keys{"op": "type", "text": "typed-text"}, Keys{"op": "key", "keys": "ctrl+F7"},
				field("City", "field-text"), field("PIN", "pin-text"), field("Unreached", "unreached-text"))
			act(r, seen, Keys{"op": "key", "keys": "unknown-key"})
			r.Bash("command-text", Keys{"description": "description-text"})
			Call(context.Background(), r, workspace.CreateTool, Keys{"path": "my path-text", "file_text": "file-text"})

			story, err := json.Marshal(whole(t, r, seen.SessionID))
			Must(t, err)
			for _, text := range []string{
				"typed-text", "F7", "field-text", "unknown-key", "command-text", "description-text", "path-text", "file-text",
			} {
				Equal(t, text+" is in "+string(story), strings.Contains(string(story), text), recorded)
			}
			for text, want := range map[string]bool{"pin-text": false, "unreached-text": false, "City": true, "PIN": true} {
				Equal(t, text+" is in the story", strings.Contains(string(story), text), want)
			}
		})
	}
}

func TestAPictureIsExpiredOnlyIfItWasKept(t *testing.T) {
	states := func(t *testing.T, r *Rig, id string) (all []string) {
		for _, e := range whole(t, r, id)[3:5] {
			for _, picture := range []*timeline.Picture{e.Before, e.After} {
				if picture == nil {
					picture = &timeline.Picture{State: "none"}
				}
				all = append(all, picture.State)
			}
		}
		return all
	}
	for ttl, want := range map[string][2]string{"1h": {"kept", "expired"}, "0": {"not_kept", "not_kept"}} {
		InBubble(t, Keys{"evidence_ttl": ttl}, func(t *testing.T, r *Rig) {
			seen := r.StartSession()
			blind := r.As(func(c *access.Caller) { c.Scopes = []config.Scope{config.ScopeAct} })
			blind.Type(r.Type(seen, "a", nil).Observation, "b", nil)
			for _, state := range want {
				synctest.Wait()
				Equal(t, "with evidence_ttl "+ttl, states(t, r, seen.SessionID), []string{state, state, state, "none"})
				time.Sleep(2 * time.Hour)
			}
		})
	}
}
