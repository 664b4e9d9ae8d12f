package main

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/internal/access"
	"odin-computerd/internal/api/load"
	"odin-computerd/internal/api/mcp"
	"odin-computerd/internal/api/rest"
	"odin-computerd/internal/client"
	"odin-computerd/internal/daemon"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/tool"
)

// bridge implements mcp.Backend by passing each request on to the daemon.
type bridge struct {
	daemon   *client.Client
	rpc      *daemonRPC
	lanes    load.Lanes
	refusals mcp.Refusals
	ownsChat bool
	// These go by the configuration file, and count only while no daemon answers.
	expectsShell, expectsSubAgent bool

	mu        sync.Mutex
	attending bool
}

// attend has the daemon end the chat's session when this process ends, however it does.
func (b *bridge) attend() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.attending || !b.ownsChat {
		return nil
	}
	response, err := b.daemon.Open(context.Background(), http.MethodPost, rest.AttendPath, nil)
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusTooManyRequests { // the call itself would be given any other refusal
		defer response.Body.Close()
		return client.Refusal(response.Status, response.Body)
	}
	b.attending = true
	go func() {
		_, _ = io.Copy(io.Discard, response.Body) // until the daemon goes
		response.Body.Close()
		b.mu.Lock()
		defer b.mu.Unlock()
		b.attending = false
	}()
	return nil
}

// takeTurn holds a place in the lane until ctx ends, which the SDK sees to once it has written the answer.
func (b *bridge) takeTurn(ctx context.Context, lane load.Lane) error {
	leave, err := b.lanes.Enter(ctx, lane)
	if err == nil {
		context.AfterFunc(ctx, leave)
	}
	return err
}

// prepare fails only while nothing has been sent.
func (b *bridge) prepare(ctx context.Context, toolName string) error {
	t, err := tool.Named(daemon.ToolDefinitions, toolName)
	if err != nil {
		return err
	}
	if err := b.takeTurn(ctx, load.ToolLane(access.Caller{}, t.Describe())); err != nil {
		return err
	}
	return errors.Join(b.daemon.Ping(ctx), b.attend(), ctx.Err())
}

func (b *bridge) CallTool(ctx context.Context, request *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
	name := request.Params.Name
	if err := b.prepare(ctx, name); err != nil {
		return mcp.Refusal(name, err), nil
	}
	call := &sdk.CallToolParams{Name: name}
	if len(request.Params.Arguments) > 0 {
		call.Arguments = request.Params.Arguments
	}
	result, err := ask[sdk.CallToolResult](ctx, b.rpc, "tools/call", call)
	if fault.Is(err, fault.Internal) {
		// Not shaped as a refused act, since the call may have been carried out.
		return mcp.Refusal("", client.OutcomeUnknown(err)), nil
	}
	if err != nil {
		return mcp.Refusal(name, err), nil
	}
	b.refusals.Apply(result, request.ClientInfo())
	return &sdk.CallToolResult{Content: result.Content, IsError: result.IsError}, nil
}

// OfferedTools asks the daemon, which may run on an older configuration than the file's.
func (b *bridge) OfferedTools(ctx context.Context) (names []string) {
	listing, err := ask[sdk.ListToolsResult](ctx, b.rpc, "tools/list", &sdk.ListToolsParams{})
	if err != nil {
		return b.expectedTools()
	}
	for _, listed := range listing.Tools {
		names = append(names, listed.Name)
	}
	return names
}

func (b *bridge) expectedTools() (names []string) {
	for _, t := range daemon.ToolDefinitions {
		if info := t.Describe(); (b.expectsShell || !info.NeedsShell) && (b.expectsSubAgent || !info.NeedsSubAgent) {
			names = append(names, info.Name)
		}
	}
	return names
}

func (b *bridge) Instructions(ctx context.Context) string {
	greeting, err := ask[sdk.InitializeResult](ctx, b.rpc, "initialize", &sdk.InitializeParams{
		ProtocolVersion: bridgeRevision,
		ClientInfo:      &sdk.Implementation{Name: "odin-computerd mcp", Version: version},
		Capabilities:    &sdk.ClientCapabilities{},
	})
	if err != nil {
		return ""
	}
	return greeting.Instructions
}

func (b *bridge) ListResources(ctx context.Context, cursor string) ([]*sdk.Resource, string, error) {
	page, err := ask[sdk.ListResourcesResult](ctx, b.rpc, "resources/list", &sdk.ListResourcesParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.Resources, page.NextCursor, nil
}

// ReadResource reads one at a time, since the SDK makes many copies of each.
func (b *bridge) ReadResource(ctx context.Context, uri string) ([]*sdk.ResourceContents, error) {
	const method = "resources/read"
	if err := b.takeTurn(ctx, load.Lane{Work: method, Width: 1}); err != nil {
		return nil, err
	}
	resource, err := ask[sdk.ReadResourceResult](ctx, b.rpc, method, &sdk.ReadResourceParams{URI: uri})
	if err != nil {
		return nil, err
	}
	return resource.Contents, nil
}
