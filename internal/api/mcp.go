package api

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/internal/fault"
)

// maxMCPImageBytes keeps a result, in base64, under the 1 MB that some clients allow.
const maxMCPImageBytes = 700_000

// NewMCPServer returns a server that lists the tools and passes their calls to handle.
func NewMCPServer(version string, handle mcp.ToolHandler) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "odin-computerd", Title: "Odin computer", Version: version},
		&mcp.ServerOptions{Instructions: instructions, Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}})
	for _, t := range tools {
		server.AddTool(&mcp.Tool{
			Name: t.name, Title: t.title, Description: t.description, InputSchema: schemaOf(t.request),
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: t.readOnly},
		}, handle)
	}
	return server
}

func (s *Server) mcpHandler() http.HandlerFunc {
	server := NewMCPServer(s.version, s.callOverMCP)
	ListWorkspaceIf(server, func(ctx context.Context) bool { return s.manager.OffersWorkspace(callerOf(ctx)) })
	ServeChat(server, ownChat{s})
	// The SDK's Host check is off because ours, which knows the public URL, has run.
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return server },
		&mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true, DisableLocalhostProtection: true, MaxRequestBodyBytes: -1})
	return func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody(w, r)
		if err == nil && !json.Valid(body) {
			err = fault.New(fault.InvalidArgument, "the body is not valid JSON").WithRemedy("Send one JSON-RPC message.")
		}
		if err != nil {
			fail(w, r, err)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		handler.ServeHTTP(w, r)
	}
}

func (s *Server) callOverMCP(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	t, err := toolNamed(request.Params.Name)
	if err != nil {
		return nil, err
	}
	caller := callerOf(ctx)
	caller.MaxImageBytes = maxMCPImageBytes
	return resultOf(s.call(ctx, t, caller, request.Params.Arguments)), nil
}

// resultOf has no structuredContent, since clients that see it drop the picture.
func resultOf(done outcome) *mcp.CallToolResult {
	var picture []mcp.Content
	if image := done.image(); image != nil {
		picture = append(picture, &mcp.ImageContent{MIMEType: image.MediaType, Data: image.Data})
		image.Data = nil
	}
	var text bytes.Buffer
	encode(&text, done.reply)
	return &mcp.CallToolResult{
		Content: append([]mcp.Content{&mcp.TextContent{Text: string(bytes.TrimSpace(text.Bytes()))}}, picture...),
		IsError: done.failure != nil,
	}
}

// MCPFailure is the result of a call that is known never to have reached the tool.
func MCPFailure(toolName string, err error) *mcp.CallToolResult {
	return resultOf(refusalOf(toolName, err))
}
