package limit

import (
	"maps"
	"os"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/proc"
	"odin-computerd/internal/wire"
)

// folders follows the files that are kept in memory. Nothing records who wrote
// a file, so their growth is put down to the family that wrote most meanwhile.
type folders struct {
	paths   []string
	bytes   int64
	written holdings // all that each family had written, to anywhere, when the folders last changed
	owned   holdings
}

// memoryFolders leaves out a workspace that is a folder of the host, even if the host keeps that in memory.
func memoryFolders() []string {
	paths := []string{"/tmp", "/dev/shm", "/run", os.Getenv("HOME")}
	var workspace, exports unix.Stat_t
	found := unix.Stat(wire.WorkspaceFolder, &workspace) == nil && unix.Stat(wire.ExportFolder, &exports) == nil
	if found && workspace.Dev != exports.Dev {
		paths = append(paths, wire.WorkspaceFolder)
	}
	return paths
}

func (f *folders) size() (bytes int64) {
	for _, path := range f.paths {
		var info unix.Statfs_t
		if unix.Statfs(path, &info) == nil && info.Type == unix.TMPFS_MAGIC {
			bytes += int64(info.Blocks-info.Bfree) * info.Bsize
		}
	}
	return bytes
}

// attribute divides the folders' size into what living families wrote and the rest.
func (f *folders) attribute(processes []process) (owned holdings, leftBehind int64) {
	owned = holdings{}
	for _, p := range processes {
		owned[p.family] = f.owned[p.family]
	}
	bytes := f.size()
	if bytes != f.bytes {
		writer, wrote := f.busiestWriter(processes)
		owned[writer] += min(max(bytes-f.bytes, 0), wrote)
	}
	if all := owned.total(); all > bytes {
		for family, amount := range owned {
			owned[family] = int64(float64(amount) * float64(bytes) / float64(all))
		}
	}
	f.bytes, f.owned = bytes, maps.Clone(owned)
	return owned, max(bytes-owned.total(), 0)
}

func (f *folders) busiestWriter(processes []process) (writer family, most int64) {
	written := holdings{}
	for _, p := range processes {
		if p.family.kind != desktop {
			io, _ := os.ReadFile(p.Dir() + "/io") // it includes the children that were reaped
			status, _ := os.ReadFile(p.Dir() + "/status")
			written[p.family] += proc.Sum(io, "wchar") + proc.Sum(status, "RssShmem")
		}
	}
	for family, amount := range written {
		if more := amount - f.written[family]; more > most {
			writer, most = family, more
		}
	}
	f.written = written
	return writer, most
}
