package private

import (
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"
)

// RuntimeDir names this user's folder for sockets and other short-lived files,
// without creating it. It reads no environment variable, so that programs
// started with different environments agree on it.
func RuntimeDir() string { return runtimeDir("/run", os.Geteuid()) }

func runtimeDir(run string, uid int) string {
	if uid == 0 {
		return filepath.Join(run, "odin")
	}
	login := filepath.Join(run, "user", strconv.Itoa(uid))
	var stat unix.Stat_t
	if unix.Lstat(login, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR && int(stat.Uid) == uid {
		return filepath.Join(login, "odin")
	}
	return "/tmp/odin-" + strconv.Itoa(uid)
}
