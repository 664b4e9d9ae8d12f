package worker

import (
	"testing"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/wire"
)

const (
	shortDrag = `{"op": "drag", "points": [{"x": 0, "y": 0}, {"x": 8, "y": 0}], "duration_ms": 0}`
	shortPath = "@0,0 +left @1,0 @2,0 @3,0 @4,0 @5,0 @6,0 @7,0 @8,0"
)

func beginDrag(d *fakeDesktop) { d.drags++ }

func hang(d *fakeDesktop) { d.hung = true }

func TestADragAndDropThatBeginsLateGetsMoreMoves(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.desktop.on("@8,0", beginDrag)
		h.receipt(h.act(shortDrag), "executed released [executed]")
		h.received(shortPath + " @7,0 @8,0 @7,0 @8,0 @7,0 @8,0 -left")
	})
}

func TestAMoveWithAButtonDownIsADrag(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.receipt(h.act(`{"op": "press", "button": "left"}`), "executed held [executed]")
		h.desktop.on("@7,0", beginDrag)
		h.receipt(h.act(`{"op": "move", "x": 8, "y": 0}`), "executed held [executed]")
		h.received(shortPath)
		h.receipt(h.act(`{"op": "release", "button": "left"}`), "executed released [executed]")
		h.received("@7,0 @8,0 @7,0 @8,0 -left")
	})
}

func TestADragThatIsNotTakenInEndsWithinItsLease(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		var held time.Duration
		began := time.Now()
		h.desktop.on("+left", hang)
		h.desktop.on("-left", func(*fakeDesktop) { held = time.Since(began) })
		h.receipt(h.act(shortDrag), "interrupted released [interrupted] app_unresponsive")
		h.received(shortPath + " -left")
		h.equal("held for most of the lease, and no longer", held > 9*time.Second && held < 10*time.Second, true)
	})
}

func TestOnlyTheCursorSpeaksForATargetThatNeverRests(t *testing.T) {
	for cursor, want := range map[desktop.Cursor]string{
		{Drops: true}:   "executed released [executed]",
		{Refuses: true}: "interrupted released [interrupted] app_unresponsive",
		{}:              "interrupted released [interrupted] app_unresponsive",
	} {
		withWorker(t, isolated, func(h *harness) {
			h.desktop.on("@5,0", func(d *fakeDesktop) {
				beginDrag(d)
				hang(d)
				d.cursor = cursor
			})
			h.receipt(h.act(shortDrag), want)
		})
	}
}

func TestAHaltOvertakesTheWaitForADropTarget(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.desktop.on("+left", hang)
		replied := h.begin(h.plan(shortDrag), nil)
		time.Sleep(time.Second)
		halted := time.Now()
		call(h, wire.Halt, wire.HaltRequest{Generation: 1})
		h.equal("the wait", time.Since(halted), time.Duration(0))
		h.received(shortPath + " -left")
		h.receipt(<-replied, "interrupted released [interrupted] session_paused")
	})
}

func TestADropNeedsNoTrace(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.desktop.on("@2,0", beginDrag)
		h.receipt(h.act(shortDrag, shortDrag, shortDrag), "interrupted released [executed executed skipped] path_unchanged")
	})
}

func TestThePointerStaysOnACornerUntilTheLatestNextFrame(t *testing.T) {
	const corner = `{"op": "drag", "points": [{"x": 0, "y": 0}, {"x": 4, "y": 0}, {"x": 4, "y": 4}], "duration_ms": 0}`
	withWorker(t, isolated, func(h *harness) {
		var came, left time.Time
		h.desktop.on("@4,0", func(*fakeDesktop) { came = time.Now() })
		h.desktop.on("@4,1", func(*fakeDesktop) { left = time.Now() })
		h.receipt(h.act(corner), "executed released [executed]")
		h.equal("it stayed for more than a frame and a half", left.Sub(came) > 25*time.Millisecond, true)
	})
}
