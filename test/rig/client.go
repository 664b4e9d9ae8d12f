package rig

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"testing"
)

// Client calls a daemon over HTTP.
type Client struct {
	T      testing.TB
	URL    string
	HTTP   *http.Client
	Header http.Header
}

// With returns a client that sends that header, or leaves it out if the value is empty.
func (c Client) With(name, value string) Client {
	c.Header = c.Header.Clone()
	if c.Header.Del(name); value != "" {
		c.Header.Set(name, value)
	}
	return c
}

// RoundTrip adds the client's headers to a request of another library's.
func (c Client) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	maps.Copy(request.Header, c.Header)
	return c.HTTP.Transport.RoundTrip(request)
}

// Try sends body, as it is if it is bytes and otherwise as JSON. The reply has
// only HTTP and Raw set unless it is a JSON object. It is safe in any goroutine.
func (c Client) Try(method, path string, body any) (*Reply, error) {
	data, raw := body.([]byte)
	if !raw && body != nil {
		data, _ = json.Marshal(body)
	}
	request, err := http.NewRequest(method, c.URL+strings.TrimPrefix(path, c.URL), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply := &Reply{}
	if reply.Raw, err = io.ReadAll(response.Body); err == nil && response.Header.Get("Content-Type") == "application/json" &&
		!bytes.HasPrefix(reply.Raw, []byte("[")) {
		reply, err = ParseReply(reply.Raw)
	}
	reply.HTTP, reply.Header = response.StatusCode, response.Header
	return reply, err
}

// Call is Try that fails the test if no reply comes.
func (c Client) Call(method, path string, body any) *Reply {
	c.T.Helper()
	reply, err := c.Try(method, path, body)
	Must(c.T, err)
	return reply
}

// Tool calls a tool.
func (c Client) Tool(name string, arguments any) *Reply {
	c.T.Helper()
	return c.Call("POST", "/api/tools/"+name, arguments)
}

// Admin posts to an admin route, such as "pause".
func (c Client) Admin(route string, body Obj) *Reply {
	c.T.Helper()
	return c.Call("POST", "/api/computer/"+route, body)
}

func merged(base Obj, more ...Obj) Obj {
	for _, fields := range more {
		maps.Copy(base, fields)
	}
	return base
}

// Session calls computer_session.
func (c Client) Session(operation string, more ...Obj) *Reply {
	c.T.Helper()
	return c.Tool("computer_session", merged(Obj{"operation": operation}, more...))
}

// Start starts a session, with that application unless it is empty, and returns its first observation.
func (c Client) Start(app string) *Reply {
	c.T.Helper()
	reply := c.Session("start", Obj{"app": app, "task": "a test"})
	if reply.State != "active" || reply.Observation == nil {
		c.T.Fatalf("start: %s", reply)
	}
	return reply.Observation
}

// Observe returns an observation.
func (c Client) Observe(more ...Obj) *Reply {
	c.T.Helper()
	reply := c.Tool("computer_observe", merged(Obj{}, more...))
	if reply.Error != nil {
		c.T.Fatalf("observe: %s", reply)
	}
	return reply
}

// Act returns an act's reply, whatever it is.
func (c Client) Act(seen *Reply, steps ...Obj) *Reply {
	c.T.Helper()
	return c.ActWith(seen, nil, steps...)
}

// ActWith is Act with more arguments, such as action_id or expect.
func (c Client) ActWith(seen *Reply, more Obj, steps ...Obj) *Reply {
	c.T.Helper()
	return c.Tool("computer_act", merged(Obj{"observation_id": seen.ObservationID, "steps": steps}, more))
}

// Begin starts an act in the background. The channel gives its reply, or nil if none came.
func (c Client) Begin(seen *Reply, more Obj, steps ...Obj) <-chan *Reply {
	done := make(chan *Reply, 1)
	go func() {
		reply, err := c.Try("POST", "/api/tools/computer_act", merged(Obj{"observation_id": seen.ObservationID, "steps": steps}, more))
		if err != nil {
			reply = nil
		}
		done <- reply
	}()
	return done
}

// Do acts, requires that every step was sent, and returns the next observation.
func (c Client) Do(seen *Reply, steps ...Obj) *Reply {
	c.T.Helper()
	reply := c.Act(seen, steps...)
	if reply.Status != "executed" && reply.Status != "verified" || reply.Observation == nil {
		c.T.Fatalf("act: %s", reply)
	}
	return reply.Observation
}

// Export returns an exported file's bytes, or nil if the export was refused.
func (c Client) Export(name string) []byte {
	c.T.Helper()
	if reply := c.Session("export", Obj{"name": name}); reply.Error == nil {
		return c.Call("GET", reply.URL, nil).Raw
	}
	return nil
}

// Received returns what the receiver in the client's isolated session has logged.
func (c Client) Received() Events {
	c.T.Helper()
	var log []byte
	Eventually(c.T, "the receiver's log can be exported", true, func() bool {
		log = c.Export(receiverLog)
		return log != nil
	})
	return ParseEvents(log)
}

// Bash runs a command in the chat's sandbox, requires that it ran, and returns its trimmed output.
func (c Client) Bash(command string) string {
	c.T.Helper()
	reply := c.Tool("bash_tool", Obj{"command": command})
	if reply.Status != "executed" {
		c.T.Fatalf("%s: %s", command, reply)
	}
	return strings.TrimSpace(reply.Output)
}

// AwaitState returns the session's status once it is in that state.
func (c Client) AwaitState(state string) (status *Reply) {
	c.T.Helper()
	Eventually(c.T, "the state", state, func() string {
		status = c.Session("status")
		return status.State
	})
	return status
}
