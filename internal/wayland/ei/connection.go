// Package ei sends input through the emulated input protocol of libei, over the
// descriptor that the RemoteDesktop portal gives out.
//
// Open returns a Sender, which is a desktop.Injector and a desktop.Describer. A
// point counts 1/256 of a unit of the compositor's regions.
package ei

import (
	"errors"
	"fmt"
	"net"
	"os"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
)

const (
	replyTimeout   = 3 * time.Second
	maxDescriptors = 32
)

// Sender is one connection. A goroutine of its own reads it, so that pings are
// answered and devices followed while nothing is sent.
type Sender struct {
	socket *net.UnixConn
	server proc.Identity

	mu       sync.Mutex
	progress sync.Cond
	ended    error // why nothing more can be sent

	connection   object
	seat         object
	wanted       uint64 // the seat's capabilities that we bind
	lastSerial   uint32
	sequence     uint32
	lastSync     object // the latest sync's callback
	lastSyncDone object
	rejected     int   // requests to objects that the compositor no longer had
	descriptors  []int // received ahead of their messages

	devices []*device
	pointer *device // the one that moved last
	held    map[desktop.Input]*device
	// lostHeldDevice says that a device went away with input down. The connection is then ending.
	lostHeldDevice bool

	changes, watched, described changes
}

// Open takes the connection over, and returns once it has a keyboard and a pointer.
func Open(connection *os.File) (*Sender, error) {
	s, err := newSender(connection)
	if err != nil {
		return nil, err
	}
	go s.read()
	s.mu.Lock()
	defer s.mu.Unlock()
	err = s.await("offer a keyboard and a pointer", func() bool { return s.keyboard() != nil && s.anyPointer() != nil })
	s.watched = s.changes
	s.described = s.changes
	if err != nil {
		return nil, err
	}
	return s, nil
}

func newSender(connection *os.File) (*Sender, error) {
	defer connection.Close()
	generic, err := net.FileConn(connection)
	socket, isUnix := generic.(*net.UnixConn)
	if !isUnix {
		if err == nil {
			err = errors.Join(errors.New("it is no Unix socket"), generic.Close())
		}
		return nil, fault.New(fault.DesktopUnavailable, "the connection for input cannot be used: %v", err)
	}
	s := &Sender{socket: socket, server: proc.PeerOf(socket), held: map[desktop.Input]*device{}}
	s.progress.L = &s.mu
	return s, nil
}

// Server names the compositor's process.
func (s *Sender) Server() proc.Identity { return s.server }

// Close disconnects, even if another process has a duplicate of the descriptor.
func (s *Sender) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = s.end(net.ErrClosed)
	return nil
}

// end returns the first cause, as a fault.
func (s *Sender) end(cause error) error {
	if s.ended == nil {
		s.ended = fault.New(fault.DesktopUnavailable, "the connection for input has ended: %v", cause)
		_ = s.socket.CloseWrite() // fails only if the compositor has gone
		_ = s.socket.Close()
		s.progress.Broadcast()
	}
	return s.ended
}

func (s *Sender) write(messages requests) error {
	if s.ended != nil {
		return s.ended
	}
	_ = s.socket.SetWriteDeadline(time.Now().Add(replyTimeout)) // fails only when closed
	if _, err := s.socket.Write(messages); err != nil {
		return s.end(err)
	}
	return nil
}

// roundTrip sends the messages and a sync in one write, and waits until all are handled.
func (s *Sender) roundTrip(messages requests) error {
	s.lastSync++
	callback := s.lastSync
	messages.add(s.connection, connectionSync, callback, uint32(1))
	if err := s.write(messages); err != nil {
		return err
	}
	return s.await("answer", func() bool { return s.lastSyncDone >= callback })
}

// await gives up the lock while it waits. A compositor that takes too long is disconnected.
func (s *Sender) await(what string, done func() bool) error {
	timer := time.AfterFunc(replyTimeout, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !done() {
			_ = s.end(fmt.Errorf("the compositor did not %s within %v", what, replyTimeout))
		}
	})
	defer timer.Stop()
	for !done() {
		if s.ended != nil {
			return s.ended
		}
		s.progress.Wait()
	}
	return nil
}

func (s *Sender) read() {
	buffer := make([]byte, 2*maxMessage)
	control := make([]byte, unix.CmsgSpace(4*maxDescriptors))
	for kept := 0; ; {
		n, controlSize, _, _, err := s.socket.ReadMsgUnix(buffer[kept:], control)
		s.mu.Lock()
		var rest []byte
		if err == nil {
			rest, err = s.handleMessages(buffer[:kept+n], control[:controlSize])
		}
		if err != nil {
			_ = s.end(err)
			for _, fd := range s.descriptors {
				unix.Close(fd)
			}
			s.mu.Unlock()
			return
		}
		kept = copy(buffer, rest)
		s.progress.Broadcast()
		s.mu.Unlock()
	}
}

// handleMessages handles every whole message in data, and returns what is left.
func (s *Sender) handleMessages(data, control []byte) ([]byte, error) {
	attachments, err := unix.ParseSocketControlMessage(control)
	for _, attachment := range attachments {
		descriptors, _ := unix.ParseUnixRights(&attachment) // any other kind carries none
		s.descriptors = append(s.descriptors, descriptors...)
	}
	if err != nil || len(s.descriptors) > maxDescriptors {
		return nil, errMalformed
	}
	for {
		next, rest, err := cutEvent(data)
		if next == nil {
			return rest, err
		}
		if err := s.handle(next); err != nil {
			return nil, err
		}
		if next.short {
			return nil, errMalformed
		}
		data = rest
	}
}
