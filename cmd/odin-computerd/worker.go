package main

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"odin-computerd/internal/atspi"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker"
	"odin-computerd/internal/x11"
	"odin-computerd/internal/x11/disposable"
)

// workerCommand is what a launcher runs, with the daemon on its stdin and stdout.
type workerCommand struct{}

func (workerCommand) Run() error {
	launcher.HideProgram()
	if err := proc.Seal(); err != nil {
		return err
	}
	// Caught rather than ignored, since applications would inherit the latter.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	programs, err := launcher.FindPrograms()
	if err != nil {
		return err
	}
	pipe, err := openStdio()
	if err != nil {
		return err
	}
	worker.Run(pipe, worker.Platform{Guardian: programs.Guardian, Open: openDesktop, LedgerName: ledgerName})
	return nil
}

// stdio is stdin and stdout as one connection, whose Close interrupts a Read.
type stdio struct{ in, out *os.File }

func openStdio() (stdio, error) {
	err := errors.Join(syscall.SetNonblock(syscall.Stdin, true), syscall.SetNonblock(syscall.Stdout, true))
	return stdio{os.NewFile(uintptr(syscall.Stdin), "stdin"), os.NewFile(uintptr(syscall.Stdout), "stdout")}, err
}

func (s stdio) Read(data []byte) (int, error)  { return s.in.Read(data) }
func (s stdio) Write(data []byte) (int, error) { return s.out.Write(data) }
func (s stdio) Close() error                   { return errors.Join(s.in.Close(), s.out.Close()) }

func openDesktop(setup wire.Setup) (worker.Backend, error) {
	if !setup.Isolated {
		d, err := x11.Open(x11.Address{Display: setup.Display, Xauthority: setup.Xauthority})
		if err != nil {
			return worker.Backend{}, err
		}
		return worker.Backend{Desktop: d, Display: setup.Display, Accessibility: atspi.New(d.AccessibilityBus), Activator: d}, nil
	}
	if err := os.MkdirAll(wire.ExportFolder, 0o755); err != nil {
		return worker.Backend{}, err
	}
	d, err := disposable.Start(setup.Screen)
	if err != nil {
		return worker.Backend{}, err
	}
	return worker.Backend{Desktop: d, Display: disposable.Display, Accessibility: atspi.New(d.AccessibilityBus), Activator: d, Binder: d, Host: d}, nil
}

func ledgerName(display string) (string, error) {
	number, err := x11.Address{Display: display}.Number()
	return fmt.Sprintf("x11-%d.ledger", number), err
}
