package wire

import (
	"io"
	"net"
)

// What a sandbox's worker may be asked for the chat's person and for scripts.
const (
	// Terminal attaches to the sandbox's one terminal, and starts its shell if need be. The first message
	// is what it has shown so far, which may be nothing. The stream ends when the shell does.
	Terminal Stream[None, TerminalInput, []byte] = "terminal"
	// DescribeTerminal starts nothing.
	DescribeTerminal Method[None, TerminalState] = "describe_terminal"
	// DevTools is a connection to the DevTools port of the desktop's Chromium, for the generation that allowed it.
	// Its first message is empty, and says that the connection is made.
	DevTools Stream[int, []byte, []byte] = "devtools"
)

// Scripts in the sandbox find DevTools at the first of these ports. The worker relays that to Chromium's own, except during a pause.
const (
	DevToolsPort = "9222"
	ChromiumPort = "9223"
)

// TerminalInput is bytes for the terminal, or its new size.
type TerminalInput struct {
	Data    []byte `json:"data,omitempty"`
	Columns uint16 `json:"columns,omitempty"`
	Rows    uint16 `json:"rows,omitempty"`
}

// TerminalState is how the terminal stands.
type TerminalState struct {
	Running bool `json:"running"`
	Viewers int  `json:"viewers"`
}

// ByteStream is either end of a Stream of bytes.
type ByteStream interface {
	Send([]byte) error
	Receive() ([]byte, error)
}

// Carry copies each way until either side ends, and closes conn. The caller then ends the stream.
func Carry(conn net.Conn, stream ByteStream) {
	defer conn.Close()
	go func() {
		defer conn.Close()
		_, _ = io.Copy(conn, NewReader(stream.Receive)) // it ends with either side
	}()
	_, _ = io.Copy(Writer(stream.Send), conn) // it ends with either side
}
