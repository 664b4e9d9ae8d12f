package provider

import (
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/wire"
)

// This file has what holds for a sandbox wherever it runs.

// minFileLimit, like two pictures of the screen, leaves room for the shared memory of a desktop's programs.
const minFileLimit = 4 << 20

// SandboxCapabilities returns those of a sandbox.
func SandboxCapabilities(computer config.Computer) Capabilities {
	return Capabilities{
		Apps:           true,
		Shell:          true,
		Files:          true,
		KeepsFiles:     computer.Workspace != config.WorkspaceDisposable,
		Preview:        true,
		TakeOver:       true,
		Unattended:     true,
		HoldAcrossActs: true,
		MaxHold:        computer.MaxHold,
		Network:        computer.NetworkAllow,
	}
}

// SandboxSetup returns what the worker of a sandbox is told.
func SandboxSetup(computer config.Computer, name string) wire.Setup {
	twoPictures := 8 * int64(computer.Screen.Width) * int64(computer.Screen.Height)
	return wire.Setup{
		Session:        name,
		Isolated:       true,
		Screen:         computer.Screen,
		Network:        len(computer.NetworkAllow) > 0,
		Upstreams:      computer.UsesUpstreams(),
		MaxFileBytes:   max(computer.WorkspaceSize, minFileLimit, twoPictures),
		MemoryBytes:    computer.MemoryLimit,
		Tasks:          computer.TaskLimit,
		MaxHold:        computer.MaxHold,
		MaxImageEdge:   computer.MaxImageEdge,
		MaxImagePixels: computer.MaxImagePixels,
	}
}

// MemoryMargin is how far below a limit that the kernel enforces the worker enforces its own.
func MemoryMargin(limit int64) int64 { return limit / 16 }

// SandboxEvidence returns what follows from a sandbox's end, or from its going on.
func SandboxEvidence(gone bool) Evidence {
	release := wire.Release{Reason: "the sandbox could not be ended"}
	if gone {
		release = wire.Release{Proven: true, Basis: action.Measured, Reason: "the sandbox has ended, and its display server with it"}
	}
	return Evidence{Release: release, Checks: []action.Check{
		ProcessesEnded(gone),
		action.Finding(action.NoActiveGrabs, gone, "the display server has ended", "the display server is still running"),
		action.Unmeasured(action.ApplicationsPreserved, "a disposable desktop's applications end with it"),
	}}
}
