// Package x11 is the X11 back end. Open gives the worker a desktop.Desktop, and
// OpenInjector gives the guardian a desktop.Injector. Neither creates a window
// or a device.
//
// xgb keeps its extension tables in unlocked globals, so a process opens one
// connection at a time, and only ever to one kind of server.
package x11

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/randr"
	"github.com/jezek/xgb/xproto"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/x11/xkb"
)

const connectTimeout = 2 * time.Second

var localDisplay = regexp.MustCompile(`^(?:unix)?:(\d{1,5})(?:\.(\d))?$`)

// Address is a local display and the file that holds its cookie, if any.
type Address struct {
	Display    string
	Xauthority string
}

// Number returns the display's number, which all spellings of it share.
func (a Address) Number() (int, error) {
	number, _, err := a.parse()
	return number, err
}

func (a Address) parse() (number, screen int, err error) {
	parts := localDisplay.FindStringSubmatch(a.Display)
	if parts == nil {
		return 0, 0, fault.New(fault.DesktopUnavailable, "%q is not a local X display", a.Display).
			WithRemedy("Set computer.display to what `echo $DISPLAY` prints on that desktop, such as \":0\".")
	}
	number, _ = strconv.Atoi(parts[1])
	screen, _ = strconv.Atoi(parts[2]) // absent means 0
	return number, screen, nil
}

// conn is a connection with the extensions that both sides use.
type conn struct {
	x      *xgb.Conn
	stream *stream
	screen xproto.ScreenInfo
	root   xproto.Window
	xkb    *xkb.Extension
	xinput byte // the extension's opcode
}

// connect dials the server. Every request until finishConnecting shares one deadline.
func connect(address Address, onEvent func([]byte)) (*conn, error) {
	number, screen, err := address.parse()
	if err != nil {
		return nil, err
	}
	cookie, err := readCookie(address.Xauthority, number)
	if err != nil {
		return nil, err
	}
	socket, err := net.DialTimeout("unix", fmt.Sprintf("/tmp/.X11-unix/X%d", number), connectTimeout)
	if err != nil {
		return nil, fault.New(fault.DesktopUnavailable, "no X server answers on display %s: %v", address.Display, err).
			WithRemedy("Check computer.display against `echo $DISPLAY` on that desktop.")
	}
	_ = socket.SetDeadline(time.Now().Add(connectTimeout)) // fails only when closed
	c := &conn{stream: &stream{
		UnixConn: socket.(*net.UnixConn), reader: bufio.NewReader(socket), onEvent: onEvent, lost: make(chan struct{}),
	}}
	xgb.Logger.SetOutput(io.Discard)
	if c.x, err = xgb.NewConnNetWithCookieHex(c.stream, cookie); err != nil {
		socket.Close()
		return nil, handshakeFault(address, err)
	}
	go func() {
		// Errors of unchecked requests queue up here, and a full queue stops replies.
		for event, err := c.x.WaitForEvent(); event != nil || err != nil; event, err = c.x.WaitForEvent() {
		}
	}()
	roots := xproto.Setup(c.x).Roots
	if screen >= len(roots) {
		socket.Close()
		return nil, fault.New(fault.DesktopUnavailable, "display %s has no screen %d", address.Display, screen)
	}
	c.screen = roots[screen]
	c.root = roots[screen].Root
	return c, nil
}

func handshakeFault(address Address, err error) error {
	if strings.Contains(err.Error(), "authentication refused") {
		return fault.New(fault.DesktopUnavailable,
			"the X server on %s refused the connection: %s", address.Display, strings.TrimSpace(err.Error())).
			WithRemedy("Set computer.xauthority to the file that `xauth info` names on that desktop, readable by the worker's user. " +
				"Never use `xhost +`.")
	}
	return fault.New(fault.DesktopUnavailable, "the X server on %s does not answer: %v", address.Display, err)
}

// finishConnecting sets up the common extensions and then the caller's, and
// closes the connection if any of that fails.
func (c *conn) finishConnecting(steps ...func() error) error {
	for _, step := range append([]func() error{c.initRandR, c.initXInput, c.initXKB}, steps...) {
		if err := step(); err != nil {
			c.stream.Close()
			if known := new(fault.Error); errors.As(err, &known) {
				return known
			}
			return fault.New(fault.DesktopUnavailable, "the X server cannot be used: %v", err).
				WithRemedy("It must respond, and have XTEST, XInput 2.2, XKB, RandR 1.5, X-Resource 1.2, DAMAGE and MIT-SHM 1.2.")
		}
	}
	return c.stream.SetDeadline(time.Time{})
}

func (c *conn) initRandR() error {
	if err := randr.Init(c.x); err != nil {
		return err
	}
	_, err := randr.QueryVersion(c.x, 1, 5).Reply()
	return err
}

func (c *conn) initXKB() (err error) {
	c.xkb, err = xkb.Init(c.x)
	return err
}

// Server names the X server's process. It is zero if that cannot be seen from here.
func (c *conn) Server() proc.Identity { return proc.PeerOf(c.stream) }

// Lost is closed when the connection has ended.
func (c *conn) Lost() <-chan struct{} { return c.stream.lost }

// Close ends the connection.
func (c *conn) Close() error { return c.stream.Close() }

// sync returns once the server has handled every earlier request.
func (c *conn) sync() error {
	_, err := xproto.GetInputFocus(c.x).Reply()
	return err
}
