package probe

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/wayland"
	"odin-computerd/internal/wayland/gnome"
	"odin-computerd/internal/wire"
)

// TryExtension loads this release's GNOME extension into a copy of the shell, whatever its version. It then compares
// what the extension tells with a window and with input that it has made itself. Another compositor gives no checks.
func TryExtension(ctx context.Context, compositor int, start StartSender) (wire.ExtensionTrial, error) {
	original, err := identify(compositor)
	if err != nil || original.stack != stacks["gnome-shell"] {
		return wire.ExtensionTrial{}, err
	}
	original.stack = withExtension(*original.stack)
	c, err := startCopy(ctx, original)
	if err != nil {
		return wire.ExtensionTrial{}, probeFailure(err)
	}
	defer c.close()
	for range attempts {
		var checks []wire.ExtensionCheck
		if checks, err = checkExtension(c, start); err == nil {
			return wire.ExtensionTrial{Checks: checks, HowToEnable: gnome.HowToEnable(strings.TrimPrefix(c.version, "GNOME Shell "))}, nil
		}
	}
	return wire.ExtensionTrial{}, probeFailure(c.explain(err))
}

func withExtension(shell stack) *stack {
	shell.settings = maps.Clone(shell.settings)
	shell.settings[gnomeSettingsFile] = strings.Replace(shell.settings[gnomeSettingsFile], "disable-user-extensions=true",
		"disable-extension-version-validation=true\nenabled-extensions=['"+gnome.ExtensionUUID+"']", 1)
	for name, text := range gnome.ExtensionFiles() {
		shell.settings[".local/share/gnome-shell/extensions/"+gnome.ExtensionUUID+"/"+name] = text
	}
	return &shell
}

// extensionTrial is one round of checks. An error of its own means that it could not be carried out.
type extensionTrial struct {
	*harness
	scope  *gnome.Scope
	state  wayland.State // the last that the extension told
	checks []wire.ExtensionCheck
}

func checkExtension(c *instance, start StartSender) ([]wire.ExtensionCheck, error) {
	b, err := newHarness(c, start)
	if err != nil {
		return nil, err
	}
	defer b.close()
	t := &extensionTrial{harness: b}
	loads := t.check("The shell loads it", func() (err error) {
		t.scope, err = gnome.Open(desktop.Address{Bus: c.busAddress()})
		return err
	})
	if !loads {
		t.checks[0].Failure = fmt.Sprintf("the shell's last words were %q", c.log.lastLine())
		return t.checks, nil
	}
	defer t.scope.Close()
	t.checkScene()
	err = t.checkInput()
	return t.checks, err
}

// check asks again for a while, since the shell handles input and draws in its own time.
func (t *extensionTrial) check(what string, try func() error) (passed bool) {
	err := try()
	for deadline := time.Now().Add(busyTimeout); err != nil && time.Now().Before(deadline) && t.copy.ctx.Err() == nil; err = try() {
		time.Sleep(checkInterval)
	}
	result := wire.ExtensionCheck{What: what}
	if err != nil {
		result.Failure = fault.From(err).Message
	}
	t.checks = append(t.checks, result)
	return err == nil
}

// expect checks one part of what the extension tells.
func (t *extensionTrial) expect(what string, want any, told func() any) {
	t.check(what, func() (err error) {
		if t.state, err = t.scope.Snapshot(); err != nil {
			return err
		}
		if got := told(); fmt.Sprint(got) != fmt.Sprint(want) {
			return fmt.Errorf("it told %v, and not %v", got, want)
		}
		return nil
	})
}

func (t *extensionTrial) checkScene() {
	monitor := geom.Rect{Width: 800, Height: 600}
	t.expect("It tells the monitors", []wayland.Output{{Name: "monitor-1", Logical: monitor}}, func() any { return t.state.Outputs })
	t.expect("It tells the focused window and its place", []any{windowTitle, desktop.Normal, monitor}, func() any {
		for _, window := range t.state.Stack {
			if window.Surface == t.state.Focus {
				return []any{window.Title, window.Kind, window.Bounds}
			}
		}
		return "no window"
	})
	t.check("It tells of a plain keyboard layout", t.scope.KeysFiltered)
}

func (t *extensionTrial) checkInput() error {
	if err := t.scope.ExpectDevices(); err != nil {
		return err
	}
	sender, err := t.newSender(true)
	if err != nil {
		return err
	}
	defer sender.Close()
	// A busy shell tells of new devices late, and until then their input would pass for the person's.
	t.expect("It tells of the agent's devices", true, func() any { return !t.state.DevicesUnknown })
	t.expect("It tells that nothing is held", false, func() any { return t.state.Pressed })
	persons := t.state.Foreign
	if err := t.hold(sender); err != nil {
		return err
	}
	t.expect("It tells that Shift and a button are held", true, func() any {
		_ = sender.Renew() // a sender that has let go fails the check
		return t.state.Pressed
	})
	t.expect("It tells the pointer's place", &geom.Point{X: 400, Y: 300}, func() any { return t.state.Pointer })
	t.expect("It does not take the agent's input for the person's", persons, func() any { return t.state.Foreign })
	if err := t.idle.Move(geom.Point{X: t.copy.stack.centre.X / 2, Y: t.copy.stack.centre.Y}); err != nil {
		return err
	}
	t.expect("It notices the person's input", true, func() any { return t.state.Foreign > persons })
	return nil
}
