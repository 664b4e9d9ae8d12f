package wire

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"odin-computerd/internal/fault"
)

// maxMessage bounds the JSON of one request or reply. Pictures and files follow
// their reply as a body. It holds a door's largest body in base64.
const maxMessage = 6 << 20

// ErrBroken means that no usable reply came. The worker may have done any part
// of what was asked.
var ErrBroken = errors.New("the worker did not answer")

// Method is a call with its request and reply types.
type Method[Request, Reply any] string

type request struct {
	Method string
	Data   json.RawMessage
}

type reply[T any] struct {
	Data  T
	Error *fault.Error `json:",omitempty"`
}

// Call returns the worker's reply, its *fault.Error, or ErrBroken.
func (m Method[Request, Reply]) Call(ctx context.Context, pipe *Pipe, asked Request) (Reply, error) {
	return m.Fetch(ctx, pipe, asked, func(Reply, io.Reader) error { return nil })
}

// Fetch is Call for a method whose reply has a body, which read must bound.
func (m Method[Request, Reply]) Fetch(ctx context.Context, pipe *Pipe, asked Request, read func(Reply, io.Reader) error) (Reply, error) {
	var answer reply[Reply]
	data, err := json.Marshal(asked)
	if err != nil {
		return answer.Data, err
	}
	stream, err := pipe.mux.OpenStream()
	if err != nil {
		return answer.Data, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	defer stream.Close()
	defer context.AfterFunc(ctx, func() { _ = stream.SetDeadline(time.Unix(1, 0)) })()
	if err = writeMessage(stream, request{string(m), data}); err == nil {
		err = readMessage(stream, &answer)
	}
	if err != nil {
		return answer.Data, fmt.Errorf("%w: %w", ErrBroken, err)
	}
	if answer.Error != nil {
		return answer.Data, answer.Error
	}
	return answer.Data, read(answer.Data, stream)
}

// Handlers is the table of what a worker may be asked.
type Handlers map[string]func(data []byte, stream io.Writer)

// Handle answers the method with handle.
func (m Method[Request, Reply]) Handle(handlers Handlers, handle func(Request) (Reply, error)) {
	m.HandleBody(handlers, func(asked Request) (Reply, io.ReadCloser, error) {
		answer, err := handle(asked)
		return answer, nil, err
	})
}

// HandleBody is Handle for a method whose reply has a body.
func (m Method[Request, Reply]) HandleBody(handlers Handlers, handle func(Request) (Reply, io.ReadCloser, error)) {
	handlers[string(m)] = func(data []byte, stream io.Writer) {
		var asked Request
		var answer reply[Reply]
		var body io.ReadCloser
		err := json.Unmarshal(data, &asked)
		if err == nil {
			answer.Data, body, err = handle(asked)
		}
		answer.Error = fault.From(err)
		// A failed write means that the caller has left, and there is nobody to tell.
		_ = writeMessage(stream, answer)
		if body != nil {
			_, _ = io.Copy(stream, body)
			body.Close()
		}
	}
}

// Serve answers calls, each on its own goroutine, until the pipe closes.
func (p *Pipe) Serve(handlers Handlers) {
	for {
		stream, err := p.mux.Accept()
		if err != nil {
			return
		}
		go handlers.answer(stream)
	}
}

func (h Handlers) answer(stream net.Conn) {
	defer stream.Close()
	var asked request
	if readMessage(stream, &asked) != nil {
		return
	}
	if handle := h[asked.Method]; handle != nil {
		handle(asked.Data, stream)
		return
	}
	_ = writeMessage(stream, reply[any]{Error: fault.New(fault.Unsupported, "the worker does not know %q", asked.Method).
		WithRemedy("Restart the daemon, so that it and its workers are of one version.")})
}

func writeMessage(w io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...))
	return err
}

func readMessage(r io.Reader, message any) error {
	var size uint32
	if err := binary.Read(r, binary.BigEndian, &size); err != nil {
		return err
	}
	if size > maxMessage {
		return fmt.Errorf("a message of %d bytes is past the limit of %d", size, maxMessage)
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return err
	}
	return json.Unmarshal(data, message)
}
