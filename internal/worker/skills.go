package worker

import (
	"context"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/skills"
	"odin-computerd/internal/wire"
)

// findModules prints those of its arguments that Python could import. It imports none, which would take seconds.
const findModules = `import sys, importlib.util
print(*(name for name in sys.argv[1:] if importlib.util.find_spec(name.partition(".")[0])))`

func findMissing(ctx context.Context, needs wire.Needs) (wire.Needs, error) {
	python := exec.CommandContext(ctx, "python3", append([]string{"-s", "-c", findModules}, needs.Modules...)...)
	python.Dir = "/"              // as with -s, what a chat has saved says nothing of the computer's other desktops
	printed, _ := python.Output() // without Python every module is missing
	without := func(all, found []string) []string {
		return slices.DeleteFunc(all, func(name string) bool { return slices.Contains(found, name) })
	}
	return wire.Needs{
		Programs: without(needs.Programs, installed(needs.Programs)),
		Modules:  without(needs.Modules, strings.Fields(string(printed))),
	}, ctx.Err()
}

// copySkills makes the copy read-only by its modes. The sandbox's programs have the worker's user, so those guard only against mistakes.
func copySkills(_ context.Context, _ wire.None, stream *wire.ServerStream[[]byte, bool]) error {
	err := os.MkdirAll(wire.SkillsFolder, 0o755)
	if err == nil {
		err = skills.Unpack(wire.NewReader(stream.Receive), wire.SkillsFolder)
	}
	if err != nil {
		return fault.New(fault.DesktopUnavailable, "the desktop needs an empty %s that its worker can write to: %v", wire.SkillsFolder, err)
	}
	return filepath.WalkDir(wire.SkillsFolder, func(path string, entry fs.DirEntry, err error) error {
		if info, statErr := os.Lstat(path); statErr == nil && entry.Type() != fs.ModeSymlink {
			_ = os.Chmod(path, info.Mode().Perm()&^0o222) // a volume's own folder may be another user's
		}
		return err
	})
}

// writeReadme goes by a rename, so that a reader gets one whole text, and whatever has that name is not opened.
func writeReadme(_ context.Context, text string) (wire.None, error) {
	home := os.Getenv("HOME")
	draft, err := os.CreateTemp(home, ".readme-")
	if err != nil {
		return wire.None{}, err
	}
	defer os.Remove(draft.Name())
	defer draft.Close()
	if _, err := draft.WriteString(text); err != nil {
		return wire.None{}, err
	}
	return wire.None{}, os.Rename(draft.Name(), filepath.Join(home, wire.ReadmeName))
}
