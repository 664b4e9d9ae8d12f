package act

import (
	"errors"
	"strings"
	"unicode/utf8"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

func insertText(b *batch, step action.Step, result *action.StepResult) error {
	window, _ := b.start.Focused()
	field, err := b.desktop.Accessibility.FocusedField(b.ctx, window)
	if err != nil {
		return err
	}
	exact := false
	err = edit(b, func() (err error) {
		exact, err = field.Insert(b.ctx, strings.ReplaceAll(*step.Text, "\r\n", "\n"))
		return err
	})
	if err != nil {
		return err
	}
	result.Status = verdict(exact)
	result.CharactersSent = new(utf8.RuneCountInString(*step.Text))
	return nil
}

// edit makes a change through accessibility, and keeps the account of what was sent.
func edit(b *batch, change func() error) error {
	if err := b.checkGuard(); err != nil {
		return err
	}
	err := change()
	if errors.Is(err, desktop.ErrEditUncertain) {
		b.inDoubt = true
		b.unsettle()
		return fault.New(fault.AppUnresponsive, "%v", desktop.ErrEditUncertain)
	}
	if err == nil {
		b.noteSent()
		b.noteTyping()
	}
	return err
}

func verdict(exact bool) action.Status {
	if exact {
		return action.Verified
	}
	return action.NotSatisfied
}
