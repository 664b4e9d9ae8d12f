// Package daemon puts together all that stands behind the doors. New returns a
// daemon that has recovered from its last run. To end it, call Shutdown, let the
// doors deliver their last replies, and then call Close.
package daemon

import (
	"context"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/config"
	"odin-computerd/internal/files"
	"odin-computerd/internal/once"
	"odin-computerd/internal/operator"
	"odin-computerd/internal/preview"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/tool/agent"
	"odin-computerd/internal/tool/computer"
	"odin-computerd/internal/tool/prompt"
	"odin-computerd/internal/tool/workspace"
	"odin-computerd/internal/workbench"
)

// followInterval is how soon an edit of the configuration reaches a session that makes no call.
const followInterval = 250 * time.Millisecond

// ToolDefinitions are those of Daemon.Tools, for a door that runs apart from the daemon.
var ToolDefinitions = slices.Concat(computer.Definitions, workspace.Definitions, []tool.Tool{agent.Tool})

// Options is what a Daemon is made of.
type Options struct {
	Config  *config.Live
	Enable  bool // for this run, whatever the file says
	Version string
	// BaseURL starts the links that are given out.
	BaseURL string
	// NewProvider makes the provider of one computer, and starts no desktop. The volumes are opened before it is.
	NewProvider func(config.Computer, *volume.Manager) (provider.Provider, error)
	// Trial must pass before a draft of the configuration is saved.
	Trial operator.Trial
	// RestartCommand is shown to an operator whose change waits for a restart.
	RestartCommand string
}

// Daemon is what the doors call. Each part is safe for concurrent use.
type Daemon struct {
	Version  string
	Config   *config.Live
	Tokens   *access.Tokens
	Tools    *tool.Registry
	Operator *operator.Service
	Files    *files.Service
	Previews *preview.Converter
	Sessions *session.Registry
	Audit    *audit.Trail
	// SubAgents has what the chat's page shows of them.
	SubAgents *agent.Tools

	Workbench *workbench.Service

	gate      *access.Gate
	store     *store.Lazy
	timeline  *timeline.Recorder
	places    *places
	following sync.WaitGroup

	reconfiguration reconfiguration
}

// New opens the store if computer use is enabled or a store exists.
func New(options Options) (*Daemon, error) {
	places, err := newPlaces(options)
	if err != nil {
		return nil, err
	}
	d := assemble(options, places)
	settings := options.Config.Running().Computer
	if settings.Enabled || options.Enable {
		err = d.Operator.Switch.EnableForThisRun()
	} else if dir, _, noDir := config.StorageDir(settings); noDir == nil && store.Exists(dir) {
		if err = d.openStore(dir); err == nil {
			d.Sessions.Disable(audit.ByDaemon)() // a remote desktop may have waited
		}
	}
	if err != nil {
		return nil, err
	}
	d.following.Go(d.followFile)
	return d, nil
}

func assemble(options Options, places *places) *Daemon {
	running := options.Config.Running()
	d := &Daemon{Version: options.Version, Config: options.Config, store: new(store.Lazy), places: places}
	d.timeline = timeline.New(d.store, timeline.Options{
		MaxBytes:    running.Computer.TimelineMaxSize,
		EvidenceTTL: running.Computer.EvidenceTTL,
	})
	d.Audit = audit.New(d.store, d.timeline)
	d.Tokens = access.NewTokens(options.Config, d.Audit)
	d.gate = &access.Gate{
		Refresh:       d.Refresh,
		RequireChatID: running.Web.RequireChatID,
		Unattended:    d.offersUnattended,
		Input:         new(access.RecentInput),
	}
	d.Files = &files.Service{
		Gate:             d.gate,
		Tokens:           d.Tokens,
		Store:            d.store,
		Audit:            d.Audit,
		Storage:          places.volumes,
		Computers:        places.computers,
		OffersFiles:      d.offersFiles,
		CheckEnabled:     func() error { return d.Sessions.CheckEnabled() },
		BaseURL:          options.BaseURL,
		LargestWorkspace: places.largestWorkspace,
	}
	d.Previews = preview.NewConverter(places.computers, d.Files.CheckEnabled)
	d.Sessions = session.NewRegistry(session.Options{
		Computers: places.computers(),
		Former:    places.former,
		Store:     d.store,
		Audit:     d.Audit,
		Files:     d.Files,
		Input:     d.gate.Input,
		Readme:    prompt.Readme,
	})
	d.Operator = &operator.Service{
		Version:  options.Version,
		Config:   options.Config,
		Gate:     d.gate,
		Tokens:   d.Tokens,
		Switch:   operator.NewSwitch(options.Config, d.Sessions, d.Audit, d.provision),
		Sessions: d.Sessions,
		Files:    d.Files,
		Store:    d.store,
		Audit:    d.Audit,
		Timeline: d.timeline,

		Trial:          options.Trial,
		RestartCommand: options.RestartCommand,
		Unapplied:      d.unapplied,
	}
	d.Workbench = &workbench.Service{Gate: d.gate, Sessions: d.Sessions, Audit: d.Audit}
	guard := once.New(d.store, d.Audit)
	d.Tools = tool.NewRegistry(d.gate, d.Tokens, d.Sessions, d.Audit, d.timeline)
	(&computer.Tools{Sessions: d.Sessions, Once: guard, Files: d.Files, Audit: d.Audit}).Register(d.Tools)
	(&workspace.Tools{Sessions: d.Sessions, Once: guard, Audit: d.Audit}).Register(d.Tools)
	d.SubAgents = &agent.Tools{Sessions: d.Sessions, Once: guard, Tokens: d.Tokens, Audit: d.Audit}
	d.SubAgents.Register(d.Tools)
	return d
}

// provision opens the store unless it is open, and records a folder that the environment chose.
func (d *Daemon) provision() error {
	dir, implicit, err := config.StorageDir(d.Config.Running().Computer)
	if err != nil {
		return err
	}
	if implicit {
		if err := config.SaveStorageDir(d.Config.Path(), dir); err != nil {
			return err
		}
	}
	if _, err := d.store.Get(); err == nil {
		return nil
	}
	return d.openStore(dir)
}

// openStore returns once the last run's sessions are settled.
func (d *Daemon) openStore(dir string) error {
	d.reconfiguration.mu.Lock()
	defer d.reconfiguration.mu.Unlock()
	settings := d.Config.Running().Computer
	opened, err := store.Open(dir, store.Options{
		EvidenceTTL:      settings.EvidenceTTL,
		EvidenceMaxBytes: settings.EvidenceMaxSize,
		ReceiptTTL:       settings.ReceiptTTL,
		AfterExpiry:      d.timeline.Sweep,
	})
	if err != nil {
		return err
	}
	unfinished, err := opened.UnfinishedSessions()
	if err == nil {
		err = d.places.open(dir)
	}
	if err != nil {
		opened.Close()
		return err
	}
	d.store.Set(opened)
	d.Sessions.Restore(opened, unfinished)
	return nil
}

// followFile lets an edit that disables computer use, or revokes a token, reach an act, a command or
// a program in the background. Without a session it rests, and the next call notices.
func (d *Daemon) followFile() {
	for d.Sessions.AwaitLive() {
		select {
		case <-d.Sessions.Closing():
		case <-time.After(followInterval):
			d.Operator.Switch.FollowFile()
			d.Tokens.FollowFile()
		}
	}
}

// Attend ends the caller's session once ctx does, for a client whose chat ends with it. It calls attending first.
func (d *Daemon) Attend(ctx context.Context, caller access.Caller, attending func()) error {
	caller, err := d.gate.Admit(caller, config.ScopeSession)
	if err != nil {
		return err
	}
	attending()
	select {
	case <-d.Sessions.Closing():
	case <-ctx.Done():
		d.Sessions.ClientLeft(caller)
	}
	return nil
}

// Shutdown refuses new work, and returns once every session has ended. The store stays open for the last replies.
func (d *Daemon) Shutdown() {
	d.Sessions.Close()
	d.following.Wait()
	d.Audit.EndListeners()
}

// Close does Shutdown if that has not been done, and closes the store.
func (d *Daemon) Close() error {
	d.Shutdown()
	d.places.close()
	d.timeline.Close()
	return d.store.Close()
}
