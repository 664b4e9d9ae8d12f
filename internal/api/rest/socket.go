package rest

import (
	"context"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

const (
	// rightsInterval is how soon an open socket ends with its token.
	rightsInterval = 500 * time.Millisecond
	// keepAliveInterval is how often an idle stream shows that it lives, and has its rights checked.
	keepAliveInterval  = 10 * time.Second
	streamWriteTimeout = 10 * time.Second
	// maxCloseReason is the protocol's limit.
	maxCloseReason = 123
)

// acceptSocket has answered the request if it returns nil.
func acceptSocket(w http.ResponseWriter, r *http.Request, readLimit int64) *websocket.Conn {
	// The library's own Origin check is off because ours, which knows the public URL, has run.
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: true})
	if err != nil {
		return nil
	}
	socket.SetReadLimit(readLimit)
	return socket
}

// requireUpgrade keeps a plain request, such as a link checker's, from having any effect.
func requireUpgrade(r *http.Request) error {
	if !strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		return fault.New(fault.InvalidArgument, "this route is a WebSocket").WithRemedy("Connect to it with a WebSocket client.")
	}
	return nil
}

// serveSocket runs the copies until one of them ends, ctx does, or checkRights fails. It closes the socket with the reason.
func serveSocket(ctx context.Context, socket *websocket.Conn, checkRights func() error, copies ...func(context.Context) error) {
	// Not ctx, whose end would close the socket without a reason.
	copying, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	copies = append(copies, func(ctx context.Context) error { return keepPinging(ctx, socket) })
	ended := make(chan error, len(copies))
	for _, run := range copies {
		go func() { ended <- run(copying) }()
	}
	err := awaitSocketEnd(ctx, ended, checkRights)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	closeWith(socket, err)
}

func awaitSocketEnd(ctx context.Context, ended <-chan error, checkRights func() error) error {
	ticker := time.NewTicker(rightsInterval)
	defer ticker.Stop()
	for {
		select {
		case err := <-ended:
			return err
		case <-ctx.Done():
			return nil
		case <-ticker.C:
			if err := checkRights(); err != nil {
				return err
			}
		}
	}
}

// closeWith gives an error's code and message as the reason.
func closeWith(socket *websocket.Conn, err error) {
	if err == nil {
		_ = socket.Close(websocket.StatusNormalClosure, "")
		return
	}
	failure := fault.From(wire.LostIfBroken(err))
	reason := string(failure.Code) + ": " + failure.Message
	_ = socket.Close(websocket.StatusPolicyViolation, strings.ToValidUTF8(reason[:min(len(reason), maxCloseReason)], ""))
}

// keepPinging keeps a proxy from closing a quiet socket, and fails once the peer has vanished.
func keepPinging(ctx context.Context, socket *websocket.Conn) error {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(keepAliveInterval):
		}
		answered, cancel := context.WithTimeout(ctx, streamWriteTimeout)
		err := socket.Ping(answered)
		cancel()
		if err != nil {
			return err
		}
	}
}
