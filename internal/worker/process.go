package worker

import (
	"errors"
	"net"
	"os"
	"os/signal"
	"syscall"

	"odin-computerd/internal/launcher"
	"odin-computerd/internal/proc"
)

// PrepareProcess is a worker's first call, before it starts any program.
func PrepareProcess() error {
	launcher.HidePrograms()
	proc.KeepHeapSmall()
	// Caught rather than ignored, since applications would inherit the latter.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	return proc.SetUndumpable()
}

// ServeStdin serves the daemon on standard input and output, or is Listen if standard input listens.
func ServeStdin(listens bool, platform Platform) error {
	if listens {
		listener, err := net.FileListener(os.Stdin)
		if err == nil {
			Listen(listener, platform)
		}
		return err
	}
	pipe, err := openStdio()
	if err == nil {
		servePipe(pipe, platform)
	}
	return err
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
