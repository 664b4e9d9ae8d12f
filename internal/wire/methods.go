package wire

import (
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
)

// All that a worker may be asked. It takes one Start or one Recover first,
// before which it may only be asked to Examine, Qualify, TryExtension or FindMissing.
const (
	// Examine describes a Wayland desktop's stack, or says what it lacks. It shows no dialog.
	Examine Method[Setup, string] = "examine"
	// Start makes or attaches to the desktop.
	Start Method[Setup, Started] = "start"
	// Recover releases what an earlier worker of that session left held.
	Recover Method[Setup, Release] = "recover"
	// Launch starts an application and waits for its window.
	Launch Method[LaunchRequest, None] = "launch"
	// Observe has the picture as its body.
	Observe Method[ObserveRequest, ObserveReply] = "observe"
	// Act sends input. It is never called twice for one action. Cancelling it cuts it
	// short as Halt does, but leaves its generation valid.
	Act Method[ActRequest, ActReply] = "act"
	// Halt ends any act, releases everything and refuses older generations.
	Halt Method[HaltRequest, Release] = "halt"
	// Stop halts for good, and reports on what is left behind.
	Stop Method[None, Stopped] = "stop"
	// AwaitLoss answers once the worker has lost more guardians than that.
	AwaitLoss Method[int, Release] = "await_loss"
	// ListExports names the regular files in the export folder.
	ListExports Method[None, []string] = "list_exports"
	// Export replies with the named file's size. Its body is the file, and ends
	// with fault.SessionBusy in place of io.EOF if the file changed meanwhile.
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
	Session         string           `json:"session"`
	Isolated        bool             `json:"isolated"`
	Network         bool             `json:"network"`             // isolated: offer the daemon's proxy
	Upstreams       bool             `json:"upstreams,omitempty"` // isolated: offer it even without Network
	Screen          geom.Size        `json:"screen"`              // isolated
	MaxFileBytes    int64            `json:"max_file_bytes"`      // isolated
	MemoryBytes     int64            `json:"memory_bytes"`        // isolated, like the next two: the sandbox's limits
	MemoryMargin    int64            `json:"memory_margin"`       // how far below MemoryBytes the worker kills
	Tasks           int              `json:"tasks"`
	desktop.Address `json:"address"` // existing desktop, like the next three
	MonitorNames    []string         `json:"monitor_names"`
	Guardian        string           `json:"guardian"` // its path, if that is not the usual one
	Survivor        bool             `json:"survivor"` // admit a compositor on which only our recovery releases
	MaxImageEdge    int              `json:"max_image_edge"`
	MaxImagePixels  int              `json:"max_image_pixels"`
	MaxHold         time.Duration    `json:"max_hold_ns"`
	Server          string           `json:"server"` // for Recover, like the next: what Started said
	FreedByExit     bool             `json:"freed_by_exit"`
	// KeepAlive says that the daemon calls Pipe.KeepAlive, so that its silence means a lost link.
	KeepAlive bool `json:"keep_alive,omitempty"`
	// Mirror says that the daemon shares no folder with the sandbox, and copies uploads and outputs.
	Mirror bool `json:"mirror,omitempty"`
	// Programs are names or paths, of which Started tells those that can be run.
	Programs []string `json:"programs,omitempty"`
}

// Started describes a desktop that is ready.
type Started struct {
	Sources []action.Source `json:"sources"`
	AnyText bool            `json:"any_text"` // every character can be typed
	Server  string          `json:"server"`   // names the display server's instance, for a later Recover
	Blocker *fault.Error    `json:"blocker"`  // why it takes no input at the moment, if so
	// FreedByExit says that the compositor was shown to release what a dead guardian held.
	FreedByExit bool `json:"freed_by_exit"`
	// Programs are those of Setup.Programs that are installed.
	Programs []string `json:"programs,omitempty"`
}

// LaunchRequest is an application to start, for the generation that asked.
type LaunchRequest struct {
	Folder     string      `json:"folder,omitempty"` // as in RunRequest
	App        desktop.App `json:"app"`
	Generation int         `json:"generation"`
	// UnlessOpen starts nothing if the last launch was the same and its window is still there, as on a warm desktop.
	UnlessOpen bool `json:"unless_open"`
	// Open is a path or a URL. Without an App, the first of Profiles that takes its type opens it, or else a desktop entry.
	Open     string        `json:"open,omitempty"`
	Profiles []desktop.App `json:"profiles,omitempty"`
}

// ObserveRequest asks for an observation.
type ObserveRequest struct {
	ObservationID string     `json:"observation_id"`
	SourceID      string     `json:"source_id"`
	PreferSource  string     `json:"prefer_source"` // used if SourceID is empty and the focused window allows
	Crop          *geom.Rect `json:"crop"`
	Enlarge       bool       `json:"enlarge,omitempty"` // the crop, up to the picture limits
	Elements      bool       `json:"elements"`
	JPEG          bool       `json:"jpeg"`
	MaxBytes      int        `json:"max_bytes"`      // a larger PNG is sent as JPEG; 0 means no limit
	Read          string     `json:"read,omitempty"` // these four as in action.Look
	Find          string     `json:"find,omitempty"`
	From          int        `json:"from,omitempty"`
	Clipboard     bool       `json:"clipboard,omitempty"`
	// Unseen says that the picture is only kept as evidence, so that the caller has no coordinates.
	Unseen bool `json:"unseen,omitempty"`

	// AfterAct has the picture wait for the act whose Next is this ObservationID. Both then take one round trip.
	AfterAct bool `json:"after_act,omitempty"`
	// Delta lets the reply leave out what is in the picture named Base, which may be empty.
	Delta bool   `json:"delta,omitempty"`
	Base  string `json:"base,omitempty"`
}

// ObserveReply describes the picture that follows it.
type ObserveReply struct {
	Snapshot   action.Snapshot `json:"snapshot"`
	Sources    []action.Source `json:"sources"` // as they are now
	Target     string          `json:"target"`  // differs when the focused window or its place does
	JPEG       bool            `json:"jpeg"`
	ImageBytes int             `json:"image_bytes"`
	// Copies are the parts of the picture that the body leaves out.
	Copies []Copy `json:"copies,omitempty"`
	// Base, unless it is empty, is the name by which a later request may refer to this picture.
	Base string `json:"base,omitempty"`
}

// ActRequest is a normalised act, for the generation that granted it.
type ActRequest struct {
	Act        action.Act `json:"act"`
	Generation int        `json:"generation"`
	// Next names an observation that waits for this act.
	Next string `json:"next,omitempty"`
}

// ActReply is what became of an act.
type ActReply struct {
	Receipt action.Receipt  `json:"receipt"`
	Settled bool            `json:"settled"`
	Release Release         `json:"release"`
	Targets []action.Target `json:"targets,omitempty"`
}

// HaltRequest names the oldest generation that may still act.
type HaltRequest struct {
	Generation int `json:"generation"`
}

// Release is the evidence on whether our keys and buttons are up.
type Release struct {
	Proven bool         `json:"proven"`
	Basis  action.Basis `json:"basis"`
	Reason string       `json:"reason"`
	Losses int          `json:"losses"` // guardians lost so far
	Final  bool         `json:"final"`  // the worker can send no more input
}

// Stopped is the worker's part of the cleanup certificate.
type Stopped struct {
	Release Release        `json:"release"`
	Checks  []action.Check `json:"checks"`
}
