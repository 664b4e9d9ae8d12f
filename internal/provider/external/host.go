package external

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/link"
	"odin-computerd/internal/provider/remote"
)

const (
	// describeTimeout allows for the program's start on a busy machine.
	describeTimeout = 30 * time.Second
	// lateTimeout is how long an answer may come after its context's end. It then says what the host was waiting for.
	lateTimeout = 2 * time.Second
)

// Host is the daemon's end of one computer's host.
type Host struct {
	program     *Program
	setup       setup
	description remote.Description
}

var _ remote.Host = (*Host)(nil)

// Host fails as the program's own constructor does.
func (p *Program) Host(computer config.Computer) (*Host, error) {
	h := &Host{program: p, setup: setup{Computer: computer}}
	description, err := h.describe()
	if err != nil {
		return nil, err
	}
	h.description, h.setup.Address = description, description.Address
	return h, nil
}

func (h *Host) describe() (remote.Description, error) {
	ctx, cancel := context.WithTimeout(context.Background(), describeTimeout)
	defer cancel()
	answer, err := h.call(ctx, request{Operation: describe})
	return answer.Description, err
}

// Describe implements remote.Host.
func (h *Host) Describe() remote.Description { return h.description }

// Open implements remote.Host. The program keeps the host from here on.
func (h *Host) Open(daemon *link.Key) error {
	h.setup.ID, h.setup.KeySecret = rand.Text(), daemon.Secret()
	_, err := h.describe()
	return err
}

// Check needs no Open.
func (h *Host) Check(ctx context.Context) error {
	_, err := h.call(ctx, request{Operation: check})
	return err
}

// Create implements remote.Host.
func (h *Host) Create(ctx context.Context, spec remote.Spec) (remote.Machine, error) {
	answer, err := h.call(ctx, request{Operation: create, Spec: spec})
	return answer.Machine, err
}

// Connect implements remote.Host.
func (h *Host) Connect(ctx context.Context, machine remote.Machine) (io.ReadWriteCloser, error) {
	socket, err := h.program.dial()
	if err != nil {
		return nil, err
	}
	if _, err = h.exchange(ctx, socket, request{Operation: connect, Machine: machine}); err == nil {
		_, err = socket.Write([]byte{0})
	}
	if err != nil {
		socket.Close()
		return nil, err
	}
	return socket, nil
}

// Destroy implements remote.Host.
func (h *Host) Destroy(ctx context.Context, name string) error {
	_, err := h.call(ctx, request{Operation: destroy, Name: name})
	return err
}

// List implements remote.Host.
func (h *Host) List(ctx context.Context) ([]string, error) {
	answer, err := h.call(ctx, request{Operation: list})
	return answer.Names, err
}

// DeleteWorkspace implements remote.Host.
func (h *Host) DeleteWorkspace(ctx context.Context, id string) error {
	_, err := h.call(ctx, request{Operation: deleteWorkspace, Name: id})
	return err
}

func (h *Host) call(ctx context.Context, asked request) (reply, error) {
	socket, err := h.program.dial()
	if err != nil {
		return reply{}, err
	}
	defer socket.Close()
	return h.exchange(ctx, socket, asked)
}

// exchange waits for the answer to a cancelled call too, so that a Destroy does not overtake its Create.
func (h *Host) exchange(ctx context.Context, socket *net.UnixConn, asked request) (answer reply, err error) {
	asked.Setup = h.setup
	asked.Deadline, _ = ctx.Deadline()
	if err = send(socket, asked); err == nil {
		stop := context.AfterFunc(ctx, func() { interrupt(ctx, socket) })
		err = json.NewDecoder(socket).Decode(&answer)
		if !stop() && asked.Operation == connect && answer.Failure == nil {
			return reply{}, ctx.Err() // the socket is of no use as a stream
		}
	}
	if err != nil {
		return reply{}, fmt.Errorf("%s has not answered: %w", h.program.Name, err)
	}
	if answer.Failure != nil {
		return answer, answer.Failure
	}
	return answer, nil
}

// interrupt leaves a deadline to the program, whose host tells that from a cancellation. It fails only on a closed socket.
func interrupt(ctx context.Context, socket *net.UnixConn) {
	_ = socket.SetReadDeadline(time.Now().Add(lateTimeout))
	if errors.Is(ctx.Err(), context.Canceled) {
		_ = socket.CloseWrite()
	}
}
