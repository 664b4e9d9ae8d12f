package main

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/http"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/internal/api"
	"odin-computerd/internal/client"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
)

type mcpCommand struct {
	Enable bool   `help:"If a daemon has to be started, turn computer use on in it."`
	Chat   string `placeholder:"ID" help:"Use this chat, whose session outlives the command. The default is a new chat that ends with it."`
}

func (c mcpCommand) Run(ctx context.Context, g *globals) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	g.JSON = false // standard output belongs to the protocol
	path, loaded, err := g.load()
	if err != nil {
		return err
	}
	b := &bridge{daemon: client.New(loaded.Web), ownsChat: c.Chat == ""}
	if b.ownsChat {
		c.Chat = "mcp-" + strings.ToLower(rand.Text())
	}
	b.daemon.Header.Set("X-Chat-Id", c.Chat)
	b.daemon.Header.Set(api.RightsHeader, "tools")
	arguments := []string{"--config", path}
	if c.Enable {
		arguments = append(arguments, "--enable")
	}
	// Only now, and not at a later call: an operator who ends the daemon means it.
	if _, err := b.daemon.EnsureDaemon(ctx, arguments...); err != nil {
		return err
	}
	server := api.NewMCPServer(version, b.forward)
	api.ListWorkspaceIf(server, func(ctx context.Context) bool { return b.offersWorkspace(ctx, loaded.Computer) })
	api.ServeChat(server, b)
	err = server.Run(ctx, api.Stdio{In: os.Stdin, Out: os.Stdout})
	if errors.Is(err, context.Canceled) || errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// bridge passes tool calls on to the daemon.
type bridge struct {
	daemon   *client.Client
	ownsChat bool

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
	response, err := b.daemon.Open(context.Background(), http.MethodPost, api.AttendPath, nil)
	if err != nil {
		return err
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

// connect is done anew for each call, so that the daemon may restart in between.
func (b *bridge) connect(ctx context.Context) (*mcp.ClientSession, error) {
	return mcp.NewClient(&mcp.Implementation{Name: "odin-computerd mcp", Version: version}, nil).Connect(ctx, &mcp.StreamableClientTransport{
		Endpoint: client.Origin + "/mcp", HTTPClient: &http.Client{Transport: b.daemon}, MaxRetries: -1, DisableStandaloneSSE: true,
	}, nil)
}

// offersWorkspace asks the daemon, which may run on an older configuration than the file's.
func (b *bridge) offersWorkspace(ctx context.Context, saved config.Computer) bool {
	if daemon, err := b.connect(ctx); err == nil {
		defer daemon.Close()
		if listing, err := daemon.ListTools(ctx, nil); err == nil {
			return slices.ContainsFunc(listing.Tools, api.IsWorkspaceTool)
		}
	}
	return saved.Environment == config.Isolated
}

func (b *bridge) forward(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	name := request.Params.Name
	if err := errors.Join(b.daemon.Ping(ctx), b.attend()); err != nil {
		return api.MCPFailure(name, err), nil
	}
	daemon, err := b.connect(ctx)
	if err != nil {
		return api.MCPFailure(name, fault.New(fault.DaemonUnreachable, "the daemon does not speak MCP: %v", err)), nil
	}
	defer daemon.Close()
	call := &mcp.CallToolParams{Name: name}
	if len(request.Params.Arguments) > 0 {
		call.Arguments = request.Params.Arguments
	}
	result, err := daemon.CallTool(ctx, call)
	if err != nil {
		// Not shaped as a refused act, since the call may have been carried out.
		return api.MCPFailure("", client.OutcomeUnknown(err)), nil
	}
	return &mcp.CallToolResult{Content: result.Content, IsError: result.IsError}, nil
}
