package act

import (
	"cmp"
	"context"
	"os"
	"slices"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/worker/target"
)

// This file keeps a button down until the applications have taken its drag in. A drag and drop begins some time
// after the moves that cause it, sees only later ones, and drops only if the target has answered one of those.

const (
	// dragLag outlasts the 100 ms after a press in which GTK 4 begins no drag.
	dragLag = 110 * time.Millisecond
	// steadyTimeout is how long a thread must have run before a press for its work to be none of the drag's.
	steadyTimeout = 200 * time.Millisecond
	// approachPixels is how many of a path's last pixels are moved one by one.
	approachPixels = 2
	// targetMoves is how many moves a drop target gets. A browser answers each with what its page said to the one before.
	targetMoves = 3
	// answerTimeout is how long a target gets for a move at first, and how much longer each time that this was not enough.
	answerTimeout = 300 * time.Millisecond
	// fetchTimeout bounds the wait for a target to fetch what was dropped.
	fetchTimeout = 1500 * time.Millisecond
	// backlogTimeout is the same for one that is behind with its moves.
	backlogTimeout = 15 * time.Second
)

// gesture is what the worker remembers of a button that is down, from act to act.
type gesture struct {
	byHand   bool           // an operator's, who sets the pace
	source   desktop.Window // under the press
	steady   proc.Threads   // those of the source that were at work all along
	begun    uint64         // Drags.Begun before the press
	deadline time.Time      // for the release, within the lease
	readAt   time.Time      // when the source had read the press

	origin, at geom.Point    // the press, and the pointer
	end        *pathEnd      // nil before the first move
	lastScene  desktop.Scene // just before the release
}

// pathEnd is what the applications have shown since the pointer came to where it is.
type pathEnd struct {
	beside  geom.Point // the pixel that it came from
	rests   int        // moves after which they came to rest
	answers int        // those of them with a drag and drop under way
	cursors cursorLog
}

// beginGesture comes just before a button is pressed.
func beginGesture(b *batch, at geom.Point) {
	g := b.gesture
	if g.byHand || g.underWay(b) {
		return
	}
	*g = gesture{source: windowAt(b.scene, at), origin: at, at: at}
	if b.desktop.Drags != nil {
		g.begun = b.desktop.Drags.Begun()
	}
	brief, cancel := context.WithTimeout(b.ctx, min(steadyTimeout, b.setup.MaxHold/10))
	defer cancel()
	g.steady, _ = proc.AwaitRest(brief, programOf(g.source), nil, b.desktop.Flush)
	g.deadline = time.Now().Add(b.setup.MaxHold - 2*holdMargin)
}

func (g *gesture) underWay(b *batch) bool {
	return !g.byHand && slices.ContainsFunc(b.sender.Held(), isButton)
}

// carries reports whether a drag and drop is known to have begun.
func (g *gesture) carries(b *batch) bool {
	return b.desktop.Drags != nil && b.desktop.Drags.Begun() != g.begun
}

// awaitPress lets the source read the press before the first move.
func (g *gesture) awaitPress(b *batch, slack context.Context) {
	if g.readAt.IsZero() {
		b.desktop.Drain(slack)
		g.readAt = time.Now()
	}
}

// approach ends a path with single pixels, which lie on its line and so change no stroke.
func approach(b *batch, from, to geom.Point) error {
	g := b.gesture
	if err := b.sleep(min(time.Until(g.readAt.Add(dragLag)), time.Until(g.deadline))); err != nil {
		return err
	}
	length := max(to.X-from.X, from.X-to.X, to.Y-from.Y, from.Y-to.Y, 1)
	g.end = &pathEnd{beside: between(to, from, 1, length)}
	for left := min(approachPixels, length-1); left >= 0; left-- {
		if err := moveAndRest(b, between(to, from, left, length)); err != nil {
			return err
		}
	}
	return nil
}

// moveAndRest waits for as long as a drag and drop might yet begin. Once it has, a busy target gets another move after a while.
func moveAndRest(b *batch, to geom.Point) error {
	g, end := b.gesture, b.gesture.end
	carried := g.carries(b)
	if err := b.move(to, nil); err != nil {
		return err
	}
	g.at = to
	timeout := time.Duration(1+end.cursors.looks) * answerTimeout
	for !awaitApplications(b, min(timeout, time.Until(g.deadline))) {
		if carried {
			end.cursors.note(b.desktop.Drags.Cursor())
		}
		if b.ctx.Err() != nil || !time.Now().Before(g.deadline) || g.carries(b) {
			return context.Cause(b.ctx)
		}
		timeout += answerTimeout
	}
	end.rests++
	if carried {
		end.answers++
	}
	return nil
}

// awaitDropTarget comes just before the release. It fails if the lease would end first.
func awaitDropTarget(b *batch) error {
	g, end := b.gesture, b.gesture.end
	if end == nil {
		return nil
	}
	// Where a drag and drop cannot be seen, any drag may be one. The moves then stay on the spot, for a stroke's sake.
	for b.desktop.Drags == nil && end.rests < approachPixels+targetMoves && time.Now().Before(g.deadline) {
		if err := moveAndRest(b, g.at); err != nil {
			return err
		}
	}
	for spot := g.at; g.carries(b) && end.answers < targetMoves && !end.cursors.accepted() && time.Now().Before(g.deadline); {
		if err := b.move(end.beside, nil); err != nil {
			return err
		}
		if err := moveAndRest(b, spot); err != nil {
			return err
		}
	}
	if err := checkDropTarget(b); err != nil {
		return err
	}
	if end.answers >= targetMoves-1 || end.cursors.accepted() || end.rests > 0 && !g.carries(b) {
		return nil
	}
	return fault.New(fault.AppUnresponsive, "the button had to come up before the application had taken the drag in").
		WithRemedy("Observe to see whether it dropped or drew, before you drag again.")
}

// checkDropTarget carries a drag and drop back to where it began, if it would end in another
// window than the caller saw there. The press itself may have raised its window over that one.
func checkDropTarget(b *batch) error {
	g := b.gesture
	if !g.carries(b) {
		return nil
	}
	now, err := b.desktop.Scene()
	if err != nil {
		return err
	}
	g.lastScene = now
	// A window that the drag has brought about, such as a torn-off tab, follows the pointer.
	over := windowAt(now, g.at)
	if !target.Contains(b.view.Scene.Stack, over) || target.SameWindow(over, windowAt(b.view.Scene, g.at)) {
		return nil
	}
	if err := approach(b, g.at, g.origin); err != nil {
		return err
	}
	return fault.New(fault.TargetChanged, "another window came over the drag's end, so it was taken back to its start").
		WithRemedy("Observe, and drag to a part of the target that the source's window does not cover.")
}

// drop releases the inputs of a drag, also one that has failed, and waits for what follows.
func drop(b *batch, inputs []desktop.Input) error {
	g := b.gesture
	failure := awaitDropTarget(b)
	if _, err := b.send(guardian.Request{Op: guardian.Release, Inputs: inputs}); err != nil {
		return cmp.Or(failure, err)
	}
	if g.end == nil || fault.Is(failure, fault.AppUnresponsive) || !g.carries(b) {
		return failure
	}
	// The target need not have the focus, which is all that settling waits for.
	timeout := fetchTimeout
	if g.end.cursors.accepted() {
		timeout = backlogTimeout
	}
	awaitApplications(b, timeout)
	awaitIconGone(b)
	return failure
}

// awaitIconGone allows for GTK, whose picture of a rejected drag flies back to its start and takes the next press there.
func awaitIconGone(b *batch) {
	isIcon := func(window desktop.Window) bool {
		g := b.gesture
		return window.Kind == desktop.Tooltip && window.PID == g.source.PID && target.Contains(g.lastScene.Stack, window)
	}
	for deadline := time.Now().Add(fetchTimeout); time.Now().Before(deadline); {
		now, err := b.desktop.Scene()
		if err != nil || !slices.ContainsFunc(now.Stack, isIcon) || b.sleep(cornerRest) != nil {
			return
		}
	}
}

// awaitApplications reports whether the source, and the application under the pointer, came to rest in time.
func awaitApplications(b *batch, timeout time.Duration) bool {
	g := b.gesture
	ctx, cancel := context.WithTimeout(b.ctx, timeout)
	defer cancel()
	windows := []desktop.Window{g.source}
	if b.desktop.Drags == nil || g.carries(b) {
		windows = append(windows, windowAt(b.scene, g.at))
	}
	program := programOf(windows...)
	rest := func() bool {
		for _, window := range windows {
			if b.desktop.Drags != nil && !b.desktop.Drags.DrainWindow(ctx, window) {
				return false
			}
		}
		_, rested := proc.AwaitRest(ctx, program, g.steady, b.desktop.Flush)
		return rested
	}
	// A toolkit sleeps on a move until its next frame.
	return rest() && proc.Sleep(ctx, frameWait) && rest()
}

// cursorLog follows the cursor over a target that never comes to rest. A browser asks
// its page three times a second, so one that takes longer to answer is at work for good.
type cursorLog struct {
	looks                 int
	first, previous, last desktop.Cursor
}

func (l *cursorLog) note(cursor desktop.Cursor) {
	if l.looks == 0 {
		l.first, l.last = cursor, cursor
	}
	l.looks++
	l.previous, l.last = l.last, cursor
}

// accepted reports whether the source has come to show, and has kept showing, that it would drop.
func (l *cursorLog) accepted() bool {
	return l.last == l.previous && (l.last.Drops || l.last != l.first && !l.last.Refuses)
}

// windowAt passes over what follows the pointer, such as the picture of what is dragged.
func windowAt(scene desktop.Scene, p geom.Point) desktop.Window {
	for _, window := range scene.Stack {
		if window.Managed() && window.Outer.Contains(p) {
			return window
		}
	}
	return desktop.Window{}
}

func programOf(windows ...desktop.Window) []int {
	var pids []int
	for _, window := range windows {
		// Our own threads run whenever we look at them.
		if window.PID != 0 && window.PID != os.Getpid() {
			pids = append(pids, window.PID)
		}
	}
	return proc.Program(pids...)
}
