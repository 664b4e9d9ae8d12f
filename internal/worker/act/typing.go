package act

import (
	"errors"
	"slices"
	"unicode"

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
func checkText(b *batch, text string) error {
	keys, err := b.keymap()
	if err != nil {
		return err
	}
	var missing []int
	for i, char := range []rune(text) {
		_, onLayout := keys.Type(typed(char))
		_, bindable := keymap.ForRune(typed(char))
		if !onLayout && (!bindable || b.desktop.Binder == nil) {
			missing = append(missing, i)
		}
	}
	if missing == nil {
		return checkToolkit(b, text)
	}
	refusal := fault.New(fault.UnsupportedCharacter, "the keyboard cannot type %d of the characters", len(missing))
	refusal.Indexes = missing
	if !b.setup.Isolated {
		return refusal.WithRemedy("In a text field, set_field or via: accessibility takes any character. %s", refusal.Remedy)
	}
	return refusal.WithRemedy("%s %s", pasteInstead, refusal.Remedy)
}

// checkToolkit refuses the whole text if the focused application would get other characters from its keys.
func checkToolkit(b *batch, text string) error {
	var lost []int
	for i, char := range []rune(text) {
		if char <= unicode.MaxLatin1 {
			continue
		}
		if loses := focusedToolkit(b).loses; loses != nil && loses(char) {
			lost = append(lost, i)
		}
	}
	if lost == nil {
		return nil
	}
	refusal := fault.New(fault.UnsupportedCharacter,
		"a %s program cannot get %d of the characters from keys", focusedToolkit(b).name, len(lost))
	refusal.Indexes = lost
	if b.desktop.Clipboard != nil {
		return refusal.WithRemedy("%s", pasteInstead)
	}
	return refusal.WithRemedy("Leave out those at error.indexes, or have the program read the text from a file.")
}

func typeText(b *batch, text string, result *action.StepResult) (err error) {
	result.CharactersSent = new(0)
	// Again, as an earlier step may have led to another program.
	if err := checkToolkit(b, text); err != nil {
		return err
	}
	if b.desktop.Binder != nil {
		// Under Caps Lock, applications would capitalise the characters that we bind.
		restore, suspendErr := b.desktop.Binder.SuspendLocks()
		if suspendErr != nil {
			return suspendErr
		}
		defer func() { err = errors.Join(err, restore()) }()
	}
	keys, err := b.keymap()
	if err != nil {
		return err
	}
	chars := []rune(text)
	pace := pacer{batch: b}
	for i := 0; i < len(chars); i++ {
		_, onLayout := keys.Type(typed(chars[i]))
		last := pace.last
		if err := pace.before(chars[i:], !onLayout); err != nil {
			return err
		}
		if err := checkBeforeCharacter(b, typed(chars[i]), last); err != nil {
			return err
		}
		if keys, err = typeCharacter(b, keys, chars[i:]); err != nil {
			return err
		}
		if chars[i] == '\r' && i+1 < len(chars) && chars[i+1] == '\n' {
			i++
		}
		*result.CharactersSent = i + 1
	}
	if pace.last == '\n' {
		b.waitAfterConfirm()
	}
	return nil
}

// typeCharacter types the first of chars, and returns the map that holds afterwards.
func typeCharacter(b *batch, keys *keymap.Map, chars []rune) (_ *keymap.Map, err error) {
	char := typed(chars[0])
	stroke, found := keys.Type(char)
	if !found && b.desktop.Binder != nil {
		if keys, err = bindSpareKeys(b, keys, upcomingSymbols(b, keys, chars)); err != nil {
			return nil, err
		}
		stroke, found = keys.Type(char)
	}
	if !found {
		return nil, fault.New(fault.TargetChanged, "%s", desktop.LocksChanged)
	}
	if char == '\n' {
		if err := b.waitBeforeConfirm(); err != nil {
			return nil, err
		}
	}
	if err := b.sendInputs(guardian.Tap, inputsFor(stroke, keys), nil, 1); err != nil {
		return nil, err
	}
	if char != '\n' {
		b.noteTyping()
	}
	return keys, nil
}

// upcomingSymbols returns, in order and once each, the next symbols that need a spare key.
func upcomingSymbols(b *batch, keys *keymap.Map, chars []rune) (symbols []keymap.Keysym) {
	room := max(len(b.keyboard.spare), len(keys.Spare()))
	for _, char := range chars {
		stroke, found := keys.Type(typed(char))
		symbol, _ := keymap.ForRune(typed(char))
		if (!found || slices.Contains(b.keyboard.spare, stroke[len(stroke)-1])) && !slices.Contains(symbols, symbol) {
			symbols = append(symbols, symbol)
			if len(symbols) >= room {
				break
			}
		}
	}
	return symbols
}

func replaceRegion(b *batch, step action.Step, result *action.StepResult) error {
	if err := leftClick(b, step.Region.Center()); err != nil {
		return err
	}
	chords := []string{selectAll.String()}
	if *step.Text == "" {
		chords = append(chords, "BackSpace")
	}
	for _, names := range chords {
		if err := b.catchUp(true); err != nil {
			return err
		}
		if err := sendChord(b, names); err != nil {
			return err
		}
	}
	if err := b.catchUp(true); err != nil {
		return err
	}
	return typeText(b, *step.Text, result)
}
