package launcher

import (
	"os"
	"path/filepath"

	"odin-computerd/internal/fault"
)

// Programs are the paths of the two executables.
type Programs struct{ Daemon, Guardian string }

// FindPrograms returns this executable and the guardian, which lies beside it
// or in ../libexec/odin/. It finds the guardian inside a sandbox too.
func FindPrograms() (Programs, error) {
	daemon, err := os.Executable()
	if err != nil {
		return Programs{}, err
	}
	return programsAround(daemon)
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
