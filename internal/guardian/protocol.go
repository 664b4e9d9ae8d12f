// Package guardian is the only sender of input. It presses and releases what a
// worker asks for, and releases by itself when the worker leaves or a lease
// runs out. Run is the whole program.
//
// It reads one Setup, answers with a Hello, and then answers each Request:
//
//	Watch       begin an act: from now on foreign input is an objection
//	Tap         check, then move, press and release in one write
//	Press       check, then move and press, and start a lease
//	Move        check, then move
//	Release     release what a Press left down
//	Renew       extend the lease, up to Setup.MaxHold from the press
//	ReleaseAll  release everything, and measure
//	Describe    pass on what the compositor has said about our devices
//	Yield       end an act: give applications back the person's keymap
package guardian

import (
	"encoding/json"
	"io"
	"sync"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
)

// Lease is how long input stays down without word from the worker.
const Lease = 2 * time.Second

const (
	maxInputs  = 16
	maxRepeat  = 50
	maxMessage = 256 << 10 // a keymap is the largest
)

// HandedDescriptor is where a guardian finds the connection that Setup.Handed announces.
const HandedDescriptor = 3

// Setup says where a guardian sends input and keeps its ledger.
type Setup struct {
	Session string
	desktop.Address
	Ledger  string
	Shared  bool // a person uses this desktop too
	MaxHold time.Duration
	// Recover is the Hello.Server of an earlier guardian of this session, whose
	// input this one must first prove released.
	Recover string
	// Evict first ends the worker and guardian of this session that the ledger
	// names: a stopped one could wake and press.
	Evict bool
	// Handed says that the compositor gives out one connection for input, through
	// the worker. A later guardian at most releases through it, and never serves.
	Handed bool
	// FreedByExit is desktop.Handover's, and Resume the last desktop.Description's.
	FreedByExit bool
	Resume      []byte
}

// EvictionGrace is how long an earlier guardian gets to release and leave by itself. It gets any only if it has
// the one connection through which that can be done, and then enough for a slow compositor to answer twice.
func (s Setup) EvictionGrace() time.Duration {
	if s.Evict && s.Handed && !s.FreedByExit {
		return 6 * time.Second
	}
	return 0
}

// Hello reports on the start. Unless Serving is set, the guardian then exits.
type Hello struct {
	Serving  bool
	Server   string // names the boot and the server instance
	Released bool
	// Released rests on the ledger and the server's acknowledgments, unless the server's
	// state was Measured, or the compositor is Qualified to release for a dead sender.
	Measured, Qualified bool
	Reason              string
	Error               *fault.Error
}

// Op is the kind of a Request.
type Op uint8

// The requests; see the package's description.
const (
	Watch Op = iota + 1
	Tap
	Press
	Move
	Release
	Renew
	ReleaseAll
	Describe
	Yield
)

// Request is one thing to do.
type Request struct {
	Op Op
	// NotAfter is the uptime past which the worker has stopped waiting, so that
	// a guardian which wakes late presses nothing.
	NotAfter time.Duration
	Guard    *desktop.Guard          `json:",omitempty"`
	To       *geom.Point             `json:",omitempty"`
	Inputs   []desktop.Input         `json:",omitempty"` // in the order of pressing
	Repeat   int                     `json:",omitempty"` // how often a Tap strikes its last input
	Bound    map[uint8]keymap.Keysym `json:",omitempty"` // for a desktop.Rebinder, before a press
	Known    uint32                  `json:",omitempty"` // for Describe
}

// Reply answers a Request. With Objection, Invalid or Expired, it was not carried out.
type Reply struct {
	Objection desktop.Objection `json:",omitempty"`
	Invalid   string            `json:",omitempty"`
	// Expired says that a lease ran out. It stands until a Watch or ReleaseAll has reported it.
	Expired bool `json:",omitempty"`
	// Stuck says that the server still shows down something that was released.
	Stuck       bool                 `json:",omitempty"`
	Held        []desktop.Input      `json:",omitempty"`
	Description *desktop.Description `json:",omitempty"`
}

// Send writes one message to a SOCK_SEQPACKET socket.
func Send(socket io.Writer, message any) error {
	data, err := json.Marshal(message)
	if err == nil {
		_, err = socket.Write(data)
	}
	return err
}

var buffers = sync.Pool{New: func() any { return new([maxMessage]byte) }}

// Receive reads one message from a SOCK_SEQPACKET socket.
func Receive(socket io.Reader, message any) error {
	buffer := buffers.Get().(*[maxMessage]byte)
	defer buffers.Put(buffer)
	n, err := socket.Read(buffer[:])
	if err != nil {
		return err
	}
	return json.Unmarshal(buffer[:n], message)
}
