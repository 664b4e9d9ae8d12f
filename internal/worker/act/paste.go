package act

import (
	"context"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/worker/target"
)

// pasteTimeout counts from when the application has read the shortcut.
const pasteTimeout = 2 * time.Second

// pasteInstead is the remedy for characters that keys cannot give.
const pasteInstead = `With via: "paste", a type step takes them.`

// terminals are parts of the classes of the windows in which ctrl+v is a control character.
var terminals = []string{"term", "konsole", "kitty", "alacritty", "tilix", "kgx", "ptyxis", "st-256color", "sakura", "ghostty"}

func inTerminal(b *batch) bool {
	focused, _ := b.start.Focused()
	class := strings.ToLower(focused.Class)
	return slices.ContainsFunc(terminals, func(part string) bool { return strings.Contains(class, part) })
}

func pasteShortcut(b *batch) string {
	if inTerminal(b) {
		return "ctrl+shift+v"
	}
	return "ctrl+v"
}

func lostInPaste(char rune, terminal bool) bool {
	return char == 0 || terminal && unicode.IsControl(char) && !strings.ContainsRune("\t\n\r", char)
}

func checkPaste(b *batch, text string) error {
	if b.desktop.Clipboard == nil {
		return fault.New(fault.Unsupported, "the clipboard of a person's desktop is theirs, so nothing is pasted").
			WithRemedy("Leave out via. In a text field, set_field or via: accessibility takes any character.")
	}
	terminal := inTerminal(b)
	var lost []int
	for i, char := range []rune(text) {
		if lostInPaste(char, terminal) {
			lost = append(lost, i)
		}
	}
	if lost == nil {
		return nil
	}
	refusal := fault.New(fault.UnsupportedCharacter, "a paste would lose %d of the characters", len(lost))
	refusal.Indexes = lost
	return refusal.WithRemedy("Leave out those at error.indexes. A key step sends a control character to a terminal.")
}

func paste(b *batch, text string, result *action.StepResult) error {
	result.CharactersSent = new(0)
	// Again, as an earlier step may have led to another program.
	if err := checkPaste(b, text); err != nil {
		return err
	}
	in, err := b.chord(pasteShortcut(b))
	if err != nil {
		return err
	}
	restore := b.desktop.Clipboard.Save(b.ctx)
	fetched, err := b.desktop.Clipboard.Offer(strings.ReplaceAll(text, "\r\n", "\n"))
	if err != nil {
		return err
	}
	// GTK 4 and LibreOffice would paste nothing, or their own earlier copy, until they have heard of the change.
	b.unsettle()
	if err = b.catchUp(true); err == nil {
		err = b.sendInputs(guardian.Tap, in, nil, 1)
	}
	if err != nil {
		if !b.inDoubt {
			restore()
		}
		return err
	}
	b.noteTyping()
	if err := awaitFetch(b, fetched); err != nil {
		return err
	}
	*result.CharactersSent = utf8.RuneCountInString(text)
	// An application that is still at work, or asks how to paste, may fetch the text again.
	b.settle()
	now, err := b.desktop.Scene()
	asks := target.WindowOpened(b.start, now)
	if err == nil && b.settled && !asks && readInnerFocus(b).Dialog.ID == b.inner.start.Dialog.ID {
		restore()
	}
	return nil
}

func awaitFetch(b *batch, fetched <-chan struct{}) error {
	if !b.desktop.Drain(b.ctx) && b.ctx.Err() == nil {
		return fault.New(fault.AppUnresponsive, "the application has stopped reading its input, and may yet paste the text")
	}
	select {
	case <-fetched:
		return nil
	case <-b.ctx.Done():
		return context.Cause(b.ctx)
	case <-time.After(pasteTimeout):
		return fault.New(fault.WaitTimeout, "the application did not ask for the text, which is still on the clipboard").
			WithRemedy("Click where the text should go, use the application's own Paste, or leave out via.")
	}
}
