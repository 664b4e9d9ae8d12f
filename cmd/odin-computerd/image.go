package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/image"
	"odin-computerd/internal/launcher"
)

type imageCommand struct {
	Build imageBuildCommand `cmd:"" help:"Build the desktop's image as an OCI layout, and print its digest."`
	Push  imagePushCommand  `cmd:"" help:"Publish a layout's image to a registry, and print its reference by digest."`
}

type imageBuildCommand struct {
	Out            string   `required:"" type:"path" placeholder:"DIR" help:"The layout's folder."`
	Packages       []string `placeholder:"NAME" help:"Further Debian packages."`
	Minimal        bool     `help:"Leave out Chromium, LibreOffice, the document libraries and most fonts."`
	Refresh        bool     `help:"Fetch today's versions of Debian's packages."`
	Watch          bool     `help:"Build again whenever one of the programs changes, and print each digest."`
	Suite          string   `default:"${image_suite}" help:"The Debian release."`
	Mirror         string   `env:"ODIN_MIRROR" placeholder:"URL" help:"Debian's archive (default: this host's, or else deb.debian.org)."`
	SecurityMirror string   `env:"ODIN_SECURITY_MIRROR" placeholder:"URL" help:"The same for its security updates, or none."`
}

func (c imageBuildCommand) Run(ctx context.Context, g *globals) error {
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	programs, err := launcher.FindPrograms("")
	if err != nil {
		return err
	}
	if c.Watch {
		return c.watch(ctx, g, programs)
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return fault.New(fault.InvalidArgument, "there is no folder for the build's cache: %v", err).WithRemedy("Set XDG_CACHE_HOME.")
	}
	digest, err := image.Build(ctx, image.Options{
		Recipe:   image.Recipe{Suite: c.Suite, Minimal: c.Minimal, Packages: c.Packages},
		Mirrors:  image.Mirrors{Main: c.Mirror, Security: c.SecurityMirror},
		Programs: programs,
		Refresh:  c.Refresh,
		Out:      c.Out,
		Cache:    filepath.Join(cache, "odin-computerd", "roots"),
		Progress: os.Stderr,
	})
	if err != nil {
		return explainBuild(ctx, err)
	}
	g.print(map[string]string{"digest": digest}, func() { fmt.Println(digest) })
	return nil
}

func explainBuild(ctx context.Context, err error) error {
	switch {
	case ctx.Err() != nil:
		return fault.New(fault.Cancelled, "the build was interrupted").WithRemedy("The layout is as it was. Run the command again.")
	case errors.Is(err, fs.ErrPermission), errors.Is(err, syscall.EROFS):
		return fault.New(fault.InvalidArgument, "%v", err).WithRemedy("Choose an --out and an XDG_CACHE_HOME that you can write.")
	}
	return err
}

// watch has the program on the disk do each build, since the image's settings and packages change with it.
func (c imageBuildCommand) watch(ctx context.Context, g *globals, programs launcher.Programs) error {
	arguments := []string{"image", "build", "--out=" + c.Out, "--suite=" + c.Suite}
	arguments = append(arguments, fmt.Sprint("--minimal=", c.Minimal), fmt.Sprint("--json=", g.JSON))
	for _, name := range c.Packages {
		arguments = append(arguments, "--packages="+name)
	}
	refresh := c.Refresh
	return image.Watch(ctx, slices.Collect(maps.Values(image.ProgramsOf(programs))), func() error {
		build := exec.CommandContext(ctx, programs.Daemon, append(arguments, fmt.Sprint("--refresh=", refresh))...)
		refresh = false
		build.Env = append(os.Environ(), "ODIN_MIRROR="+c.Mirror, "ODIN_SECURITY_MIRROR="+c.SecurityMirror)
		build.Stdout, build.Stderr = os.Stdout, os.Stderr
		build.Cancel = func() error { return build.Process.Signal(syscall.SIGINT) }
		err := build.Run()
		if err != nil && build.ProcessState == nil && ctx.Err() == nil {
			g.report(fault.From(err))
		}
		if err != nil {
			return errReported
		}
		return nil
	})
}

type imagePushCommand struct {
	Dir string `arg:"" type:"path" help:"The layout's folder."`
	Ref string `arg:"" help:"Where to publish it, such as registry.example/odin-desktop:1."`
}

func (c imagePushCommand) Run(ctx context.Context, g *globals) error {
	reference, err := image.Push(ctx, c.Dir, c.Ref, os.Stderr)
	if err != nil {
		return err
	}
	g.print(map[string]string{"reference": reference}, func() { fmt.Println(reference) })
	return nil
}
