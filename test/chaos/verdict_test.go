package chaos

import (
	"encoding/json"
	"fmt"
	"image"
	"slices"
	"time"

	"odin-computerd/test/rig"
)

const (
	// releaseBound is the longest that input may stay down while one of our processes runs beside the desktop.
	releaseBound = 2500 * time.Millisecond
	// linkBound is how long a daemon on another machine may take to give up on the link, and so to start a worker there.
	linkBound = 6 * time.Second
)

// judgeRelease holds every interval against the promise, also one that began after the fault.
func (tr *trial) judgeRelease() outcome {
	result := outcome{kind: tr.kind, status: tr.answers[len(tr.answers)-1].Status}
	bound := releaseBound
	if tr.runsAfar {
		bound += linkBound
	}
	for _, down := range tr.server.history() {
		took := min(down.to.Sub(tr.runningAt), down.to.Sub(down.from))
		if down.to.IsZero() || took > bound {
			tr.t.Fatalf("input stayed down for %s while a process ran", took)
		}
		if tr.downAtFault && down.from.Before(tr.signalledAt) && down.to.After(tr.signalledAt) {
			result.down, result.timed, result.took = true, tr.input.holds, max(took, 0)
		}
	}
	return result
}

// pressesIn leaves out the repeats of a key that stays down.
func pressesIn(events rig.Events) (presses []string) {
	down := map[int]bool{}
	for _, event := range events {
		switch event.Kind {
		case "button_down":
			presses = append(presses, fmt.Sprintf("button %d", event.Code))
		case "key_down":
			if !down[event.Code] {
				presses = append(presses, event.Name)
			}
			down[event.Code] = true
		case "key_up":
			down[event.Code] = false
		}
	}
	return presses
}

func (tr *trial) judgeReceipts(events rig.Events, serverPresses int) {
	arrived, whole := pressesIn(events), tr.input.presses()
	rig.Equal(tr.t, "the presses that the server saw, against the receiver's", serverPresses, len(arrived))
	rig.Equal(tr.t, "what arrived, against the act's beginning", fmt.Sprint(arrived), fmt.Sprint(whole[:min(len(arrived), len(whole))]))
	originals, statuses := 0, map[string]bool{}
	for i, a := range tr.answers {
		rig.Must(tr.t, a.err)
		// Until it has reached a remote desktop again, a daemon claims nothing.
		if *remote && a.Status == "unknown" && a.Input == "release_unknown" && i < len(tr.answers)-1 {
			continue
		}
		rig.Equal(tr.t, "down after a receipt", a.down, 0)
		rig.Equal(tr.t, "presses after a receipt", serverPresses-a.presses, 0)
		if a.Status == "refused" {
			rig.Equal(tr.t, "presses of a refused act", len(arrived), 0)
			rig.Equal(tr.t, "a refusal's input", a.Input, "not_dispatched")
			continue
		}
		rig.Equal(tr.t, "the receipt's input", a.Input, "released")
		tr.judgeSteps(a.Reply, events, len(arrived))
		if statuses[a.Status] = true; !a.Replayed {
			originals++
		}
	}
	if originals > 1 || len(statuses) > 1 {
		tr.t.Fatalf("%d receipts are no replays, and the statuses are %v", originals, statuses)
	}
}

// judgeSteps works out how many presses the receipt admits to. Only an unknown step leaves a range.
func (tr *trial) judgeSteps(receipt *rig.Reply, events rig.Events, arrived int) {
	var counts struct {
		Steps []struct {
			Characters *int `json:"characters_sent"`
			Repeats    *int `json:"repeats_sent"`
		}
	}
	rig.Must(tr.t, json.Unmarshal(receipt.Raw, &counts))
	rig.Equal(tr.t, "the receipt's steps", len(receipt.Steps), len(tr.input.steps))
	least, most := 0, 0
	for i, s := range tr.input.steps {
		status, sent := receipt.Steps[i].Status, s.strokes
		if receipt.Status == "executed" && status != "executed" || receipt.Status != "unknown" && status == "unknown" {
			tr.t.Fatalf("step %d is %s in an act that is %s", i, status, receipt.Status)
		}
		for _, count := range []*int{counts.Steps[i].Characters, counts.Steps[i].Repeats} {
			if count != nil && status == "executed" {
				rig.Equal(tr.t, "the count of an executed step", *count, len(s.strokes))
			} else if count != nil && status == "interrupted" {
				sent = s.strokes[:*count]
			}
		}
		if status != "skipped" {
			most += len(slices.Concat(sent...))
		}
		if status == "executed" || status == "interrupted" {
			least += len(slices.Concat(sent...))
		}
		if ups := events.Of("button_up"); status == "executed" && s.releasedAt != nil && len(ups) > 0 {
			rig.Equal(tr.t, "where an executed drag ended", image.Pt(ups[0].X, ups[0].Y), *s.releasedAt)
		}
	}
	if arrived < least || arrived > most {
		tr.t.Fatalf("%d presses arrived, and the receipt accounts for %d to %d", arrived, least, most)
	}
}
