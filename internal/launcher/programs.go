package launcher

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/fault"
)

// Programs are the paths of the two executables.
type Programs struct{ Daemon, Guardian string }

// FindPrograms returns this executable and the guardian. Unless that is named, it
// lies beside this one or in ../libexec/odin/, inside a sandbox too.
func FindPrograms(guardian string) (Programs, error) {
	daemon, err := os.Executable()
	switch {
	case err != nil:
		return Programs{}, err
	case guardian != "":
		return Programs{daemon, guardian}, checkNamed(guardian)
	}
	return programsAround(daemon)
}

// checkNamed keeps the daemon's user from having the desktop's run a program of its choice.
func checkNamed(guardian string) error {
	var file unix.Stat_t
	real, err := filepath.EvalSymlinks(guardian)
	trusted := err == nil && filepath.Base(real) == "guardian" && real == guardian
	for path := real; trusted; path = filepath.Dir(path) {
		trusted = unix.Stat(path, &file) == nil && (file.Uid == 0 || int(file.Uid) == os.Geteuid()) && (file.Mode&0o022 == 0 || file.Mode&unix.S_ISVTX != 0 && path != real)
		if trusted && path == "/" {
			return nil
		}
	}
	return fault.New(fault.DesktopUnavailable, "%s is missing, is not a file named guardian, lies behind a symlink, or could be replaced by another user", guardian).
		WithRemedy("Install the guardian where only root can write, and set computer.wayland_guardian_binary to its real path.")
}

func programsAround(daemon string) (Programs, error) {
	beside := filepath.Dir(daemon)
	libexec := filepath.Join(beside, "../libexec/odin")
	for _, folder := range []string{beside, libexec} {
		guardian := filepath.Join(folder, "guardian")
		if info, err := os.Stat(guardian); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return Programs{Daemon: daemon, Guardian: guardian}, nil
		}
	}
	return Programs{}, fault.New(fault.DesktopUnavailable, "the guardian program is in neither %s nor %s", beside, libexec).
		WithRemedy("Run `make build`, and keep bin/guardian beside bin/odin-computerd.")
}
