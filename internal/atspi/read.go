package atspi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/proc"
)

const (
	// readTimeouts is how many times longer than a listing a whole reading may take.
	readTimeouts = 3
	// maxReadText is how much of one text is read, in the toolkit's units.
	maxReadText = 200_000
)

// reader is one call of Read.
type reader struct {
	*walk
	client  *Client
	options desktop.ReadOptions
}

// Read implements desktop.Accessibility.
func (c *Client) Read(ctx context.Context, window desktop.Window, options desktop.ReadOptions) (*desktop.Item, string) {
	ctx, cancel := context.WithTimeout(ctx, readTimeouts*c.timeout)
	defer cancel()
	opening, opened := context.WithTimeout(ctx, c.timeout)
	defer opened()
	v, err := c.open(opening, window)
	if err != nil {
		return nil, reasonFor(err)
	}
	c.warmUp(ctx, v)
	defer proc.AllowGarbage()()
	r := &reader{walk: v.newWalk(), client: c, options: options}
	r.readChild = r.readIfWanted
	content := &desktop.Item{Element: desktop.Element{Role: string(v.top.role), Name: window.Title, Bounds: window.Bounds}}
	r.markSeen(v.top.path)
	for _, popup := range v.popups {
		r.markSeen(popup.path)
	}
	content.Children = r.items(ctx, slices.Concat(r.children(ctx, v.top), v.popups), 0)
	if r.hasLooseMenu(content) {
		content.Children = append(content.Children, r.items(ctx, r.looseMenus(ctx), 0)...)
	}
	switch {
	case len(content.Children) == 0:
		return nil, reasonFor(cmp.Or(r.problem, error(errNothing)))
	case errors.Is(r.problem, errNoAnswer):
		return content, reasonFor(errOutOfTime)
	}
	return content, reasonFor(r.problem)
}

// readIfWanted also takes what a scrolled parent does not show, which is hidden only if it says so itself.
func (r *reader) readIfWanted(ctx context.Context, parent *widget, path dbus.ObjectPath) (*widget, error) {
	if parent.isSheet() && !r.options.EmptyCells && r.isEmptyCell(ctx, path) {
		return nil, nil
	}
	states, err := r.readStates(ctx, path)
	scrolledAway := r.options.All && states.any(unhidden) && !states.gone() && parent.mayScrollAway() &&
		!parent.role.opens() && parent.role != "toggle button"
	if err != nil || !states.shown() && !scrolledAway {
		return nil, ignoreRefusal(err)
	}
	return r.readDetails(ctx, path, states)
}

func (w *widget) mayScrollAway() bool {
	return w.role.scrolls() || w.above != nil && !w.isMenuWindow() && w.above.mayScrollAway()
}

// items leaves out the widgets that show nothing.
func (r *reader) items(ctx context.Context, widgets []*widget, depth int) []*desktop.Item {
	return withoutNil(r.itemsInPlace(ctx, widgets, depth))
}

// itemsInPlace has nil for each of those.
func (r *reader) itemsInPlace(ctx context.Context, widgets []*widget, depth int) []*desktop.Item {
	items := make([]*desktop.Item, len(widgets))
	var group sync.WaitGroup
	for i, w := range widgets {
		if w != nil && w.role != "separator" && (!r.options.WithoutPages || w.role != desktop.RolePage) {
			group.Go(func() { items[i] = r.item(ctx, w, depth) })
		}
	}
	group.Wait()
	return items
}

func (r *reader) item(ctx context.Context, w *widget, depth int) *desktop.Item {
	item := &desktop.Item{Block: true, InMenu: w.inMenu()}
	item.Role = string(w.role)
	wanted := r.isWanted(w)
	if wanted {
		r.readers <- struct{}{}
		err := r.fill(ctx, w, item)
		<-r.readers
		if err != nil { // a field whose text is unknown must not pass for empty
			r.recordProblem(ignoreRefusal(err))
			return nil
		}
	}
	item.Children = r.childItems(ctx, w, item, depth+1)
	if !wanted && len(item.Children) == 0 {
		return nil
	}
	return item
}

// isWanted tells what is scrolled away from what is not drawn, which claims to be showing and has no size.
func (r *reader) isWanted(w *widget) bool {
	if !r.visible(w).Empty() || r.isUnplaced(w) && w.states.any(showing) && !w.extents.Empty() {
		return true
	}
	scrolls := w.above.mayScrollAway() || r.toolkit == qt || w.inMenu()
	return r.options.All && scrolls && (!w.extents.Empty() || !w.states.any(showing) || w.role == "table cell")
}

func (r *reader) childItems(ctx context.Context, w *widget, item *desktop.Item, depth int) []*desktop.Item {
	switch {
	case w.onWebPage() && r.toolkit == firefox && w.has(textInterface) && !w.isField() && !w.isPassword(),
		w.role == desktop.RolePage && r.toolkit == firefox:
		return r.textAndChildren(ctx, w, item, depth)
	case w.childCount <= 0 || w.isPassword() || w.isField() && w.onWebPage():
		return nil
	case !r.shouldDescend(w) && !r.isWanted(w), w.isLong() && !w.onWebPage() && r.options.WithoutLongLists:
		return nil
	case depth >= maxDepth:
		r.recordProblem(errTooLarge)
		return nil
	case w.has(tableInterface) && !w.onWebPage():
		return r.rows(ctx, w, depth)
	case w.role == "document text" && r.office && r.options.All && !r.options.WithoutLongLists && !r.options.EmptyCells:
		defer r.recordProblem(errPagesAway)
	}
	return r.items(ctx, r.children(ctx, w), depth)
}

func (w *widget) isLong() bool {
	return w.childCount > maxManagedChildren && (w.states.any(managesDescendants) || w.has(tableInterface)) || w.childCount > maxChildren
}

// fill reads what the widget says of itself.
func (r *reader) fill(ctx context.Context, w *widget, item *desktop.Item) (err error) {
	item.Bounds = r.visible(w)
	if r.isUnplaced(w) {
		item.Bounds = r.top.area()
	}
	item.States = w.states.names()
	item.Node = r.client.bind(r.view, w)
	item.Password = w.isPassword()
	item.Editable = w.isField() && !w.states.disabled()
	item.Address = w.above.isSheet()
	item.Block = !w.onWebPage() || !slices.Contains([]role{desktop.RoleText, "link", "image", "subscript", "superscript"}, w.role)
	if item.Password {
		item.Role = string(passwordRole)
	}
	item.Name = w.name
	if !w.role.isStructure() || w.states.any(focusable) || w.role == "image" || w.role == "icon" {
		if item.Name, err = r.labelFor(ctx, w); err != nil {
			return err
		}
	}
	if r.toolkit == gtk4 && stockClass.MatchString(item.Name) {
		item.Name = ""
	}
	if item.Text, err = r.valueOf(ctx, w); err != nil {
		return err
	}
	if w.role == desktop.RoleText && r.toolkit == firefox && w.has(textInterface) {
		item.Role = "section" // its words follow as a child
	} else if w.role == desktop.RoleText || w.role == "label" {
		item.Name, item.Text = cmp.Or(item.Text, item.Name), ""
	}
	item.URL = r.addressOf(ctx, w)
	return nil
}

// labelFor passes over the name of a drop-down list, which GTK and Qt take from its chosen option.
func (r *reader) labelFor(ctx context.Context, w *widget) (string, error) {
	if w.role != "combo box" || w.onWebPage() {
		return r.nameOf(ctx, w)
	}
	nameless := *w
	nameless.name = ""
	labels, err := r.related(ctx, w.path, labelledBy)
	if len(labels) == 0 || err != nil {
		return w.name, err
	}
	return r.nameOf(ctx, &nameless)
}

func (r *reader) valueOf(ctx context.Context, w *widget) (string, error) {
	switch {
	case w.isPassword():
		return "", nil
	case w.role == "combo box" && !w.isField():
		if chosen := readChosen(ctx, r.view, w, nil); chosen != "" && !w.onWebPage() { // which spares reading every option
			return chosen, nil
		}
		control, _ := r.client.bind(r.view, w).readControl(ctx) // one that cannot be read shows no value
		return control.Text, nil
	case w.isField() && w.onWebPage():
		return r.readWholeText(ctx, w, 0)
	case w.has(textInterface) && !w.onWebPage() && w.role != desktop.RolePage:
		text, count, err := r.readText(ctx, w, maxReadText)
		if count > maxReadText {
			r.recordProblem(errTooLarge)
		}
		if !w.isField() && strings.TrimSpace(text) == strings.TrimSpace(w.name) && !w.above.isSheet() {
			text = ""
		}
		return strings.ReplaceAll(text, embeddedObject, ""), ignoreRefusal(err)
	}
	if number := r.readRange(ctx, w); number != nil && (w.role == "slider" || w.role == "spin button" || w.role == "progress bar") {
		return strconv.FormatFloat(number.Value, 'g', 6, 64), nil
	}
	return "", nil
}

// addressOf returns "" for whatever has none, or does not tell.
func (r *reader) addressOf(ctx context.Context, w *widget) (address string) {
	switch {
	case w.role == "link" && w.has(hyperlinkInterface):
		_ = r.call(ctx, w.path, hyperlinkInterface+".GetURI", int32(0)).into(&address)
	case w.role == desktop.RolePage:
		var attributes map[string]string
		_ = r.call(ctx, w.path, documentInterface+".GetAttributes").into(&attributes)
		address = cmp.Or(attributes["DocURL"], attributes["URI"])
	}
	return address
}
