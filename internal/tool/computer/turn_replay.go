package computer

import (
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

// replay answers from the store if any of the calls was made before, in any session
// of the chat. It then sends nothing: the model has not seen what the others did.
func (t *turn) replay() (replayed bool, err error) {
	stored := make([]*action.CallResult, len(t.Calls))
	for i, call := range t.Calls {
		if stored[i], err = t.storedResult(call); err != nil {
			return false, err
		}
	}
	if !slices.ContainsFunc(stored, func(result *action.CallResult) bool { return result != nil }) {
		return false, nil
	}
	for t.goesOn() {
		if result := stored[t.next]; result != nil {
			t.answer(*result)
		} else {
			t.answerBesideReplay()
		}
	}
	return true, nil
}

// answerBesideReplay answers a new call that came with an old one, if it sends nothing.
func (t *turn) answerBesideReplay() {
	plan, err := t.Calls[t.next].Translate(action.Frame{})
	switch {
	case err == nil && plan.Crop != nil && t.seen != nil:
		t.show(plan.Crop)
	case err == nil && (action.Act{Steps: plan.Steps}).OnlyWaits():
		t.answer(action.CallResult{Status: action.Executed, Replayed: true})
	default:
		t.fail(fault.New(fault.ActionIDConflict, "this call came together with one that was made before").
			WithRemedy("Look at the picture, and make a new call."))
	}
}

// storedResult returns nil for a call that is new.
func (t *turn) storedResult(call action.Call) (*action.CallResult, error) {
	earlier, err := t.findInChat(call.ID)
	if earlier == nil {
		return nil, err
	}
	same, err := t.findSame(call.ID, call.Fingerprint())
	if same == nil && err == nil {
		same, err = t.findSame(call.ID, call.FormerFingerprint())
	}
	if err != nil {
		return nil, err
	}
	if same == nil {
		return nil, fault.New(fault.ActionIDConflict, "a call's ID was used for something else").WithRemedy("Make a new call.")
	}
	t.tools.Audit.Record(t.call.Owner, "action.replayed", same.SessionID, same.Receipt.Summary())
	result := shareOf(same.Receipt, call.ID)
	result.Replayed = true
	entry := t.call.BeginPart(turnName, nil)
	entry.SetSession(same.SessionID, false) // unless the chat has a live one
	entry.End(ActReply{Receipt: same.Receipt, Replayed: true}, nil)
	return &result, nil
}

func (t *turn) findSame(id string, fingerprint []byte) (*store.Earlier, error) {
	name, err := t.tools.Once.NameOfCall(id, fingerprint)
	if err != nil {
		return nil, err
	}
	return t.findInChat(name)
}

func (t *turn) findInChat(name string) (*store.Earlier, error) {
	return t.tools.Once.Find(store.Query{Owner: t.call.Owner, Chat: t.call.Chat, Names: []string{name}})
}

// nameOf tells a repeated call from another with its ID, which the fingerprint of a whole act cannot.
func (t *turn) nameOf(call action.Call) (string, error) {
	return t.tools.Once.NameOfCall(call.ID, call.Fingerprint())
}
