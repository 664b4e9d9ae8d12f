package image

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"odin-computerd/internal/launcher"
)

// Options are the inputs of a build.
type Options struct {
	Recipe
	Mirrors  Mirrors
	Programs launcher.Programs
	// Refresh builds the root again, from today's packages.
	Refresh bool
	// Out is the layout's folder, and Cache the one in which roots are kept between builds.
	Out, Cache string
	Progress   io.Writer
}

// Build brings the layout up to date, and returns its image's digest. Until then the layout keeps its old image.
func Build(ctx context.Context, o Options) (string, error) {
	out := output(o.Out)
	for _, err := range []error{o.validate(), o.Mirrors.validate(), out.check()} {
		if err != nil {
			return "", err
		}
	}
	programs, err := openPrograms(o.Programs, o.Suite)
	defer programs.close()
	if err != nil {
		return "", err
	}
	if err := os.MkdirAll(o.Out, 0o755); err != nil {
		return "", err
	}
	held, err := lock(ctx, o.Out, func() { fmt.Fprintln(o.Progress, "Waiting for another build into", o.Out) })
	if err != nil {
		return "", err
	}
	defer held.Close()

	old := out.current()
	root, release, err := rootLayer(ctx, o, old.root)
	if err != nil {
		return "", err
	}
	defer release()
	for _, program := range programs.files {
		if err := checkLoads(program, root.Blob.Annotations[glibcAnnotation]); err != nil {
			return "", err
		}
	}
	if err := out.prepare(); err != nil {
		return "", err
	}
	last, err := programs.reuseOrWrite(old.programs, out.blobs())
	if err != nil {
		return "", err
	}
	digest, err := out.publish(root, last)
	if err != nil {
		return "", err
	}
	if digest == old.manifest {
		fmt.Fprintln(o.Progress, "The image is up to date")
		return digest.String(), nil
	}
	// A daemon may still be unpacking the old image.
	current := out.current()
	removeAllBut(out.blobs(), func(name string) bool { return current.hasBlob(name) || old.hasBlob(name) })
	removeAllBut(o.Out, func(name string) bool { return !strings.HasPrefix(name, partialPrefix) })
	fmt.Fprintf(o.Progress, "Wrote %s: a root of %d MB, and %d MB of programs\n", o.Out, root.Blob.Size/1e6, last.Blob.Size/1e6)
	return digest.String(), nil
}
