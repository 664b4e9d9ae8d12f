// Package provider is the boundary between a session and the place where its
// desktop runs. A session calls Create, Start and, at its end, Destroy; after a
// restart it calls Find and ProveRelease. Nothing above this package knows
// whether the desktop's processes or files are on the daemon's machine.
//
// The implementations are in the folders below this one.
package provider

import (
	"context"
	"errors"
	"sync"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// Provider makes desktops of one kind. It is safe for concurrent use.
type Provider interface {
	Capabilities() Capabilities
	// Limits returns the caps that really hold for a desktop, or nil if it has none of its own.
	Limits() *launcher.Limits

	// Open comes before any call below. It gives the folder for what the provider keeps beside the store.
	Open(storeDir string) error
	// Close comes after every desktop has been destroyed.
	Close()

	// Target is where a new session's input will go. It is stored, and given back to Find.
	Target() store.Target
	// Create runs a worker for a session. The context ends when the session begins to end.
	Create(ctx context.Context, request Request) (Desktop, error)
	// Find stands for whatever is left of a session's desktop. It starts nothing.
	Find(sessionID string, target store.Target) Remains

	// Apps is nil without Capabilities.Apps.
	Apps() Apps
}

// Computer is one that the configuration names, with its provider.
type Computer struct {
	Provider
	Settings config.Computer
}

// NeedsProxy reports whether its desktops reach anything through the daemon.
func (c Computer) NeedsProxy() bool {
	return len(c.Capabilities().Network) > 0 || c.Settings.UsesUpstreams()
}

// Capabilities says what a provider's desktops can do, and what care they need.
type Capabilities struct {
	// Shared means one desktop, which a person uses too. It takes one session at
	// a time, a quarantine bars all others, and the agent could click on the panel.
	Shared  bool
	Consent Consent
	// NeedsTask says that a start must tell the person what the agent will do.
	NeedsTask bool

	Apps       bool // applications can be started
	Shell      bool // the workspace tools work
	Files      bool // a chat has uploads, outputs and exports
	KeepsFiles bool // all of the workspace outlives the session
	Preview    bool // a chat's link may show the screen
	TakeOver   bool // an operator can drive it from the panel
	Unattended bool // it may be used while no person takes part in the chat

	// Remote means that each call crosses a network, and that the desktop's applications are known only once it runs.
	Remote bool
	// ReconnectGrace is how long a desktop that has a Link waits for it.
	ReconnectGrace time.Duration

	HoldAcrossActs bool
	MaxHold        time.Duration
	Network        []string // the hosts that it may reach through the daemon
}

// Consent says who must agree to a session.
type Consent int

// The kinds of consent.
const (
	NoConsent       Consent = iota
	OperatorConsent         // by approve or deny
	DesktopConsent          // in the desktop's own dialog, which Start raises
)

// Request asks for a session's desktop.
type Request struct {
	SessionID string
	Chat      Chat
	// OnFull is called, and must not block, if the desktop's files outgrow their
	// size. The provider then kills the desktop.
	OnFull func()
	// Unhurried ends when an operator or a shutdown waits for the session's end.
	Unhurried context.Context
}

// Remains is a desktop as recovery sees it.
type Remains interface {
	// ProveRelease makes one attempt to end what is left, and to show that none of its input is down.
	ProveRelease() Evidence
}

// Desktop is a worker that runs. Destroy it, whether or not it started.
type Desktop interface {
	Remains
	// Worker returns that of the latest link. It is nil between Resume and the first Rejoin.
	Worker() *Worker
	// Link is nil for a desktop that ends with its connection.
	Link() Link
	// Apps is nil unless they can differ from the provider's, whose image may have been replaced since.
	Apps() Apps
	// Locate adds to the session's target what is known only of a desktop that exists.
	Locate(target *store.Target)
	// Start returns once the desktop takes input. It calls asking before it raises a dialog for consent.
	Start(ctx context.Context, asking func()) (wire.Started, error)
	// Destroy ends the worker. Stopped is its answer to wire.Stop, or nil if it gave none.
	Destroy(stopped *wire.Stopped) Evidence
}

// Link is the connection to a desktop that outlives it. Its methods and Destroy run one at a time.
type Link interface {
	// Rejoin makes one attempt to take the desktop up again. An error that wraps ErrGone is final.
	Rejoin(ctx context.Context) (wire.Joined, error)
	// Leave takes the place of Destroy, and lets the desktop wait for the daemon's next run.
	Leave()
}

// ErrGone means that a desktop has ended, so that no later attempt to reach it can succeed.
var ErrGone = errors.New("the desktop has ended")

// Resumer is a Provider whose desktops can outlive the daemon.
type Resumer interface {
	// Resume returns a stored session's desktop with its link down, or nil if there can be none. It contacts nothing.
	Resume(request Request, target store.Target) Desktop
	// Restored follows the last Resume. Whatever else an earlier run has left is an orphan.
	Restored()
}

// Sweeper is a Provider that removes the machines which nobody uses.
type Sweeper interface {
	// ShareInUse comes before Open. All of a daemon's providers get the same set, since a computer whose
	// settings have changed has a new provider, while the earlier one's sessions go on.
	ShareInUse(*MachinesInUse)
}

// MachinesInUse has their names as its keys.
type MachinesInUse = sync.Map

// Warmer is a Provider that can start desktops before anybody has asked for them.
type Warmer interface {
	CreateSpare(ctx context.Context, name string) (Spare, error)
}

// Spare is a desktop that belongs to no chat yet.
type Spare interface {
	Desktop
	// Assign takes the place of Create. After ErrUnsuitable the desktop is still
	// a spare; after any other error it is fit only for Destroy.
	Assign(ctx context.Context, request Request) error
}

// ErrUnsuitable means that a chat needs a desktop that was started for it.
var ErrUnsuitable = errors.New("a desktop that is already running cannot serve this chat")

// Apps is the applications that a desktop offers.
type Apps interface {
	Installed() []string
	// Profiles returns those that are installed, in the order in which they are chosen for a type.
	Profiles() []desktop.App
	// Find also takes a desktop entry's ID. For a name that it does not know, the App beside the error has no Command.
	Find(name string) (desktop.App, error)
}

// InstalledApps returns the names that can be started. Apps may be nil, and the result never is.
func InstalledApps(apps Apps) []string {
	if apps == nil {
		return []string{}
	}
	return append([]string{}, apps.Installed()...)
}
