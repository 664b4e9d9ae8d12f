package worker

import (
	"cmp"
	"fmt"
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
	// replyPatience leaves time to replace a hung guardian within the promised 2.5 s.
	replyPatience = 1500 * time.Millisecond
	helloPatience = 5 * time.Second
)

// guardianProcess is one running guardian.
type guardianProcess struct {
	socket  *os.File
	process *os.Process
	exited  chan struct{}
}

// startGuardian returns the process only if it is serving. Handed may be nil.
func startGuardian(program string, setup guardian.Setup, handed *desktop.Handover) (*guardianProcess, guardian.Hello) {
	var hello guardian.Hello
	g, err := spawnGuardian(program, handed)
	if err == nil {
		_ = g.socket.SetDeadline(time.Now().Add(helloPatience)) // fails only when closed
		if err = guardian.Send(g.socket, setup); err == nil {
			err = guardian.Receive(g.socket, &hello)
		}
		if err == nil && hello.Serving {
			return g, hello
		}
		g.kill()
	}
	if err != nil {
		hello.Reason = fmt.Sprintf("the guardian did not start: %v", err)
		hello.Error = fault.New(fault.DesktopUnavailable, "%s", hello.Reason)
	}
	return nil, hello
}

func spawnGuardian(program string, handed *desktop.Handover) (*guardianProcess, error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_SEQPACKET|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(pair[0], true) // for deadlines; a new descriptor cannot refuse
	ours, theirs := os.NewFile(uintptr(pair[0]), "guardian"), os.NewFile(uintptr(pair[1]), "worker")
	defer theirs.Close()
	command := exec.Command(program)
	command.Stdin, command.Env = theirs, []string{}
	if handed != nil {
		command.ExtraFiles = []*os.File{handed.Connection}
		if !handed.FreedByExit {
			command.ExtraFiles = append(command.ExtraFiles, handed.Grant)
		}
	}
	// Its own session and no parent-death signal: it must outlive us to release.
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		ours.Close()
		return nil, err
	}
	g := &guardianProcess{socket: ours, process: command.Process, exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // how it ended changes nothing
		close(g.exited)
	}()
	return g, nil
}

// exchange returns delivered=false if the guardian cannot have seen the request.
func (g *guardianProcess) exchange(request guardian.Request) (reply guardian.Reply, delivered bool, err error) {
	request.NotAfter = cmp.Or(request.NotAfter, proc.Uptime()+replyPatience)
	_ = g.socket.SetDeadline(time.Now().Add(replyPatience)) // fails only when closed
	if err := guardian.Send(g.socket, request); err != nil {
		return reply, false, err
	}
	return reply, true, guardian.Receive(g.socket, &reply)
}

// kill returns when the guardian can send nothing more.
func (g *guardianProcess) kill() {
	_ = g.process.Kill() // fails only if it has ended
	<-g.exited
	g.socket.Close()
}

// end lets the guardian leave by itself, or else kills it.
func (g *guardianProcess) end() {
	g.socket.Close()
	select {
	case <-g.exited:
	case <-time.After(replyPatience):
		g.kill()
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
