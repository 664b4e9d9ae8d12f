package act

import (
	"context"
	"errors"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

const (
	// readBackTimeout is for applications that tell accessibility of a change some time after they have drawn it.
	readBackTimeout  = time.Second
	readBackInterval = 20 * time.Millisecond
	// maxPreferredKeys is the most bytes that are typed into a field that could also be set at once.
	maxPreferredKeys = 1000
)

var errKeyboardNotTaken = fault.New(fault.TargetChanged, "the control did not take the keyboard")

// setting is how one value gets into one control. Making one sends nothing, and fails if the value does not suit.
type setting struct {
	apply func() error
	// holds reports whether a later reading of the control shows the value.
	holds func(desktop.Control) bool
}

func planSetting(b *batch, control desktop.Control, value string) (setting, error) {
	value = strings.ReplaceAll(value, "\r\n", "\n")
	switch control.Kind {
	case desktop.SpinControl:
		return planSpin(b, control, value)
	case desktop.SliderControl:
		return planSlider(b, control, value)
	case desktop.CheckControl, desktop.RadioControl:
		return planCheck(b, control, value)
	case desktop.ChoiceControl:
		return planChoice(b, control, value)
	case desktop.DateControl:
		return planDate(b, control, value)
	case desktop.PartsControl:
		return planParts(b, control, value)
	}
	plan, err := planText(b, control, value)
	if control.Direct && control.NeedsKeyboard {
		plan.apply = func() error { return setWithKeyboard(b, control, value) }
	}
	return plan, err
}

// checkSetting refuses a value that cannot suit its control. What an earlier step may change is judged in its turn.
func checkSetting(b *batch, step action.Step) error {
	if step.Named() {
		return nil
	}
	element, err := b.observer.Element(step.Element, b.view)
	if err != nil {
		return err
	}
	control, err := element.Node.Control(b.ctx)
	if err != nil || control.Kind == desktop.ChoiceControl {
		return nil
	}
	control.Range = nil
	control.Checked = false
	_, err = planSetting(b, control, *step.Text)
	return err
}

func setField(b *batch, step action.Step, result *action.StepResult) error {
	node, control, err := controlOf(b, step)
	if err != nil {
		return err
	}
	if control.Kind == desktop.PasswordControl {
		notePassword(b)
	}
	plan, err := planSetting(b, control, *step.Text)
	if err != nil {
		return err
	}
	if err := plan.apply(); err != nil || control.Kind == desktop.PasswordControl {
		return err
	}
	// An empty field of GTK 4's shows only now that it is a password.
	now, exact, err := awaitControl(b, node, func(now desktop.Control) bool {
		return now.Kind == desktop.PasswordControl || plan.holds(now)
	})
	if now.Kind == desktop.PasswordControl {
		notePassword(b)
	} else if err == nil {
		result.Status = verdict(exact)
	}
	return err
}

// awaitControl lets the application finish, and reads the control until it passes the test. One that has gone does not.
func awaitControl(b *batch, node desktop.Node, test func(desktop.Control) bool) (now desktop.Control, passed bool, err error) {
	if !b.settleTried {
		b.settle()
	}
	for deadline := time.Now().Add(readBackTimeout); ; {
		now, err = node.Control(b.ctx)
		switch {
		case b.ctx.Err() != nil:
			return now, false, context.Cause(b.ctx)
		case fault.Is(err, fault.AppUnresponsive):
			return now, false, err
		case err == nil && test(now):
			return now, true, nil
		case time.Now().After(deadline):
			return now, false, nil
		}
		if err := b.sleep(readBackInterval); err != nil {
			return now, false, err
		}
	}
}

func setDirectly(b *batch, control desktop.Control, value string) error {
	return edit(b, func() error { return control.Node.Set(b.ctx, value) })
}

// setWithKeyboard sets a field that does not take the keyboard all the same.
func setWithKeyboard(b *batch, control desktop.Control, text string) error {
	err := giveKeyboard(b, control.Node)
	switch {
	case err != nil && !errors.Is(err, errKeyboardNotTaken) && !fault.Is(err, fault.TargetCovered):
		return err
	case err == nil && control.PrefersKeys && len(text) <= maxPreferredKeys && checkTypedOver(b, control, text) == nil:
		return typeOver(b, control.Node, text)
	}
	return setDirectly(b, control, text)
}

// giveKeyboard returns only once the control has been seen to have it.
func giveKeyboard(b *batch, node desktop.Node) error {
	if err := b.checkGuard(); err != nil {
		return err
	}
	focused := node.Focus(b.ctx)
	if focused {
		b.noteSent()
	} else if !node.HasKeyboard(b.ctx) {
		if err := clickNode(b, node); err != nil {
			return err
		}
	}
	if err := b.catchUp(!desktop.IsPageNode(node) || !focused); err != nil {
		return err
	}
	for deadline := time.Now().Add(readBackTimeout); !node.HasKeyboard(b.ctx); {
		if time.Now().After(deadline) {
			return errKeyboardNotTaken
		}
		if err := b.sleep(readBackInterval); err != nil {
			return err
		}
	}
	return nil
}

func planText(b *batch, control desktop.Control, text string) (setting, error) {
	plan := setting{
		apply: func() error { return setDirectly(b, control, text) },
		holds: func(now desktop.Control) bool { return now.Text == text },
	}
	if control.Direct {
		return plan, nil
	}
	plan.apply = func() error { return typeOver(b, control.Node, text) }
	// A page's rich text keeps a line break for its caret, and makes some spaces hard.
	plan.holds = func(now desktop.Control) bool {
		soft := strings.NewReplacer("\u00a0", " ")
		shown, wanted := soft.Replace(now.Text), soft.Replace(text)
		return now.Text == text || control.Multiline && (shown == wanted || shown == wanted+"\n")
	}
	return plan, checkTypedOver(b, control, text)
}

// checkTypedOver refuses the characters whose keys would leave the field or send its form.
func checkTypedOver(b *batch, control desktop.Control, text string) error {
	var unfit []int
	for i, char := range []rune(text) {
		if char == '\t' || char == '\r' || char == '\n' && !control.Multiline {
			unfit = append(unfit, i)
		}
	}
	if unfit != nil {
		refusal := fault.New(fault.UnsupportedCharacter, "this field is set by keys, and a Tab or Return would leave it or send its form").
			WithRemedy("Leave those characters out. To send the form, add a key step.")
		refusal.Indexes = unfit
		return refusal
	}
	if hasKey(b.sender.Held()) {
		return heldKeyError()
	}
	if _, err := b.chord(selectAll.String()); err != nil {
		return err
	}
	return checkText(b, text)
}

// typeOver replaces a field's text by keys. Its line breaks have Shift, since a bare Return sends a chat's message.
func typeOver(b *batch, node desktop.Node, text string) error {
	if err := giveKeyboard(b, node); err != nil {
		return err
	}
	if err := tapChord(b, selectAll.String()); err != nil {
		return err
	}
	if text == "" {
		return tapChord(b, "BackSpace")
	}
	for i, line := range strings.Split(text, "\n") {
		if i > 0 {
			if err := tapChord(b, "shift+Return"); err != nil {
				return err
			}
		}
		if err := typeText(b, line, new(action.StepResult)); err != nil {
			return err
		}
	}
	return nil
}
