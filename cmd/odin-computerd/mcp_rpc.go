package main

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/internal/api/mcp"
	"odin-computerd/internal/client"
)

// bridgeRevision is the last in which a dropped connection cancels nothing. No
// revision makes the end of a stdio server a cancellation, so ours must not be one.
const bridgeRevision = "2025-11-25"

// daemonRPC speaks MCP to the daemon, whose requests stand alone, so that it may restart between them.
// The SDK's client would send a cancellation in the background, where our exit could lose it.
type daemonRPC struct {
	daemon   *client.Client
	clientID string
	lastID   atomic.Int64
}

func newDaemonRPC(daemon *client.Client) *daemonRPC {
	return &daemonRPC{daemon: daemon, clientID: rand.Text()}
}

type rpcRequest struct {
	Version string `json:"jsonrpc"`
	ID      int64  `json:"id,omitempty"`
	Method  string `json:"method"`
	Params  any    `json:"params"`
}

// ask returns the daemon's result, or its *jsonrpc.Error. If our own client cancels
// meanwhile, the daemon is told, and the call is awaited all the same.
func ask[Result any](ctx context.Context, d *daemonRPC, method string, params any) (*Result, error) {
	id := d.lastID.Add(1)
	told := make(chan struct{})
	stop := context.AfterFunc(ctx, func() {
		defer close(told)
		if errors.Is(context.Cause(ctx), context.Canceled) { // any other cause is the end of our own connection
			d.cancel(id)
		}
	})
	defer func() {
		if !stop() {
			<-told
		}
	}()
	response, err := d.post(rpcRequest{ID: id, Method: method, Params: params})
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return readResult[Result](response)
}

func (d *daemonRPC) cancel(id int64) {
	// A daemon that cannot be reached runs no call.
	if response, err := d.post(rpcRequest{Method: mcp.CancelMethod, Params: &sdk.CancelledParams{RequestID: id}}); err == nil {
		response.Body.Close()
	}
}

func (d *daemonRPC) post(message rpcRequest) (*http.Response, error) {
	message.Version = "2.0"
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false) // or a message that fitted could grow past the daemon's limit
	if err := encoder.Encode(message); err != nil {
		return nil, err
	}
	request, err := http.NewRequest(http.MethodPost, client.Origin+"/mcp", &body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	request.Header.Set(mcp.RevisionHeader, bridgeRevision)
	request.Header.Set(mcp.ClientHeader, d.clientID)
	return d.daemon.RoundTrip(request)
}

func readResult[Result any](response *http.Response) (*Result, error) {
	if response.StatusCode != http.StatusOK {
		return nil, client.Refusal(response.Status, response.Body)
	}
	var reply struct {
		Result *Result
		Error  *jsonrpc.Error
	}
	switch err := json.NewDecoder(response.Body).Decode(&reply); {
	case err != nil:
		return nil, err
	case reply.Error != nil:
		return nil, reply.Error
	case reply.Result == nil:
		return nil, errors.New("the daemon's reply has no result")
	}
	return reply.Result, nil
}
