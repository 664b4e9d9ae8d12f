package probe

import (
	"strings"
	"testing"

	"odin-computerd/internal/wire"
)

func TestOnlyWhatAnApplicationWouldActOnIsARelease(t *testing.T) {
	key := func(s *seen) { s.onKey(leftShift, false) }
	modifiers := func(s *seen) { s.onModifiers(0) }
	button := func(s *seen) { s.onButton(leftButton, false) }
	otherButton := func(s *seen) { s.onButton(leftButton+1, false) }
	frame := (*seen).onFrame
	for _, c := range []struct {
		events  []func(*seen)
		outcome string
	}{
		{nil, "Shift stayed down, and the button stayed down"},
		{[]func(*seen){key, modifiers, button, frame}, "were released"},
		{[]func(*seen){key, modifiers, frame, button}, "without wl_pointer.frame"},
		{[]func(*seen){key, modifiers, otherButton, frame}, "the button stayed down"},
		{[]func(*seen){key, button, frame}, "stayed among the modifiers"},
		{[]func(*seen){modifiers, button, frame}, "Shift stayed down"},
	} {
		var s seen
		s.onKey(leftShift, true)
		s.onModifiers(shiftMask)
		s.onButton(leftButton, true)
		if s.allDown() {
			t.Fatal("a press counted before its frame")
		}
		s.onFrame()
		s.restart()
		for _, event := range c.events {
			event(&s)
		}
		trial := s.trial(wire.CompositorReleases)
		if !strings.Contains(trial.Outcome, c.outcome) || trial.Released != (c.outcome == "were released") || len(trial.Received) != len(c.events) {
			t.Errorf("want %q, got %+v", c.outcome, trial)
		}
	}
}
