package sandbox

import (
	"context"
	"errors"
	"sync"

	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// desktop is one sandbox with its folders.
type desktop struct {
	worker  *provider.Worker
	folders *volume.Volume
	setup   wire.Setup
	image   *imageUse
	// stopWatching returns once the watches on the folders have ended. It is nil for a spare.
	stopWatching func()
}

func (d *desktop) Worker() *provider.Worker { return d.worker }

func (*desktop) Link() provider.Link { return nil }

func (d *desktop) Apps() provider.Apps {
	if d.image == nil {
		return nil
	}
	return d.image.apps
}

func (d *desktop) Locate(target *store.Target) { target.Image = d.image.digest() }

func (d *desktop) Start(ctx context.Context, _ func()) (wire.Started, error) {
	return provider.SetUp(ctx, d.worker, wire.Start, provider.StartTimeout, d.setup)
}

func (d *desktop) Assign(ctx context.Context, request provider.Request) error {
	if err := d.image.keep(ctx); err != nil {
		return err
	}
	err := d.folders.GiveTo(request.Chat, request.SessionID)
	if errors.Is(err, volume.ErrHasFiles) {
		d.image.endWhenReplaced(d.worker)
		return provider.ErrUnsuitable
	}
	if err == nil {
		d.watchFolders(ctx, request.OnFull)
	}
	return err
}

func (d *desktop) watchFolders(ctx context.Context, onFull func()) {
	ctx, cancel := context.WithCancel(ctx)
	var watches sync.WaitGroup
	d.stopWatching = func() {
		cancel()
		watches.Wait()
	}
	watches.Go(func() { d.folders.FollowOutputs(ctx) })
	watches.Go(func() {
		if d.folders.AwaitOverrun(ctx, d.worker.Processes) {
			onFull()
			d.worker.Kill() // each moment of an orderly end is more on the disk
		}
	})
}

func (d *desktop) Destroy(stopped *wire.Stopped) provider.Evidence {
	gone := d.worker.Close(0)
	if d.stopWatching != nil {
		d.stopWatching()
	}
	d.folders.Detach()
	d.image.release()
	evidence := provider.SandboxEvidence(gone)
	if !gone && stopped != nil {
		evidence.Release = stopped.Release
	}
	return evidence
}

func (d *desktop) ProveRelease() provider.Evidence {
	return provider.SandboxEvidence(d.worker.Close(0))
}

// ended is a sandbox that this run has no process of: it was never made, or died with an earlier daemon.
type ended struct{}

func (ended) ProveRelease() provider.Evidence { return provider.SandboxEvidence(true) }
