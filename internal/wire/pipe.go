// Package wire is the protocol between the daemon and a worker. The daemon
// Dials the worker's stdin and stdout, makes the Handshake, and then Calls a Method
// or Opens a Stream. The worker Accepts, and Serves what it Handles.
//
// Each call has its own stream with its own flow control, so Halt and Stop never
// wait behind an act, a picture or a file. The protocol passes no descriptor and
// needs no shared file system.
package wire

import (
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/yamux"
)

// StreamCloseTimeout is how long the other end has to close a stream too. Only tests change it, to 0 for no limit.
var StreamCloseTimeout = 30 * time.Second

// Pipe is one end of the connection.
type Pipe struct {
	mux   *yamux.Session
	conn  *countingConn
	calls *callConn
	// timeout is how long Watch bears silence.
	timeout   time.Duration
	keptAlive atomic.Bool
}

// Dial returns the daemon's end.
func Dial(conn io.ReadWriteCloser) *Pipe { return newPipe(yamux.Client, conn, heartbeatTimeout) }

// DialRemote is Dial for a worker on another machine, whose own heartbeat releases its input.
func DialRemote(conn io.ReadWriteCloser) *Pipe { return newPipe(yamux.Client, conn, remoteTimeout) }

// Accept returns the worker's end.
func Accept(conn io.ReadWriteCloser) *Pipe { return newPipe(yamux.Server, conn, heartbeatTimeout) }

func newPipe(side func(io.ReadWriteCloser, *yamux.Config) (*yamux.Session, error), conn io.ReadWriteCloser, timeout time.Duration) *Pipe {
	config := yamux.DefaultConfig()
	config.EnableKeepAlive = false // Watch beats only while it matters
	config.AcceptBacklog = 64
	config.MaxStreamWindowSize = 1 << 20
	config.ConnectionWriteTimeout = time.Minute
	config.StreamCloseTimeout = StreamCloseTimeout
	config.LogOutput = io.Discard
	calls := &callConn{ReadWriteCloser: conn, streams: map[*yamux.Stream]bool{}}
	counting := &countingConn{ReadWriteCloser: calls}
	mux, err := side(counting, config)
	if err != nil {
		panic(err) // only an invalid config fails
	}
	return &Pipe{mux: mux, conn: counting, calls: calls, timeout: timeout}
}

// Close ends the connection and every call on it.
func (p *Pipe) Close() error { return p.mux.Close() }

// Closed is closed when either end has closed, died or missed its heartbeat.
func (p *Pipe) Closed() <-chan struct{} { return p.mux.CloseChan() }

// IsClosed reports whether Closed is.
func (p *Pipe) IsClosed() bool { return p.mux.IsClosed() }

// callConn ends the calls under way before it closes. From a session's end until its connection has closed,
// yamux has each waiting reader spin, which takes seconds of processor time on a lost link or at Stop all.
type callConn struct {
	io.ReadWriteCloser

	mu      sync.Mutex
	streams map[*yamux.Stream]bool
	closed  bool
}

func (c *callConn) add(stream *yamux.Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.streams[stream] = true
	if c.closed {
		expire(stream)
	}
}

func (c *callConn) remove(stream *yamux.Stream) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.streams, stream)
}

func (c *callConn) Close() error {
	c.mu.Lock()
	c.closed = true
	for stream := range c.streams {
		expire(stream)
	}
	c.mu.Unlock()
	return c.ReadWriteCloser.Close()
}
