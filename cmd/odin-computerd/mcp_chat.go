package main

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Instructions implements api.MCPChat, like the other methods here, by asking the daemon.
func (b *bridge) Instructions(ctx context.Context) string {
	daemon, err := b.connect(ctx)
	if err != nil {
		return ""
	}
	defer daemon.Close()
	return daemon.InitializeResult().Instructions
}

func (b *bridge) Resources(ctx context.Context, cursor string) ([]*mcp.Resource, string, error) {
	daemon, err := b.connect(ctx)
	if err != nil {
		return nil, "", err
	}
	defer daemon.Close()
	page, err := daemon.ListResources(ctx, &mcp.ListResourcesParams{Cursor: cursor})
	if err != nil {
		return nil, "", err
	}
	return page.Resources, page.NextCursor, nil
}

func (b *bridge) Read(ctx context.Context, uri string) ([]*mcp.ResourceContents, error) {
	daemon, err := b.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer daemon.Close()
	resource, err := daemon.ReadResource(ctx, &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return nil, err
	}
	return resource.Contents, nil
}
