package worker

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
)

const maxHandles = 2000

// handle is an element that was shown to the caller, and the window it is in.
type handle struct {
	desktop.Element
	id     string
	window desktop.Window
}

// elements gives out handles. An ID is never used twice, so an old one cannot
// come to mean another widget.
type elements struct {
	source desktop.Accessibility

	mu      sync.Mutex
	issued  int
	handles []handle
}

func (e *elements) list(ctx context.Context, v *view) ([]action.Element, string) {
	listed := []action.Element{}
	window, focused := v.scene.Focused()
	switch {
	case v.scene.Blocker != "":
		return listed, "the screen is locked or asleep"
	case !focused:
		return listed, "no application has the focus"
	}
	found, reason := e.source.Elements(ctx, window)
	e.mu.Lock()
	defer e.mu.Unlock()
	for _, element := range found {
		shown := element.Bounds.Intersect(v.mapping.Area)
		if shown.Empty() {
			continue
		}
		e.issued++
		id := "e" + strconv.Itoa(e.issued)
		listed = append(listed, action.Element{
			ID: id, Role: element.Role, Name: element.Name, Text: element.Text, Editable: element.Editable,
			States: element.States, Bounds: v.mapping.RectToPicture(shown),
		})
		element.Text = ""
		e.handles = append(e.handles, handle{element, id, window})
	}
	e.handles = slices.Delete(e.handles, 0, max(0, len(e.handles)-maxHandles))
	if len(listed) == 0 && reason == "" {
		reason = "none of the focused window's elements is inside this picture"
	}
	return listed, reason
}

// find returns an element of the window that the view has in focus.
func (e *elements) find(id string, v *view) (desktop.Element, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	i := slices.IndexFunc(e.handles, func(h handle) bool { return h.id == id })
	if i < 0 {
		return desktop.Element{}, fault.New(fault.InvalidArgument, "there is no such element").WithRemedy("Observe with elements: true, and use an id from that list.")
	}
	if focused, _ := v.scene.Focused(); !sameWindow(focused, e.handles[i].window) {
		return desktop.Element{}, fault.New(fault.TargetChanged, "that element belongs to a window that does not have the focus")
	}
	return e.handles[i].Element, nil
}

// checkReadable refuses a password before anything is sent, in the back end's own words.
func (r *run) checkReadable(id string) error {
	element, err := r.elements.find(id, r.view)
	if err == nil && element.Password {
		_, err = element.Node.Holds(r.ctx, "")
	}
	return err
}

// locate returns the point at which to click an element, where it is now.
func (r *run) locate(id string) (geom.Point, error) {
	element, err := r.elements.find(id, r.view)
	if err != nil {
		return geom.Point{}, err
	}
	focused, _ := r.start.Focused()
	bounds, err := element.Node.Locate(r.ctx, focused)
	if err != nil {
		return geom.Point{}, err
	}
	shown := bounds.Intersect(r.view.monitor.Bounds)
	surface, err := r.desktop.SurfaceAt(shown.Center())
	over, _ := r.scene.Find(surface)
	inMenu := isPopup(over) && over.PID == focused.PID && isMenuEntry(element.Role)
	if err == nil && (shown.Empty() || !inMenu && !sameWindow(over, focused)) {
		err = fault.New(fault.TargetChanged, "the element is covered, or off this monitor")
	}
	return shown.Center(), err
}

func isMenuEntry(role string) bool {
	return role == "menu" || role == "table cell" || strings.HasSuffix(role, " item")
}

func (r *run) setField(step action.Step, result *action.StepResult) error {
	element, err := r.elements.find(step.Element, r.view)
	if err != nil {
		return err
	}
	return r.edit(element.Node.Replace, *step.Text, result)
}

func (r *run) insertText(step action.Step, result *action.StepResult) error {
	window, _ := r.start.Focused()
	field, err := r.desktop.Accessibility.FocusedField(r.ctx, window)
	if err != nil {
		return err
	}
	if err := r.edit(field.Insert, *step.Text, result); err != nil {
		return err
	}
	result.CharactersSent = new(utf8.RuneCountInString(*step.Text))
	return nil
}

func (r *run) edit(change func(context.Context, string) (bool, error), text string, result *action.StepResult) error {
	if err := r.lastLook(); err != nil {
		return err
	}
	exact, err := change(r.ctx, strings.ReplaceAll(text, "\r\n", "\n"))
	if errors.Is(err, desktop.ErrEditUncertain) {
		r.inDoubt = true
		return fault.New(fault.AppUnresponsive, "%v", desktop.ErrEditUncertain)
	}
	if err != nil {
		return err
	}
	r.sent()
	r.noteTyping()
	if result.Status = action.NotSatisfied; exact {
		result.Status = action.Verified
	}
	return nil
}
