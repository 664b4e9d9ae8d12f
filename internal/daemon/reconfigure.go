package daemon

import (
	"log/slog"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"odin-computerd/internal/audit"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
)

// retryInterval is how soon computers that could not be set up are tried again, since a missing file may have come.
const retryInterval = 2 * time.Second

// reconfiguration is the state of followComputers.
type reconfiguration struct {
	// mu also keeps the computers as they are while the store is opened, and its sessions are restored.
	mu       sync.Mutex
	failed   config.Config
	failedAt time.Time
	failure  atomic.Pointer[fault.Error] // of the last attempt
}

// Refresh applies edits of the configuration file. Every admitted call does that first.
func (d *Daemon) Refresh() {
	d.Operator.Switch.FollowFile()
	d.followComputers()
}

// followComputers gives new sessions the computers that the file has now. Running sessions keep theirs.
func (d *Daemon) followComputers() {
	state := &d.reconfiguration
	if _, differs := d.Config.Wanted(); !differs {
		state.failure.Store(nil)
		return
	}
	state.mu.Lock()
	defer state.mu.Unlock()
	wanted, differs := d.Config.Wanted()
	repeats := state.failure.Load() != nil && reflect.DeepEqual(wanted, state.failed)
	if !differs || repeats && time.Since(state.failedAt) < retryInterval || d.Sessions.CheckRunning() != nil {
		return
	}
	opened, err := d.places.configure(wanted.AllComputers())
	state.failure.Store(fault.From(err))
	if err != nil {
		state.failed, state.failedAt = wanted, time.Now()
		if !repeats {
			slog.Error("new sessions keep the earlier settings", "error", err, "remedy", fault.From(err).Remedy)
		}
		return
	}
	d.Sessions.Catalogue.Replace(d.places.computers(), d.places.retire)
	for _, source := range opened {
		if resumer, can := source.(provider.Resumer); can {
			resumer.Restored()
		}
	}
	d.Audit.Record(audit.ByFile, "config.applied", "", config.KeysOf(config.Changes(d.Config.Running(), wanted)))
	d.Config.Adopt(wanted)
}

// unapplied says why new sessions do not get the saved computers, or is nil.
func (d *Daemon) unapplied() *fault.Error { return d.reconfiguration.failure.Load() }
