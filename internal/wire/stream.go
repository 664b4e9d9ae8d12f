package wire

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/yamux"

	"odin-computerd/internal/fault"
)

// Stream is a two-way exchange that the daemon opens. Up messages go to the worker, and Down
// messages come from it. Each is at most MaxMessage bytes, and a sender waits for a slow receiver.
type Stream[Open, Up, Down any] string

// ErrSendClosed is what Send returns once its direction has ended.
var ErrSendClosed = errors.New("the stream takes no more messages")

// Open returns once the worker has started its handler. The stream lasts until ctx ends or Close is called.
func (s Stream[Open, Up, Down]) Open(ctx context.Context, pipe *Pipe, open Open) (*ClientStream[Up, Down], error) {
	call, err := pipe.begin(ctx, string(s), open, false)
	if err != nil {
		return nil, err
	}
	var answer reply[None]
	if err := readMessage(call.stream, &answer); err != nil {
		call.end(false)
		return nil, broken(err)
	}
	if answer.Error != nil {
		call.end(true)
		return nil, answer.Error
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() {
		expire(call.stream)
		call.end(false)
	})
	return &ClientStream[Up, Down]{messages: messages[Up, Down]{ctx: ctx, stream: call.stream}, cancel: cancel}, nil
}

// Handle serves the stream with handle, whose context ends as that of a Method's handler does.
// Its return ends the stream, and its error is what the daemon's last Receive returns.
func (s Stream[Open, Up, Down]) Handle(handlers Handlers, handle func(context.Context, Open, *ServerStream[Up, Down]) error) {
	handlers[string(s)] = func(ctx context.Context, data []byte, stream *yamux.Stream) {
		var open Open
		if err := json.Unmarshal(data, &open); err != nil {
			refuse(stream, err)
			return
		}
		if writeFrame(stream, messageFrame, reply[None]{}) != nil {
			return
		}
		ctx, cancel := context.WithCancelCause(ctx)
		server := &ServerStream[Up, Down]{messages[Down, Up]{ctx: ctx, stream: stream}}
		err := handle(ctx, open, server)
		_ = server.closeSend(err) // fails only if the daemon has left
		cancel(cancelled())
		server.discardRest()
	}
}

// ClientStream is the daemon's end of a Stream. Its methods are safe for concurrent use.
type ClientStream[Up, Down any] struct {
	messages[Up, Down]
	cancel context.CancelFunc
}

// CloseSend gives the handler's Receive io.EOF, after what was sent. Down messages still arrive.
func (c *ClientStream[Up, Down]) CloseSend() error { return c.closeSend(nil) }

// Close cancels the handler, if it still runs, and frees the stream.
func (c *ClientStream[Up, Down]) Close() { c.cancel() }

// ServerStream is the worker's end of a Stream. Its methods are safe for concurrent use.
type ServerStream[Up, Down any] struct {
	messages[Down, Up]
}

// discardRest reads until the daemon closes its end, whose Send would otherwise wait for ever.
func (s *ServerStream[Up, Down]) discardRest() {
	_ = s.stream.SetReadDeadline(longAgo) // ends a Receive that the handler left behind
	s.receiveMu.Lock()
	_ = s.stream.SetReadDeadline(time.Time{})
	s.receiveMu.Unlock()
	_, _ = io.Copy(io.Discard, s.stream)
}

// messages is what both ends of a Stream share.
type messages[Out, In any] struct {
	ctx    context.Context
	stream *yamux.Stream

	sendMu  sync.Mutex
	sendErr error

	receiveMu  sync.Mutex
	receiveErr error
}

// Send returns fault.TooLarge, after which the stream is still usable, ErrSendClosed or ErrBroken.
func (m *messages[Out, In]) Send(message Out) error {
	frame, err := encodeFrame(messageFrame, message)
	if err != nil {
		return err
	}
	m.sendMu.Lock()
	defer m.sendMu.Unlock()
	return m.writeLocked(frame)
}

func (m *messages[Out, In]) closeSend(cause error) error {
	frame, err := encodeFrame(endFrame, trailer{Error: fault.From(cause)})
	if err != nil {
		return err
	}
	m.sendMu.Lock()
	defer m.sendMu.Unlock()
	if err := m.writeLocked(frame); err != nil {
		return err
	}
	m.sendErr = ErrSendClosed
	return nil
}

func (m *messages[Out, In]) writeLocked(frame []byte) error {
	if m.sendErr != nil {
		return m.sendErr
	}
	err := m.ctx.Err()
	if err == nil {
		_, err = m.stream.Write(frame)
	}
	if err != nil {
		m.sendErr = broken(err)
	}
	return m.sendErr
}

// Receive returns the next message. After the last, it returns io.EOF if the other end finished,
// the handler's *fault.Error if that failed, and ErrBroken if the stream was cancelled or cut.
func (m *messages[Out, In]) Receive() (In, error) {
	m.receiveMu.Lock()
	defer m.receiveMu.Unlock()
	var message In
	if m.receiveErr == nil {
		m.receiveErr = m.readLocked(&message)
	}
	return message, m.receiveErr
}

func (m *messages[Out, In]) readLocked(message *In) error {
	if m.ctx.Err() != nil {
		return broken(m.ctx.Err())
	}
	kind, size, err := readHeader(m.stream)
	switch {
	case err != nil:
		return broken(err)
	case kind == endFrame:
		return readTrailer(m.stream, size)
	case kind != messageFrame:
		return broken(unexpectedFrame(kind))
	}
	if err := readJSON(m.stream, size, message); err != nil {
		return broken(err)
	}
	return nil
}

// PieceBytes is the most that a Writer puts into one message.
const PieceBytes = 256 << 10

// Writer makes an io.Writer of a stream's Send. It splits a long write, and does not join short ones.
type Writer func([]byte) error

func (send Writer) Write(data []byte) (int, error) {
	for piece := range slices.Chunk(data, PieceBytes) {
		if err := send(piece); err != nil {
			return 0, err
		}
	}
	return len(data), nil
}

// NewReader makes an io.Reader of a stream's Receive.
func NewReader(receive func() ([]byte, error)) io.Reader { return &pieceReader{receive: receive} }

type pieceReader struct {
	receive func() ([]byte, error)
	rest    []byte
}

func (r *pieceReader) Read(into []byte) (count int, err error) {
	for len(r.rest) == 0 && err == nil {
		r.rest, err = r.receive()
	}
	count = copy(into, r.rest)
	r.rest = r.rest[count:]
	return count, err
}
