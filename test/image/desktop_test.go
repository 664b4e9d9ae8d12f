package image_test

import (
	"archive/tar"
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"odin-computerd/test/rig"
)

func TestADesktopRunsOnTheImage(t *testing.T) {
	t.Parallel()
	image, tools := labImage(t, "small"), rig.TempDir(t)
	rig.Must(t, os.Chmod(tools, 0o755))
	rig.Must(t, os.WriteFile(tools+"/editor", []byte("#!/bin/sh\nexec mousepad\n"), 0o755))
	d := serve(t, obj{"image": image, "apps": obj{"own": obj{"command": []string{tools + "/editor"}, "read_only_paths": []string{tools}}}})

	missing := d.Session("start", obj{"app": "chromium"})
	rig.Failed(t, missing, "app_unavailable")
	rig.Contains(t, missing.Error.Remedy, "image build --packages chromium")

	clickAndType(d.Client)
	session := d.Session("status")
	rig.Equal(t, "the session's image", session.Image.Digest, digestIn(t, image))
	rig.Equal(t, "the applications", session.Capabilities.Apps, []string{"mousepad", "own", "receiver", "terminal"})
	for command, want := range map[string]string{
		". /etc/os-release; echo $VERSION_CODENAME":                           "trixie",
		"id -un; echo $HOME; pwd":                                             "agent\n/home/agent\n/workspace",
		"pgrep -af '^/usr/local/bin/' | cut -d' ' -f2 | sort":                 "/usr/local/bin/guardian\n/usr/local/bin/odin-computerd",
		"touch /usr/x /etc/x /var/lib/x 2>&1 | grep -c Read-only":             "3",
		"touch /var/tmp/x && ls /tmp/x":                                       "/tmp/x",
		"ls /etc/chromium/policies/managed":                                   "odin-computerd.json",
		"fc-match --format '%{family}' sans; find ~/.cache -name '*.cache-*'": "DejaVu Sans",
		"cat " + tools + "/editor | wc -l":                                    "2",
	} {
		rig.Equal(t, command, d.Bash("mkdir -p ~/.cache; "+command), want)
	}
}

// otherVersion stands before the real worker, and changes the version in its first answer.
const otherVersion = `#!/usr/bin/python3
import os, re, subprocess
worker = subprocess.Popen(["/usr/local/bin/real", "worker"], stdout=subprocess.PIPE)
while data := worker.stdout.read1():
    os.write(1, re.sub(rb'"version":\d', b'"version":9', data))
`

func TestAWorkerOfAnotherVersionIsRefusedWithARemedy(t *testing.T) {
	t.Parallel()
	const daemon = "usr/local/bin/odin-computerd"
	kept := tar.Header{Typeflag: tar.TypeLink, Name: "usr/local/bin/real", Linkname: daemon}
	d := serve(t, obj{"image": derive(t, labImage(t, "small"), archiveOf(t, daemon, otherVersion, kept))})
	reply := d.Session("start")
	rig.Failed(t, reply, "desktop_unavailable")
	rig.Contains(t, reply.Error.Message, "and the worker version 9")
	rig.Contains(t, reply.Error.Remedy, "odin-computerd image build")
}

// archiveOf returns a layer with some links, and then one file.
func archiveOf(t *testing.T, name, text string, links ...tar.Header) []byte {
	t.Helper()
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	for _, header := range append(links, tar.Header{Name: name, Mode: 0o755, Size: int64(len(text))}) {
		rig.Must(t, archive.WriteHeader(&header))
	}
	_, _ = io.WriteString(archive, text) // Close reports a failure
	rig.Must(t, archive.Close())
	return files.Bytes()
}

// derive returns a new layout with one more layer, as a Containerfile would make it.
func derive(t *testing.T, from string, archive []byte) string {
	t.Helper()
	index, err := layout.ImageIndexFromPath(from)
	rig.Must(t, err)
	manifest, err := index.IndexManifest()
	rig.Must(t, err)
	image, err := index.Image(manifest.Manifests[0].Digest)
	rig.Must(t, err)
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil })
	rig.Must(t, err)
	image, err = mutate.AppendLayers(image, layer)
	rig.Must(t, err)
	folder, err := layout.Write(rig.TempDir(t), empty.Index)
	rig.Must(t, err)
	rig.Must(t, folder.AppendImage(image))
	return string(folder)
}

func TestAMissingImageIsNamedByTheStartAndTheDoctor(t *testing.T) {
	t.Parallel()
	d := configure(t, obj{"image": "~/missing"})
	remedy := "image build --out " + filepath.Join(d.Dir, "missing")
	rig.Contains(t, doctor(t, d)["image"], remedy)
	d.Launch()
	for _, arguments := range []obj{{}, {"app": "mousepad"}} {
		reply := d.Session("start", arguments)
		rig.Failed(t, reply, "desktop_unavailable")
		rig.Contains(t, reply.Error.Remedy, remedy)
	}
	relative := configure(t, obj{"image": "./dist/image"})
	rig.Contains(t, doctor(t, relative)["config"], "computer.image must start with / or ~/")
}
