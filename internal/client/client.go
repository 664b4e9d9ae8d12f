// Package client is how local commands reach the daemon: over its Unix socket,
// where the kernel identifies the caller and no token is needed.
package client

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/private"
)

// Origin is the start of every URL on the socket.
const Origin = "http://localhost"

// Client sends each request once, on its own connection.
type Client struct {
	web        config.Web
	configPath string // empty to go by web alone
	// Header goes with every request.
	Header http.Header
}

// New returns a client of the daemon that has this configuration.
func New(web config.Web) *Client { return &Client{web: web, Header: http.Header{}} }

// Of returns a client of the daemon that runs with the file at configPath, whose web.socket may be waiting for a restart.
func Of(configPath string, saved config.Web) *Client {
	return &Client{web: saved, configPath: configPath, Header: http.Header{}}
}

// RoundTrip implements http.RoundTripper.
func (c *Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	for name, values := range c.Header {
		request.Header[name] = values
	}
	return (&http.Transport{DialContext: c.dial, DisableKeepAlives: true}).RoundTrip(request)
}

func (c *Client) dial(ctx context.Context, _, _ string) (net.Conn, error) {
	// The default folder may lie in /tmp, where another user could have made it first.
	if c.web.Socket == "" {
		if err := private.CheckDir(private.RuntimeDir()); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	socket := c.web.SocketPath()
	if c.configPath != "" {
		socket = cmp.Or(RunningSocket(c.configPath), socket)
	}
	conn, err := new(net.Dialer).DialContext(ctx, "unix", socket)
	if errors.Is(err, fs.ErrPermission) {
		return nil, fault.New(fault.Forbidden, "this user may not open %s", socket).
			WithRemedy("Run the command as the daemon's user, or as root.")
	}
	if err != nil {
		return nil, unreachable(socket)
	}
	return conn, nil
}

func unreachable(socket string) error {
	failure := fault.New(fault.DaemonUnreachable, "no daemon answers on %s", socket)
	if service, installed := config.ServiceUID(); installed && service == os.Geteuid() {
		return failure.WithRemedy("Run `sudo systemctl start odin-computerd`. If that fails, `journalctl -u odin-computerd` says why.")
	}
	return failure
}

// Open returns the reply's body, whatever its status.
func (c *Client) Open(ctx context.Context, method, path string, body []byte) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, Origin+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := c.RoundTrip(request)
	return response, OutcomeUnknown(err)
}

// OutcomeUnknown words a failure that came after the request may have arrived.
func OutcomeUnknown(err error) error {
	if fault.Is(err, fault.Internal) {
		return fault.New(fault.Internal, "the daemon's reply was lost, so the outcome is unknown: %v", err).
			WithRemedy("Check `odin-computerd status`. " +
				"Repeating a computer_act with the same arguments is safe, and returns its receipt. " +
				"A workspace tool would run again, unless it has an action_id.")
	}
	return err
}

// Raw returns a reply's bytes. A failure's reply comes together with its *fault.Error.
func (c *Client) Raw(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	response, err := c.Open(ctx, method, path, body)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, OutcomeUnknown(err)
	}
	if response.StatusCode == http.StatusOK {
		return data, nil
	}
	err = Refusal(response.Status, bytes.NewReader(data))
	if _, isOurs := errors.AsType[*fault.Error](err); !isOurs {
		return nil, err
	}
	return data, err
}

// Refusal returns the error in a reply that has not succeeded.
func Refusal(status string, body io.Reader) error {
	var failed struct{ Error *fault.Error }
	if json.NewDecoder(body).Decode(&failed) != nil || failed.Error == nil {
		return fmt.Errorf("the daemon answered %s", status)
	}
	return failed.Error
}

// Call sends request as JSON, unless it is nil, and decodes the reply.
func Call[Reply any](ctx context.Context, c *Client, path string, request any) (reply Reply, err error) {
	method := http.MethodGet
	var body []byte
	if request != nil {
		method = http.MethodPost
		if body, err = json.Marshal(request); err != nil {
			return reply, err
		}
	}
	data, err := c.Raw(ctx, method, path, body)
	if err == nil {
		err = json.Unmarshal(data, &reply)
	}
	return reply, err
}

// Ping fails unless a daemon answers.
func (c *Client) Ping(ctx context.Context) error {
	_, err := c.Raw(ctx, http.MethodGet, "/health", nil)
	return err
}
