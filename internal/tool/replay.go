package tool

import (
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
)

// OutputNotKept stands for the output of a call that is answered from its receipt.
const OutputNotKept = "[not done again: this action_id was used before, and its output was not kept]"

// UseEarlier is Use for a call that repeats an action ID of its chat. It fails if the ID was that of another call.
func (c *Call) UseEarlier(sessions *session.Registry, earlier *store.Earlier) error {
	if !earlier.SameSteps || len(earlier.Receipt.Steps) != 1 {
		return store.NameTaken().WithRemedy("Use an action_id that this chat has not used, or none.")
	}
	return c.Use(sessions.ByID(earlier.SessionID))
}
