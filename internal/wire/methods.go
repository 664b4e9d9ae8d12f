package wire

import (
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
)

// All that a worker may be asked. It takes one Start or one Recover first,
// before which it may only be asked to Examine or Qualify.
const (
	// Examine describes a Wayland desktop's stack, or says what it lacks. It shows no dialog.
	Examine Method[Setup, string] = "examine"
	// Start makes or attaches to the desktop.
	Start Method[Setup, Started] = "start"
	// Recover releases what an earlier worker of that session left held.
	Recover Method[Setup, Release] = "recover"
	// Launch starts an application and waits for its window.
	Launch Method[Opening, None] = "launch"
	// Observe has the picture as its body.
	Observe Method[Look, Seen] = "observe"
	// Act sends input. It is never called twice for one action.
	Act Method[Order, Outcome] = "act"
	// Halt ends any act, releases everything and refuses older generations.
	Halt Method[Fence, Release] = "halt"
	// Stop halts for good, and reports on what is left behind.
	Stop Method[None, Stopped] = "stop"
	// AwaitLoss answers once the worker has lost more guardians than that.
	AwaitLoss Method[int, Release] = "await_loss"
	// ListExports names the regular files in the export folder.
	ListExports Method[None, []string] = "list_exports"
	// Export replies with the named file's size. Its body is the file, and one
	// byte more if the file did not change meanwhile.
	Export Method[string, int64] = "export"
)

// ExportFolder is where an isolated desktop leaves files to be taken out.
const ExportFolder = "/workspace/exports"

// OutputsFolder is ExportFolder by another name, and UploadsFolder the chat's uploads.
const (
	OutputsFolder = "/mnt/user-data/outputs"
	UploadsFolder = "/mnt/user-data/uploads"
)

// None is an empty request or reply.
type None struct{}

// Setup is all that a worker knows of the configuration.
type Setup struct {
	Session         string
	Isolated        bool
	Network         bool      // isolated: offer the daemon's proxy
	Screen          geom.Size // isolated
	MaxFileBytes    int64     // isolated
	desktop.Address           // existing desktop, like the next three
	MonitorNames    []string
	Guardian        string // its path, if that is not the usual one
	Survivor        bool   // admit a compositor on which only our recovery releases
	MaxImageEdge    int
	MaxImagePixels  int
	MaxHold         time.Duration
	Server          string // for Recover, like the next: what Started said
	FreedByExit     bool
}

// Started describes a desktop that is ready.
type Started struct {
	Sources []action.Source
	AnyText bool         // every character can be typed
	Server  string       // names the display server's instance, for a later Recover
	Blocker *fault.Error // why it takes no input at the moment, if so
	// FreedByExit says that the compositor was shown to release what a dead guardian held.
	FreedByExit bool
}

// Opening is an application to start, for the generation that asked.
type Opening struct {
	App        desktop.App
	Generation int
	// UnlessOpen starts nothing if the window of the last launch is still there, as on a warm desktop.
	UnlessOpen bool
}

// Look asks for an observation.
type Look struct {
	ObservationID string
	SourceID      string
	PreferSource  string // used if SourceID is empty and the focused window allows
	Crop          *geom.Rect
	Elements      bool
	JPEG          bool
	MaxBytes      int // a larger PNG is sent as JPEG; 0 means no limit
}

// Seen describes the picture that follows it.
type Seen struct {
	Sight      action.Sight
	Sources    []action.Source // as they are now
	Target     string          // differs when the focused window or its place does
	JPEG       bool
	ImageBytes int
}

// Order is a normalised act, for the generation that granted it.
type Order struct {
	Act        action.Act
	Generation int
}

// Outcome is what became of an Order.
type Outcome struct {
	Receipt action.Receipt
	Settled bool
	Release Release
}

// Fence is the oldest generation that may still act.
type Fence struct {
	Generation int
}

// Release is the evidence on whether our keys and buttons are up.
type Release struct {
	Proven bool
	Basis  action.Basis
	Reason string
	Losses int  // guardians lost so far
	Final  bool // the worker can send no more input
}

// Stopped is the worker's part of the cleanup certificate.
type Stopped struct {
	Release Release
	Checks  []action.Check
}
