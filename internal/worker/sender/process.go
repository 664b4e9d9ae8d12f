package sender

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wire"
)

const (
	// replyTimeout leaves time to replace a hung guardian within the promised 2.5 s.
	replyTimeout = 1500 * time.Millisecond
	helloTimeout = 5 * time.Second
)

// Socket carries one message in each Read and Write.
type Socket interface {
	io.ReadWriteCloser
	SetDeadline(time.Time) error
}

// Process is one running guardian.
type Process struct {
	Socket Socket
	Kill   func() // returns at once
	Exited <-chan struct{}
}

// Spawn starts a guardian. The handover may be nil.
type Spawn func(handover *desktop.Handover) (*Process, error)

// Program returns the Spawn that runs the guardian at that path.
func Program(path string) Spawn {
	return func(handover *desktop.Handover) (*Process, error) { return spawnProgram(path, handover) }
}

// startGuardian returns the process only if it is serving. The handover may be nil.
func startGuardian(spawn Spawn, setup guardian.Setup, handover *desktop.Handover) (*Process, guardian.Hello) {
	var hello guardian.Hello
	g, err := spawn(handover)
	if err == nil {
		_ = g.Socket.SetDeadline(time.Now().Add(helloTimeout + setup.EvictionGrace())) // fails only when closed
		if err = guardian.Send(g.Socket, setup); err == nil {
			err = guardian.Receive(g.Socket, &hello)
		}
		if err == nil && hello.Serving {
			return g, hello
		}
		g.killAndWait()
	}
	if err != nil {
		hello.Reason = fmt.Sprintf("the guardian did not start: %v", err)
		hello.Error = fault.New(fault.DesktopUnavailable, "%s", hello.Reason)
	}
	return nil, hello
}

func spawnProgram(program string, handover *desktop.Handover) (*Process, error) {
	ours, theirs, err := proc.SocketPair(unix.SOCK_SEQPACKET)
	if err != nil {
		return nil, err
	}
	defer theirs.Close()
	command := exec.Command(program)
	command.Stdin = theirs
	command.Env = []string{}
	if handover != nil {
		command.ExtraFiles = []*os.File{handover.Connection}
		if !handover.FreedByExit {
			command.ExtraFiles = append(command.ExtraFiles, handover.Grant)
		}
	}
	// Its own session and no parent-death signal: it must outlive us to release.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	exited := make(chan struct{})
	go func() {
		_ = command.Wait() // how it ended changes nothing
		close(exited)
	}()
	kill := func() {
		_ = command.Process.Kill() // fails only if it has ended
	}
	return &Process{Socket: ours, Kill: kill, Exited: exited}, nil
}

// exchange returns delivered=false if the guardian cannot have seen the request.
func (g *Process) exchange(request guardian.Request) (reply guardian.Reply, delivered bool, err error) {
	request.NotAfter = cmp.Or(request.NotAfter, proc.Uptime()+replyTimeout)
	_ = g.Socket.SetDeadline(time.Now().Add(replyTimeout)) // fails only when closed
	if err := guardian.Send(g.Socket, request); err != nil {
		return reply, false, err
	}
	return reply, true, guardian.Receive(g.Socket, &reply)
}

// killAndWait returns when the guardian can send nothing more.
func (g *Process) killAndWait() {
	g.Kill()
	<-g.Exited
	g.Socket.Close()
}

// end lets the guardian leave by itself, or else kills it.
func (g *Process) end() {
	g.Socket.Close()
	select {
	case <-g.Exited:
	case <-time.After(replyTimeout):
		g.killAndWait()
	}
}

func releaseOf(hello guardian.Hello) wire.Release {
	release := wire.Release{Proven: hello.Released, Reason: hello.Reason, Final: !hello.Serving}
	switch {
	case hello.Measured:
		release.Basis = action.Measured
	case hello.Qualified:
		release.Basis = action.QualifiedStack
	case hello.Released:
		release.Basis = action.Acknowledged
	}
	return release
}
