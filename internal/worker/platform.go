package worker

import (
	"context"
	"path/filepath"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/private"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/sender"
)

// Platform is the back ends, as the worker needs them. A context ends when the daemon leaves or cancels the call.
type Platform interface {
	// Open makes or attaches to the desktop. Once it has returned, describe works,
	// and only the daemon's leaving ends its context.
	Open(ctx context.Context, setup wire.Setup, describe desktop.Describe) (desktop.Backend, error)
	// Locate says where the guardian finds that desktop.
	Locate(setup wire.Setup) (Location, error)
}

// Examiner is a Platform that can look at a person's Wayland desktop. It answers the methods of the same names.
type Examiner interface {
	Examine(ctx context.Context, setup wire.Setup) (string, error)
	Qualify(ctx context.Context, setup wire.Setup) (wire.Qualification, error)
	TryExtension(ctx context.Context, setup wire.Setup) (wire.ExtensionTrial, error)
}

// Location is what starting a guardian takes.
type Location struct {
	Guardian   string // the program's path
	Address    desktop.Address
	LedgerName string // a file name that all spellings of the address share
	Handed     bool   // as in guardian.Setup
}

// locateFunc returns how to start a guardian, and what to tell it.
type locateFunc func(Platform, wire.Setup) (sender.Spawn, guardian.Setup, error)

func locateGuardian(platform Platform, setup wire.Setup) (sender.Spawn, guardian.Setup, error) {
	at, err := platform.Locate(setup)
	if err != nil {
		return nil, guardian.Setup{}, err
	}
	if err := private.EnsureDir(private.RuntimeDir()); err != nil {
		return nil, guardian.Setup{}, err
	}
	return sender.Program(at.Guardian), guardian.Setup{
		Session:     setup.Session,
		Address:     at.Address,
		Ledger:      filepath.Join(private.RuntimeDir(), at.LedgerName),
		Shared:      !setup.Isolated,
		MaxHold:     setup.MaxHold,
		Recover:     setup.Server,
		Handed:      at.Handed,
		FreedByExit: setup.FreedByExit,
	}, nil
}
