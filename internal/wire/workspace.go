package wire

import (
	"time"

	"odin-computerd/internal/geom"
)

// What a worker may be asked for the workspace tools. An error means that nothing was done.
const (
	// Run answers when the command's first process has ended.
	Run Method[Command, Ran] = "run"
	// Govern suspends what the shell has started, or lets it go on. Halt suspends it too.
	Govern Method[Permission, None] = "govern"
	// Show has the picture as its body, if the file is one.
	Show Method[Viewing, Shown] = "show"
	// Create and Replace say what they have done.
	Create  Method[Creation, string]    = "create"
	Replace Method[Replacement, string] = "replace"
)

// Command is a script for bash, from the generation that allowed it.
type Command struct {
	Script     []byte
	TimeLimit  time.Duration // not counting suspension
	Generation int
}

// Ran is how a command went.
type Ran struct {
	Output       string
	OmittedBytes int64
	ExitCode     int
	TimedOut     bool
	Stopped      bool // with the session
}

// Permission says whether commands may run from that generation on.
type Permission struct {
	Generation int
	Suspended  bool
}

// Viewing asks for a folder, a picture or lines of text.
type Viewing struct {
	Path        string
	First, Last int // 0 means from the start, and to the end
	MaxBytes    int // as in Look
}

// Shown is a file in words, and describes any picture that follows it.
type Shown struct {
	Output     string
	Size       geom.Size
	JPEG       bool
	ImageBytes int
}

// Creation is a file's whole content.
type Creation struct {
	Path    string
	Content []byte
}

// Replacement is one change to a file.
type Replacement struct {
	Path     string
	Old, New []byte
}
