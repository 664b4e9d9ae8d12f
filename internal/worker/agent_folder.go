package worker

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/seed"
)

// makeFolder makes an agent's folder, also again after its deletion. Empty stands for the workspace itself.
func makeFolder(folder string) error {
	if folder == "" {
		return nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return fault.New(fault.InvalidArgument, "the agent's folder cannot be made: %v", err).
			WithRemedy("Remove what is in its way, or make room, with a call that names no agent.")
	}
	return nil
}

// inFolder starts a relative path there. It does not clean it, as ".." after a symlink is the kernel's to resolve.
func inFolder(folder, path string) (string, error) {
	if folder == "" || filepath.IsAbs(path) || path == "~" || strings.HasPrefix(path, "~/") {
		return path, nil
	}
	return folder + "/" + path, makeFolder(folder)
}

func seedWorkspace(_ context.Context, request wire.SeedRequest, stream *wire.ServerStream[[]byte, bool]) error {
	return seed.Into(wire.WorkspaceFolder, request.Into, func() (io.Reader, error) {
		return wire.NewReader(stream.Receive), stream.Send(true)
	})
}
