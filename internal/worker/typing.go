package worker

import (
	"errors"
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/keymap"
)

// typed returns the character that a code point is typed as.
func typed(char rune) rune {
	if char == '\r' {
		return '\n'
	}
	return char
}

// checkText refuses the whole text if any of it cannot be typed exactly.
func (r *run) checkText(text string) error {
	keys, err := r.keymap()
	if err != nil {
		return err
	}
	var missing []int
	for i, char := range []rune(text) {
		_, onLayout := keys.Type(typed(char))
		_, bindable := keymap.ForRune(typed(char))
		if !onLayout && (!bindable || r.desktop.Binder == nil) {
			missing = append(missing, i)
		}
	}
	if missing == nil {
		return nil
	}
	refusal := fault.New(fault.UnsupportedCharacter, "the keyboard cannot type %d of the characters", len(missing))
	refusal.Indexes = missing
	if !r.setup.Isolated {
		return refusal.WithRemedy("In a text field, set_field or via: accessibility takes any character. %s", refusal.Remedy)
	}
	return refusal
}

func (r *run) typeText(text string, result *action.StepResult) (err error) {
	result.CharactersSent = new(0)
	if r.desktop.Binder != nil {
		// Under Caps Lock, applications would capitalise the characters that we bind.
		restore, suspendErr := r.desktop.Binder.SuspendLocks()
		if suspendErr != nil {
			return suspendErr
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	keys, err := r.keymap()
	if err != nil {
		return err
	}
	chars, pace := []rune(text), pacer{run: r}
	for i := 0; i < len(chars); i++ {
		_, onLayout := keys.Type(typed(chars[i]))
		if err := pace.before(chars[i:], !onLayout); err != nil {
			return err
		}
		if keys, err = r.typeCharacter(keys, chars[i:]); err != nil {
			return err
		}
		if chars[i] == '\r' && i+1 < len(chars) && chars[i+1] == '\n' {
			i++
		}
		*result.CharactersSent = i + 1
	}
	if pace.last == '\n' {
		r.letDialogAnswer()
	}
	return nil
}

// typeCharacter types the first of chars, and returns the map that holds afterwards.
func (r *run) typeCharacter(keys *keymap.Map, chars []rune) (_ *keymap.Map, err error) {
	char := typed(chars[0])
	stroke, found := keys.Type(char)
	if !found && r.desktop.Binder != nil {
		if keys, err = r.bind(keys, r.upcoming(keys, chars)); err != nil {
			return nil, err
		}
		stroke, found = keys.Type(char)
	}
	if !found {
		return nil, fault.New(fault.TargetChanged, "%s", desktop.LocksChanged)
	}
	if char == '\n' {
		if err := r.letDialogCatchUp(); err != nil {
			return nil, err
		}
	}
	if err := r.strike(guardian.Tap, inputsFor(stroke, keys), nil, 1); err != nil {
		return nil, err
	}
	if char != '\n' {
		r.noteTyping()
	}
	return keys, nil
}

// upcoming returns, in order and once each, the next symbols that need a spare key.
func (r *run) upcoming(keys *keymap.Map, chars []rune) (symbols []keymap.Keysym) {
	room := max(len(r.keyboard.spare), len(keys.Spare()))
	for _, char := range chars {
		stroke, found := keys.Type(typed(char))
		symbol, _ := keymap.ForRune(typed(char))
		if (!found || slices.Contains(r.keyboard.spare, stroke[len(stroke)-1])) && !slices.Contains(symbols, symbol) {
			if symbols = append(symbols, symbol); len(symbols) >= room {
				break
			}
		}
	}
	return symbols
}

func (r *run) replaceRegion(step action.Step, result *action.StepResult) error {
	if err := r.leftClick(step.Region.Center()); err != nil {
		return err
	}
	chords := []string{"ctrl+a"}
	if *step.Text == "" {
		chords = append(chords, "BackSpace")
	}
	for _, names := range chords {
		if err := r.catchUp(true); err != nil {
			return err
		}
		in, err := r.chord(names)
		if err == nil {
			err = r.strike(guardian.Tap, in, nil, 1)
		}
		if err != nil {
			return err
		}
	}
	if err := r.catchUp(true); err != nil {
		return err
	}
	return r.typeText(*step.Text, result)
}
