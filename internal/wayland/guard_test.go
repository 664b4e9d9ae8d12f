package wayland

import (
	"testing"

	"odin-computerd/internal/geom"
)

// lateScope tells of our devices in its third snapshot.
type lateScope struct {
	Scope
	snapshots int
}

func (s *lateScope) Snapshot() (State, error) {
	s.snapshots++
	return State{DevicesUnknown: s.snapshots < 3}, nil
}

type noFrames struct{ Frames }

func (noFrames) Size(Output) (geom.Size, bool) { return geom.Size{}, false }

func TestInputWaitsUntilTheCompositorHasToldOfOurDevices(t *testing.T) {
	scope := &lateScope{}
	d := &Desktop{parts: Parts{Scope: scope, Frames: noFrames{}}}
	if err := d.Watch(); err != nil || scope.snapshots != 3 {
		t.Errorf("got %v after %d snapshots", err, scope.snapshots)
	}
}
