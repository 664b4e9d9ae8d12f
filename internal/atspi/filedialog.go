package atspi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"odin-computerd/internal/desktop"
)

const isDefault states = 1 << 39

// purposes has the English labels of the buttons that accept a file dialog.
var purposes = map[string]desktop.Purpose{
	"save": desktop.ToSave, "export": desktop.ToSave, "replace": desktop.ToSave,
	"open": desktop.ToOpen, "upload": desktop.ToOpen, "import": desktop.ToOpen, "insert": desktop.ToOpen, "attach": desktop.ToOpen,
	"select": desktop.UnknownPurpose, "choose": desktop.UnknownPurpose,
}

// FileDialog implements desktop.Accessibility.
func (c *Client) FileDialog(ctx context.Context, window desktop.Window) (*desktop.FileDialog, bool) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	v, err := c.open(ctx, window)
	if err != nil {
		return nil, false
	}
	if v.isBrowser() && v.top.role != "file chooser" { // a page can call itself anything
		return nil, true
	}
	widgets, problem := v.walkTree(ctx)
	known := len(widgets) > 1 && !errors.Is(problem, errNoAnswer)
	dialog := &desktop.FileDialog{SplitsAtQuotes: v.toolkit == qt, Browses: window.Class == "org.gnome.Nautilus"}
	if !dialog.Browses && !choosesFiles(v, widgets) {
		return nil, known
	}
	var fields []*widget
	for _, w := range widgets {
		purpose, accepts := purposes[firstWord(w.name)]
		// A folder's button in the path bar may have any name, and comes first.
		if dialog.Browses && accepts && w.role == "push button" {
			dialog.CanAccept = nil
		}
		switch {
		case w.isField() && dialog.Browses && w.name == "File Name":
			dialog.NameField = c.bind(v, w)
		case w.isField() && !w.isPassword():
			fields = append(fields, w)
		case w.role == "push button" && (w.states.any(isDefault) || accepts && dialog.CanAccept == nil):
			dialog.Purpose, dialog.Accept = purpose, c.bind(v, w)
			dialog.CanAccept = func(ctx context.Context) bool {
				ctx, cancel := context.WithTimeout(ctx, c.timeout)
				defer cancel()
				states, err := v.readStates(ctx, w.path)
				return err == nil && !states.disabled()
			}
		}
	}
	switch {
	// The file manager's own window, or one of its questions
	case dialog.Browses && (dialog.Accept == nil || !hasName(widgets, "Back") || hasName(widgets, "Main Menu")):
		return nil, known
	case dialog.NameField != nil:
		dialog.Purpose = desktop.ToSave
	case known && len(fields) == 0 && !dialog.Browses: // one that saves shows the name, if it was read to its end
		dialog.Purpose = desktop.ToOpen
	}
	if i := slices.IndexFunc(fields, func(field *widget) bool { return takesPath(v, field) }); i >= 0 {
		dialog.Field = c.bind(v, fields[i])
	}
	return dialog, true
}

// choosesFiles goes by the role where the toolkit gives one. GTK 2, GTK 4 and Qt are known by the headings of their list of files.
func choosesFiles(v *view, widgets []*widget) bool {
	has := func(names ...string) bool { return hasName(widgets, names...) }
	switch {
	case slices.ContainsFunc(widgets, func(w *widget) bool { return w.role == "file chooser" }):
		return true
	case v.toolkit == gtk4:
		return has("GtkFileChooserWidget") || has("Cancel") && has("Size") && has("Modified", "Accessed") && has("Other Locations")
	case v.toolkit == gtk2:
		return has("Places") && has("Files") && has("Modified")
	case v.toolkit == qt:
		return v.top.role == "dialog" && has("Look in:") && has("File name:", "Directory:")
	}
	return false
}

func hasName(widgets []*widget, names ...string) bool {
	return slices.ContainsFunc(widgets, func(w *widget) bool { return slices.Contains(names, cmp.Or(w.class, w.name)) })
}

// takesPath passes over a field for searching, and Qt's for the current folder.
func takesPath(v *view, field *widget) bool {
	if v.toolkit == qt || v.toolkit == java {
		return field.above.role != "combo box"
	}
	isSearch := func(w *widget) bool { return strings.Contains(w.name, "Search") }
	return field.states.any(focused) && !isSearch(field) && !field.within(isSearch)
}

func firstWord(label string) string {
	word, _, _ := strings.Cut(strings.ToLower(strings.ReplaceAll(label, "_", "")), " ")
	return word
}
