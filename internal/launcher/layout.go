package launcher

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"odin-computerd/internal/wire"
)

// Who and where a worker is inside the sandbox, on every provider.
const (
	// UserID is also the number of that user's group.
	UserID = 1000
	// Home is that user's home folder.
	Home = "/home/" + userName

	userName      = "agent"
	hostname      = wire.InsideName
	shell         = "/bin/bash"
	machineIDFile = "/etc/machine-id"
	workerInside  = "/odin-computerd"
	// The kernel calls a program that runs from memory /memfd:NAME, so this is
	// beside it, where FindPrograms looks.
	guardianInside = "/guardian"
)

var userID = strconv.Itoa(UserID)

// RuntimeFolder is the worker's XDG_RUNTIME_DIR.
var RuntimeFolder = "/run/user/" + userID

// WritableFolder is a place in a sandbox's memory, with its cap.
type WritableFolder struct {
	Name  string // for a provider that names its volumes
	Path  string
	Mode  string // in octal
	Bytes int64
}

// WritableFolders are the places other than the workspace that a sandbox may write to.
var WritableFolders = []WritableFolder{
	{"home", Home, "0700", 512 << 20},
	{"tmp", "/tmp", "1777", 512 << 20},
	{"shm", "/dev/shm", "1777", 256 << 20},
	{"run", "/run", "0755", 16 << 20},
}

// HidePrograms keeps the descriptors that a sandboxed worker and its guardians
// start from out of its children. A worker calls it before it starts any; outside
// a sandbox it does no harm.
func HidePrograms() {
	syscall.CloseOnExec(firstInheritedFD)
	syscall.CloseOnExec(firstInheritedFD + 1)
}

// layout returns the options that build the sandbox.
func (s *Sandbox) layout() *arguments {
	a := &arguments{}
	var extra []string
	if s.image != "" {
		s.image.addTo(a)
		extra = s.image.extraPaths(s.options.ReadOnlyPaths)
	} else {
		extra = s.addHostSystem(a)
	}
	addIsolation(a)
	addIdentity(a)
	addKernelFolders(a)
	addWritableFolders(a, s.options.WorkspaceBytes)
	addMounts(a, s.mounts, s.options.WorkspaceBytes)
	addHostPaths(a, extra)
	a.add("--remount-ro", "/dev", "--remount-ro", "/", "--chdir", wire.WorkspaceFolder)
	return a
}

func addIsolation(a *arguments) {
	a.add("--unshare-user", "--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup",
		"--disable-userns", "--cap-drop", "ALL", "--new-session", "--die-with-parent")
	filters, err := seccompFilters()
	a.err = errors.Join(a.err, err)
	for _, filter := range filters {
		a.add("--add-seccomp-fd", a.data(filter))
	}
}

func addIdentity(a *arguments) {
	a.add("--uid", userID, "--gid", userID, "--hostname", hostname, "--clearenv")
	for _, variable := range Environment() {
		name, value, _ := strings.Cut(variable, "=")
		a.add("--setenv", name, value)
	}
}

// addHostSystem returns the further paths that are mounted last.
func (s *Sandbox) addHostSystem(a *arguments) (extra []string) {
	// These are the first files, for HidePrograms.
	a.add("--symlink", "/proc/self/fd/"+a.file(s.worker()), workerInside)
	a.add("--symlink", "/proc/self/fd/"+a.file(s.guardian()), guardianInside)
	folder, err := s.settings.Refresh()
	a.err = errors.Join(a.err, err)
	a.add("--ro-bind", folder, "/etc")
	addMachineID(a)
	host := currentView(s.options.ReadOnlyPaths)
	addHostPaths(a, host.system)
	return host.extra
}

func addMachineID(a *arguments) {
	var machineID [16]byte
	rand.Read(machineID[:])
	a.add("--perms", "0644", "--ro-bind-data", a.data(fmt.Appendf(nil, "%x\n", machineID)), machineIDFile)
}

func addHostPaths(a *arguments, paths []string) {
	for _, path := range paths {
		if target, err := os.Readlink(path); err == nil && slices.Contains(systemFolders, path) {
			a.add("--symlink", target, path)
		} else {
			a.add("--ro-bind-try", path, path)
		}
	}
}

func addKernelFolders(a *arguments) {
	a.add("--dev", "/dev", "--proc", "/proc")
	// Bwrap's init holds the worker's socket, and /proc/1/mem would let an
	// application take it over.
	a.add("--tmpfs", "/proc/1", "--remount-ro", "/proc/1")
}

func addWritableFolders(a *arguments, workspaceBytes int64) {
	workspace := WritableFolder{Path: wire.WorkspaceFolder, Mode: "0755", Bytes: workspaceBytes}
	for _, folder := range append([]WritableFolder{workspace}, WritableFolders...) {
		if folder.Bytes > 0 {
			a.add("--size", strconv.FormatInt(folder.Bytes, 10))
		}
		a.add("--perms", folder.Mode, "--tmpfs", folder.Path)
	}
	a.add("--perms", "0700", "--dir", RuntimeFolder)
	a.add("--perms", "1777", "--dir", "/tmp/.X11-unix") // an X server makes it only as root
	a.add("--symlink", "/tmp", "/var/tmp", "--symlink", "/run", "/var/run")
}
