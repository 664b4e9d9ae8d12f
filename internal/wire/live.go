package wire

import (
	"odin-computerd/internal/action"
	"odin-computerd/internal/geom"
)

// What a worker may be asked on an operator's behalf.
const (
	// Glance has as its body the PNGs of what changed since that viewer's last.
	Glance Method[Viewer, Glimpse] = "glance"
	// Drive sends an operator's own input, in the screen's pixels, without waiting for its effect.
	Drive Method[Driving, Release] = "drive"
)

// Viewer names one live view.
type Viewer struct {
	ID       string
	SourceID string
}

// Screen is what a live view shows, apart from its pixels.
type Screen struct {
	geom.Size
	Source  string     `json:"source"`
	Pointer geom.Point `json:"pointer"`
}

// Glimpse describes the patches that follow it.
type Glimpse struct {
	Screen  Screen
	Patches []Patch
}

// Patch is a part of the screen, as a PNG of that many bytes.
type Patch struct {
	At    geom.Point
	Bytes int
}

// Driving is an operator's steps, for the generation in which they took over.
type Driving struct {
	Steps      []action.Step
	Generation int
}
