package image

import (
	"archive/tar"
	"cmp"
	"crypto/sha256"
	"io"
	"maps"
	"os"
	"path"
	"slices"

	"odin-computerd/internal/launcher"
	"odin-computerd/internal/wire"
)

// folders are those of the last layer, parents first.
var folders = []struct {
	path  string
	mode  int64
	owner int
}{
	{wire.WorkspaceFolder, 0o755, launcher.UserID},
	{wire.ExportFolder, 0o755, launcher.UserID},
	{launcher.Home, 0o700, launcher.UserID},
	{launcher.RuntimeFolder, 0o700, launcher.UserID},
	{wire.UploadsFolder, 0o755, launcher.UserID},
	{wire.SkillsFolder, 0o755, launcher.UserID},
	{"/tmp", 0o1777, 0},
	{"/tmp/.X11-unix", 0o1777, 0},
}

// programLayer is the last layer: our programs, their settings and their folders.
type programLayer struct {
	files map[string]*os.File // by their paths in the image
	suite string
}

// ProgramsOf returns the files of this machine that an image gets, by their paths there.
// A desktop does without the Kubernetes provider, which is for a daemon that runs from the image.
func ProgramsOf(programs launcher.Programs) map[string]string {
	sources := map[string]string{launcher.ImageDaemon: programs.Daemon, launcher.ImageGuardian: programs.Guardian}
	if provider := programs.Find(launcher.KubernetesProvider); provider != "" {
		sources["/usr/local/libexec/odin/"+launcher.KubernetesProvider] = provider
	}
	return sources
}

// openPrograms pins the files, so that a rebuild meanwhile does not change the layer.
func openPrograms(programs launcher.Programs, suite string) (programLayer, error) {
	p := programLayer{files: map[string]*os.File{}, suite: suite}
	for name, source := range ProgramsOf(programs) {
		file, err := os.Open(source)
		if err != nil {
			return p, err
		}
		p.files[name] = file
	}
	return p, nil
}

func (p programLayer) close() {
	for _, file := range p.files {
		file.Close()
	}
}

// reuseOrWrite compresses the layer only if it differs from the old one.
func (p programLayer) reuseOrWrite(old layer, folder string) (layer, error) {
	sum := sha256.New()
	if err := p.write(sum); err != nil {
		return layer{}, err
	}
	if old.DiffID == sumOf(sum) && old.exists() {
		return old, nil
	}
	return writeLayer(folder, p.write)
}

func (p programLayer) write(to io.Writer) error {
	a := &archive{writer: tar.NewWriter(to), folders: map[string]bool{"/": true}}
	for _, folder := range folders {
		a.add(tar.Header{Typeflag: tar.TypeDir, Name: folder.path, Mode: folder.mode, Uid: folder.owner, Gid: folder.owner}, nil)
	}
	a.addSymlink(wire.OutputsFolder, wire.ExportFolder)
	settings := launcher.ImageSettings()
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		a.addText(path.Join("/etc", name), settings[name])
	}
	if p.suite != "bookworm" { // where this whole folder is a link to the one in /etc
		const locks = "registry/odin-computerd.xcd"
		a.addSymlink("/usr/lib/libreoffice/share/"+locks, "/etc/libreoffice/"+locks)
	}
	for _, name := range slices.Sorted(maps.Keys(p.files)) {
		a.addProgram(name, p.files[name])
	}
	return cmp.Or(a.err, a.writer.Close())
}
