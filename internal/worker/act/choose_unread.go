package act

import (
	"slices"
	"strings"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

// This file completes, by keys alone, a GTK file dialog that does not describe itself, as Chromium's own does not.

// fileDialogRoles are what such windows tell an X11 window manager that they are.
var fileDialogRoles = []string{"GtkFileChooserDialog", "gimp-file-open", "gimp-file-save", "gimp-file-export"}

func hasFileDialogRole(b *batch, window desktop.Window) bool {
	return b.desktop.Roles != nil && slices.Contains(fileDialogRoles, b.desktop.Roles.RoleOf(window))
}

// unreadFileDialog returns nil unless the window's role shows it to be one. Its title gives its purpose.
func unreadFileDialog(b *batch, window desktop.Window) *desktop.FileDialog {
	if !hasFileDialogRole(b, window) {
		return nil
	}
	verb, _, _ := strings.Cut(window.Title, " ")
	purpose := map[string]desktop.Purpose{"Open": desktop.ToOpen, "Save": desktop.ToSave, "Export": desktop.ToSave}[verb]
	return &desktop.FileDialog{Purpose: purpose}
}

func typePath(b *batch, dialog *desktop.FileDialog, path string) error {
	window, _ := b.start.Focused()
	confirm := "Return"
	if strings.Contains(strings.ToLower(window.Class), "chrom") { // Return would press its Cancel
		if confirm = map[desktop.Purpose]string{desktop.ToOpen: "alt+o", desktop.ToSave: "alt+s"}[dialog.Purpose]; confirm == "" {
			return fault.New(fault.Unsupported, "the key that confirms this file dialog is not known").
				WithRemedy("Look at it, and click the file.")
		}
	}
	if err := checkText(b, path); err != nil {
		return err
	}
	// Should ctrl+l hide the field, the path's first slash shows it again.
	for _, keys := range []string{"ctrl+l", "ctrl+a"} {
		if err := tapChord(b, keys); err != nil {
			return err
		}
		if err := b.catchUp(true); err != nil {
			return err
		}
	}
	if err := typeText(b, path, new(action.StepResult)); err != nil {
		return err
	}
	if err := b.waitBeforeConfirm(); err != nil {
		return err
	}
	if err := tapChord(b, "Delete"); err != nil { // any completion is selected
		return err
	}
	b.noteTyping()
	if err := b.waitBeforeConfirm(); err != nil {
		return err
	}
	// Right closes a list of completions, which would take the key. Escape would drop the path too.
	if confirm != "Return" {
		if err := tapChord(b, "Right"); err != nil {
			return err
		}
		if err := b.catchUp(true); err != nil {
			return err
		}
	}
	return sendChord(b, confirm)
}
