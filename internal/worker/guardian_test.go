package worker

import (
	"testing"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

func TestHeldInputOutlastsItsActAndItsLeaseIsRenewed(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		renewals := func() (count int) {
			h.desktop.change(func(*fakeDesktop) { count = h.guardians.renewals })
			return count
		}
		h.receipt(h.act(holdShift), "executed held [executed]")
		time.Sleep(1100 * time.Millisecond)
		h.equal("renewals", renewals(), 5)
		h.received("+shift")
		h.receipt(h.act(`{"op": "release", "keys": "shift"}`), "executed released [executed]")
		time.Sleep(time.Minute)
		h.equal("renewals after the release", renewals(), 5)
		h.received("-shift")
	})
}

func TestNothingStaysHeldOnASharedDesktop(t *testing.T) {
	withWorker(t, shared, func(h *harness) {
		h.receipt(h.act(holdShift), "executed released [executed]")
		h.received("+shift -shift")
	})
}

func TestAnExpiredLeaseEndsTheAct(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		replied := h.begin(h.plan(holdShift, longWait, clickLeft), nil)
		h.desktop.change(func(d *fakeDesktop) {
			h.guardians.expired = true
			d.releaseLocked(d.down)
		})
		h.receipt(<-replied, "interrupted released [executed interrupted skipped] lease_expired")
		h.received("+shift -shift")
	})
}

func TestAnExpiredLeaseRefusesOnlyOneAct(t *testing.T) {
	// With the delay, a renewal hears of the expiry while the act is being checked.
	for _, delay := range []time.Duration{0, 300 * time.Millisecond} {
		withWorker(t, isolated, func(h *harness) {
			h.receipt(h.act(holdShift), "executed held [executed]")
			next := h.plan(`{"op": "release", "keys": "shift"}`)
			h.desktop.change(func(d *fakeDesktop) {
				h.guardians.expired = true
				d.releaseLocked(d.down)
			})
			h.desktop.sceneDelay.Store(int64(delay))
			h.receipt(call(h, wire.Act, next), "refused not_dispatched [skipped] lease_expired")
			h.receipt(h.act(typeAB), "executed released [executed]")
		})
	}
}

func TestADeadGuardianIsReplacedAndItsInputReleased(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		replied := h.begin(h.plan(holdShift, longWait, clickLeft), nil)
		h.desktop.change(func(*fakeDesktop) { h.guardians.kill() })
		h.equal("the loss", call(h, wire.AwaitLoss, 0), wire.Release{Proven: true, Basis: action.Measured, Losses: 1})
		h.receipt(<-replied, "interrupted released [executed interrupted skipped] guardian_lost")
		h.received("+shift -shift")
		h.receipt(h.act(typeAB), "executed released [executed]")
		h.received("+a -a +b -b")
	})
}

func TestAPressThatAHungGuardianNeverConfirmedIsUnknown(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.desktop.on("+shift", func(*fakeDesktop) { h.guardians.hang = true })
		began := time.Now()
		h.receipt(h.act(holdShift, clickLeft), "unknown released [unknown skipped] guardian_lost")
		h.equal("released within the promised time", time.Since(began) < 2500*time.Millisecond, true)
		h.received("+shift -shift")
	})
}

func TestALostDisplayIsNamedAsTheCause(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		replied := h.begin(h.plan(holdShift, longWait, clickLeft), nil)
		close(h.desktop.lost)
		h.receipt(<-replied, "interrupted released [executed interrupted skipped] desktop_lost")
		h.equal("final", call(h, wire.AwaitLoss, 0).Final, true)
		_, err := wire.Observe.Call(h.Context(), h.pipe, wire.ObserveRequest{})
		h.failsWith(err, fault.DesktopLost)
		h.received("+shift -shift")
	})
}

func TestAGuardianThatHangsAtItsStartIsReplacedOnce(t *testing.T) {
	withUnstartedWorker(t, func(h *harness) {
		h.desktop.change(func(*fakeDesktop) { h.guardians.silent = 1 })
		call(h, wire.Start, setupOf(isolated))
		h.receipt(h.act(typeAB), "executed released [executed]")
		h.received("+a -a +b -b")
	})
	withUnstartedWorker(t, func(h *harness) {
		h.desktop.change(func(*fakeDesktop) { h.guardians.silent = 2 })
		_, err := wire.Start.Call(h.Context(), h.pipe, setupOf(isolated))
		h.failsWith(err, fault.DesktopUnavailable)
	})
}
