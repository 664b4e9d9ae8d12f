package act

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/worker/target"
)

const (
	// otherDialogTimeout lets a dialog that only shows progress make way for the file dialog.
	otherDialogTimeout = 2 * time.Second
	// describeTimeout is how long after its window a dialog may appear in accessibility.
	describeTimeout = time.Second
	// stuckTimeout is how long a confirmed dialog may stay open while its application does nothing.
	stuckTimeout = 1500 * time.Millisecond
	closeTimeout = 20 * time.Second
	// maxCompletions is how often a dialog's completion of the path is deleted.
	maxCompletions = 3
)

// holdFileRequests keeps the desktop's own file dialog from showing while the next of the steps can answer in its place.
func holdFileRequests(b *batch, steps []action.Step) {
	if b.desktop.FileRequests == nil {
		return
	}
	next := slices.DeleteFunc(slices.Clone(steps), func(step action.Step) bool { return step.Op == action.Wait })
	answers := slices.ContainsFunc(next[:min(2, len(next))], func(step action.Step) bool { return step.Op == action.ChooseFile })
	if b.desktop.FileRequests.Hold(answers && next[0].Op != action.WaitFor) {
		b.unsettle()
	}
}

func chooseFile(b *batch, step action.Step) error {
	path := filepath.Clean(step.File)
	origin, _ := b.start.Focused()
	search := fileDialogSearch{b: b, origin: origin}
	answered := false
	found, err := poll(b, milliseconds(step.TimeoutMS), func() (_ bool, err error) {
		if answered, err = answerFileRequest(b, path); answered || err != nil {
			return answered, err
		}
		return search.look()
	})
	switch {
	case err != nil || answered:
		return err
	case !found && !search.unreadSince.IsZero():
		return fault.New(fault.Unsupported, "the dialog does not describe itself, so it cannot be known for a file dialog").
			WithRemedy("Look at it, and type the path into it.")
	case !found:
		return fault.New(fault.WaitTimeout, "no file dialog has opened").
			WithRemedy("Open it first, as with ctrl+o, Save As or a page's upload button.")
	}
	if err := enterDialog(b); err != nil {
		return err
	}
	if focused, _ := b.start.Focused(); !target.SameWindow(focused, search.window) {
		return fault.New(fault.TargetChanged, "%s", desktop.FocusChanged)
	}
	confirm := confirmPath
	switch {
	case !search.unreadSince.IsZero():
		confirm = typePath
	case search.dialog.Browses:
		confirm = browseTo
	}
	return completeFileDialog(b, search.dialog, path, confirm)
}

// answerFileRequest gives the path to an application that asks the desktop for a file, so that no dialog need open.
func answerFileRequest(b *batch, path string) (answered bool, err error) {
	if b.desktop.FileRequests == nil {
		return false, nil
	}
	request, held := b.desktop.FileRequests.Held()
	if !held {
		return false, nil
	}
	if err := checkFile(path, request.Purpose); err != nil {
		return false, err
	}
	focused, _ := b.start.Focused()
	info, err := os.Stat(path)
	switch exists := err == nil; {
	case exists && info.IsDir() && !request.Folder:
		return false, fault.New(fault.InvalidArgument, "path is a folder, and the dialog wants a file")
	case exists && !info.IsDir() && request.Folder:
		return false, fault.New(fault.InvalidArgument, "path is a file, and the dialog wants a folder")
	case exists && request.Purpose == desktop.ToSave || request.PID != focused.PID: // the dialog asks before it overwrites
		b.desktop.FileRequests.Hold(false)
		return false, nil
	}
	if err := b.refreshScene(); err != nil {
		return false, err
	}
	if err := b.checkGuard(); err != nil {
		return false, err
	}
	request.Answer(b.ctx, path)
	b.noteSent()
	return true, nil
}

// fileDialogSearch waits for a file dialog to have the keyboard.
type fileDialogSearch struct {
	b      *batch
	origin desktop.Window // where the batch was

	window      desktop.Window // the last that was looked at
	dialog      *desktop.FileDialog
	otherSince  time.Time // when that window was first known to be something else
	unreadSince time.Time // when it was first found to be a dialog that cannot be read
}

func (s *fileDialogSearch) look() (bool, error) {
	now, err := s.b.desktop.Scene()
	focused, shown := now.Focused()
	if !target.SameWindow(focused, s.window) {
		s.window, s.otherSince, s.unreadSince = focused, time.Time{}, time.Time{}
	}
	isOrigin := target.SameWindow(focused, s.origin)
	// Not every compositor tells a dialog, and a portal's may belong to no window.
	mayBeDialog := focused.Kind == desktop.Dialog || !isOrigin || isPortal(focused) || !focused.Buffer.Empty()
	if err != nil || !shown || !mayRead(s.b, now) || !mayBeDialog || isOrigin && !s.otherSince.IsZero() {
		return false, err
	}
	known := true
	if s.b.setup.Isolated || focused.PID == s.origin.PID || isPortal(focused) {
		s.dialog, known = s.b.desktop.Accessibility.FileDialog(s.b.ctx, focused)
	}
	switch {
	case known || focused.Kind != desktop.Dialog:
		s.unreadSince = time.Time{}
	case s.unreadSince.IsZero():
		s.unreadSince = time.Now()
	case time.Since(s.unreadSince) > describeTimeout:
		s.dialog = unreadFileDialog(s.b, focused)
	}
	switch {
	case s.dialog != nil || !known:
	case s.otherSince.IsZero():
		s.otherSince = time.Now()
	case time.Since(s.otherSince) > otherDialogTimeout:
		return false, fault.New(fault.TargetChanged, "another window than the file dialog has the keyboard").WithShown(focused.Title)
	}
	return s.dialog != nil, nil
}

// isPortal reports whether the window is one that the desktop shows for other applications.
func isPortal(window desktop.Window) bool {
	name := proc.Name(window.PID)
	return name == "xdg-desktop-por" || name == "nautilus"
}

func completeFileDialog(b *batch, dialog *desktop.FileDialog, path string, confirm func(*batch, *desktop.FileDialog, string) error) error {
	window, _ := b.start.Focused()
	if err := checkFileFor(window, dialog, path); err != nil {
		return err
	}
	before := namesakesOf(path)
	if err := confirm(b, dialog, path); err != nil {
		return err
	}
	if err := awaitFileDialogEnd(b, window); err != nil {
		return err
	}
	b.settle()
	if dialog.Purpose == desktop.ToOpen {
		return nil
	}
	return checkSavedName(path, before)
}

func confirmPath(b *batch, dialog *desktop.FileDialog, path string) error {
	dialog, err := showPathField(b, dialog)
	if err == nil {
		err = enterPath(b, dialog, path)
	}
	if err != nil {
		return err
	}
	return pressReturn(b)
}

// pressReturn does not wait out the dialog's timers, since what follows can be seen.
func pressReturn(b *batch) error {
	b.keyboard.typedAt = time.Time{}
	return sendChord(b, "Return")
}

// showPathField may press ctrl+l twice, since that hides a field which has the keyboard.
func showPathField(b *batch, dialog *desktop.FileDialog) (*desktop.FileDialog, error) {
	window, _ := b.start.Focused()
	for presses := 0; dialog.Field == nil; presses++ {
		if presses == 2 {
			return nil, fault.New(fault.Unsupported, "the file dialog shows no field for a path").
				WithRemedy("Look at it, and click the file.")
		}
		if err := tapChord(b, "ctrl+l"); err != nil {
			return nil, err
		}
		_, err := poll(b, readBackTimeout, func() (bool, error) {
			if now, _ := b.desktop.Accessibility.FileDialog(b.ctx, window); now != nil {
				dialog.Field = now.Field
			}
			return dialog.Field != nil, b.refreshScene()
		})
		if err != nil {
			return nil, err
		}
	}
	return dialog, nil
}

// enterPath returns when the field has the keyboard and reads as the path, and Return would accept that.
func enterPath(b *batch, dialog *desktop.FileDialog, path string) error {
	control, err := dialog.Field.Control(b.ctx)
	if err != nil {
		return err
	}
	if !dialog.Field.HasKeyboard(b.ctx) {
		if err := giveKeyboard(b, dialog.Field); err != nil {
			return err
		}
	}
	plan, err := planText(b, control, path)
	if err == nil {
		err = plan.apply()
	}
	if err != nil {
		return err
	}
	for range maxCompletions {
		if err := awaitAccepting(b, dialog); err != nil {
			return err
		}
		if control, err = dialog.Field.Control(b.ctx); err != nil || control.Text == path || control.Text == path+"/" && isFolder(path) {
			return err
		}
		if !strings.HasPrefix(control.Text, path) {
			break
		}
		if err := tapChord(b, "Delete"); err != nil { // what was added is selected
			return err
		}
		b.noteTyping()
	}
	return fault.New(fault.ReadBackMismatch, "the file dialog changed the path, so it was not confirmed").WithShown(control.Text)
}

// awaitAccepting lets the dialog read the folder and make its completion. GTK enables its button only on a timer.
func awaitAccepting(b *batch, dialog *desktop.FileDialog) error {
	if dialog.CanAccept == nil {
		if err := b.waitBeforeConfirm(); err != nil {
			return err
		}
		return b.catchUp(true)
	}
	if err := b.catchUp(true); err != nil {
		return err
	}
	enabled, err := poll(b, otherDialogTimeout, func() (bool, error) { return dialog.CanAccept(b.ctx), nil })
	if err == nil && !enabled {
		return fault.New(fault.InvalidArgument, "the file dialog does not accept that path, and is still open").
			WithRemedy("Check whether it wants a file or a folder, and one that exists.")
	}
	return err
}

// awaitFileDialogEnd waits until the dialog has closed, or has been followed by another, such as a question.
func awaitFileDialogEnd(b *batch, dialog desktop.Window) error {
	workedAt := time.Now()
	ended := false
	_, err := poll(b, closeTimeout, func() (bool, error) {
		now, err := b.desktop.Scene()
		ended = !target.Contains(now.Stack, dialog) || target.WindowOpened(b.start, now)
		ended = ended || readInnerFocus(b).Dialog.ID != b.inner.start.Dialog.ID
		if proc.TreeRuns(dialog.PID) || b.desktop.Opening() {
			workedAt = time.Now()
		}
		return ended || time.Since(workedAt) > stuckTimeout, err
	})
	if err != nil || ended {
		return err
	}
	return fault.New(fault.WaitTimeout, "the path was confirmed, but the file dialog has stayed open").
		WithRemedy("Look at it. Given a folder where it wants a file, it only goes there.")
}
