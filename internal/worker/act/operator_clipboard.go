package act

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/wire"
)

// copyOutTimeout is short, since a hand-back waits behind it and the clipboard's owner may be suspended.
const copyOutTimeout = 3 * time.Second

var copyShortcuts = []string{"ctrl+c", "ctrl+x", "ctrl+Insert", "shift+Delete"}

// sharedClipboard keeps a person's own text apart from what is copied on the desktop, for one take-over.
type sharedClipboard struct {
	clipboard desktop.Clipboard

	mu  sync.Mutex
	use *clipboardUse // nil outside a take-over
}

type clipboardUse struct {
	copiesAtStart int
	// pressedCopy does not depend on the application, which may be slow to copy or have nothing selected.
	pressedCopy bool
	// putBack is from before the first paste, and uncover from before the text that was offered last.
	putBack, uncover func()
	copiesAtOffer    int
}

// with fails once ctx has ended, so that nothing is offered after a halt has called end.
func (c *sharedClipboard) with(ctx context.Context, work func(use *clipboardUse, copies int) error) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if c.clipboard == nil {
		return fault.New(fault.Unsupported, "this desktop's clipboard is not shared")
	}
	copies, err := c.clipboard.Copies(ctx)
	if err != nil {
		return err
	}
	if c.use == nil {
		c.use = &clipboardUse{copiesAtStart: copies}
	}
	return work(c.use, copies)
}

// note comes before each of the person's steps.
func (c *sharedClipboard) note(b *batch, step action.Step) error {
	copies := step.Op == action.Key && isCopyShortcut(step.Keys) && !inTerminal(b)
	c.mu.Lock()
	begun := c.use != nil
	c.mu.Unlock()
	if c.clipboard == nil || begun && !copies {
		return nil
	}
	return c.with(b.ctx, func(use *clipboardUse, _ int) error {
		use.pressedCopy = use.pressedCopy || copies
		return nil
	})
}

func isCopyShortcut(keys string) bool {
	return slices.ContainsFunc(copyShortcuts, func(names string) bool {
		chord, _ := keymap.ParseChord(names)
		return strings.EqualFold(chord.String(), keys)
	})
}

func (c *sharedClipboard) hasCopied(ctx context.Context) (copied bool, err error) {
	err = c.with(ctx, func(use *clipboardUse, copies int) error {
		copied = use.pressedCopy || copies != use.copiesAtStart
		return nil
	})
	return copied, err
}

// offer leaves the text there, since an application may ask how to paste and then fetch it again.
func (c *sharedClipboard) offer(ctx context.Context, text string) (fetched <-chan struct{}, err error) {
	err = c.with(ctx, func(use *clipboardUse, copies int) error {
		if use.uncover == nil || copies != use.copiesAtOffer {
			use.uncover, use.copiesAtOffer = c.clipboard.Checkpoint(ctx), copies
		}
		if use.putBack == nil {
			use.putBack = use.uncover
		}
		fetched, err = c.clipboard.Offer(text)
		return err
	})
	return fetched, err
}

// uncover brings back what the desktop had copied, if the person's own text lies over it.
func (c *sharedClipboard) uncover(ctx context.Context) error {
	return c.with(ctx, func(use *clipboardUse, copies int) error {
		if use.uncover != nil && copies == use.copiesAtOffer {
			use.uncover()
		}
		use.uncover = nil
		return nil
	})
}

// EndTakeOver takes what a person pasted off the clipboard, and what was copied since, which may be the same text.
// Interrupt the call under way first.
func (e *Executor) EndTakeOver() {
	c := &e.shared
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.use != nil && c.use.putBack != nil {
		c.use.putBack()
	}
	c.use = nil
}

// OperatorPaste pastes a person's own text, or else what they have copied on the desktop.
func (e *Executor) OperatorPaste(ctx context.Context, request wire.OperatorPasteRequest) (reply wire.OperatorPasteReply, err error) {
	reply.Release, err = e.byHand(ctx, func(ctx context.Context) error {
		e.desktop.Settle(ctx) // a copy or a click may not have taken effect yet
		copied, err := e.shared.hasCopied(ctx)
		switch {
		case err != nil:
			return err
		case copied && request.OrKey != nil:
			reply.From = wire.FromDesktop
			return e.pasteCopied(ctx, *request.OrKey)
		}
		reply.Pasted, err = e.pasteOwn(ctx, request.Text)
		return err
	})
	return reply, err
}

func (e *Executor) pasteCopied(ctx context.Context, key action.Step) error {
	if err := e.shared.uncover(ctx); err != nil {
		return err
	}
	e.desktop.Settle(ctx) // until applications have heard of the change
	err := e.runOperatorStep(ctx, key)
	if err == nil {
		e.desktop.Settle(ctx) // the text comes later than the key, and typing would overtake it
	}
	return err
}

func (e *Executor) pasteOwn(ctx context.Context, text string) (pasted wire.Pasted, err error) {
	b, err := e.operatorBatch(ctx)
	if err != nil {
		return pasted, err
	}
	if hasKey(b.sender.Held()) {
		return pasted, heldKeyError()
	}
	terminal := inTerminal(b)
	text = strings.Map(func(char rune) rune {
		if lostInPaste(char, terminal) {
			pasted.LeftOut++
			return -1
		}
		return char
	}, strings.ReplaceAll(text, "\r\n", "\n"))
	if text == "" {
		return pasted, nil
	}
	fetched, err := e.shared.offer(ctx, text)
	if err != nil {
		return pasted, err
	}
	b.settle() // until applications have heard of the change
	if err := e.runOperatorStep(ctx, action.Step{Op: action.Key, Keys: pasteShortcut(b), Repeat: new(1), HoldMS: new(0)}); err != nil {
		return pasted, err
	}
	if err := awaitFetch(b, fetched); err != nil {
		return pasted, err
	}
	b.settle()
	pasted.From = wire.FromPerson
	return pasted, nil
}

// OperatorCopy returns the text that was last copied on the desktop.
func (e *Executor) OperatorCopy(ctx context.Context) (string, error) {
	e.desktop.Settle(ctx) // a copy may not have taken effect yet
	if err := e.shared.uncover(ctx); err != nil {
		return "", err
	}
	silent := fault.New(fault.AppUnresponsive, "the application that holds the clipboard does not answer")
	ctx, cancel := context.WithTimeoutCause(ctx, copyOutTimeout, silent)
	defer cancel()
	text, err := e.desktop.Clipboard.Text(ctx)
	if utf8.RuneCountInString(text) > wire.MaxClipboard {
		return "", fault.New(fault.TooLarge, "the desktop's clipboard has over %d characters", wire.MaxClipboard)
	}
	return text, err
}
