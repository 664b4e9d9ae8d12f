package launcher

import (
	"cmp"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/fault"
)

// KubernetesProvider is the program that a daemon with a cluster needs.
const KubernetesProvider = "kubernetes-provider"

// Programs are the paths of the two executables that every installation has.
type Programs struct{ Daemon, Guardian string }

// FindPrograms returns this executable and the guardian. Unless that is named, it
// lies beside this one or in ../libexec/odin/, inside a sandbox too.
func FindPrograms(guardian string) (Programs, error) {
	daemon, err := os.Executable()
	switch {
	case err != nil:
		return Programs{}, err
	case guardian != "":
		return Programs{daemon, guardian}, checkGuardianPath(guardian)
	}
	return findGuardianNear(daemon)
}

// checkGuardianPath keeps the daemon's user from having the desktop's run a program of its choice.
func checkGuardianPath(guardian string) error {
	resolved, err := filepath.EvalSymlinks(guardian)
	if err == nil && resolved == guardian && filepath.Base(guardian) == "guardian" && isProtected(guardian) {
		return nil
	}
	return fault.New(fault.DesktopUnavailable,
		"%s is missing, is not a file named guardian, lies behind a symlink, or could be replaced by another user", guardian).
		WithRemedy("Install the guardian where only root can write, and set computer.wayland_guardian_binary to its real path.")
}

// isProtected reports whether only root and this user can change a file, or any folder above it.
func isProtected(file string) bool {
	if !filepath.IsAbs(file) {
		return false
	}
	for path := file; ; path = filepath.Dir(path) {
		var stat unix.Stat_t
		if unix.Stat(path, &stat) != nil {
			return false
		}
		trustedOwner := stat.Uid == 0 || int(stat.Uid) == os.Geteuid()
		othersCanWrite := stat.Mode&0o022 != 0
		stickyFolder := path != file && stat.Mode&unix.S_ISVTX != 0
		if !trustedOwner || othersCanWrite && !stickyFolder {
			return false
		}
		if path == "/" {
			return true
		}
	}
}

func findGuardianNear(daemon string) (Programs, error) {
	guardian, err := requireNear(daemon, "guardian")
	if err != nil {
		return Programs{}, err
	}
	return Programs{Daemon: daemon, Guardian: guardian}, nil
}

// FindProgram returns the path of one that was installed with this executable.
func FindProgram(name string) (string, error) {
	daemon, err := os.Executable()
	if err != nil {
		return "", err
	}
	return requireNear(daemon, name)
}

func requireNear(daemon, name string) (string, error) {
	if program := findNear(daemon, name); program != "" {
		return program, nil
	}
	folders := foldersNear(daemon)
	return "", fault.New(fault.DesktopUnavailable, "the %s program is in neither %s nor %s", name, folders[0], folders[1]).
		WithRemedy("Run `make build`, and keep the programs of bin/ together.")
}

// Find returns the path of another program of the installation, or nothing.
func (p Programs) Find(name string) string { return findNear(p.Daemon, name) }

// sandboxWorker returns the smallest program that can be a sandbox's worker. Someone
// who copies only the daemon and the guardian has local desktops too.
func (p Programs) sandboxWorker() string {
	return cmp.Or(p.Find("sandbox-worker"), p.Daemon)
}

func foldersNear(daemon string) []string {
	beside := filepath.Dir(daemon)
	return []string{beside, filepath.Join(beside, "../libexec/odin")}
}

// findNear returns the path of a program that was installed with the daemon, or nothing.
func findNear(daemon, name string) string {
	for _, folder := range foldersNear(daemon) {
		program := filepath.Join(folder, name)
		if info, err := os.Stat(program); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return program
		}
	}
	return ""
}
