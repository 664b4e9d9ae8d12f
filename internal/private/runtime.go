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
	// The system unit's folder comes first: it outlasts a restart of the service,
	// as the ledger must, which the unit's private /tmp does not.
	if service := filepath.Join(run, "odin-computerd"); isFolderOf(uid, service) {
		return service
	}
	if login := filepath.Join(run, "user", strconv.Itoa(uid)); isFolderOf(uid, login) {
		return filepath.Join(login, "odin")
	}
	return "/tmp/odin-" + strconv.Itoa(uid)
}

func isFolderOf(uid int, path string) bool {
	var stat unix.Stat_t
	return unix.Lstat(path, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFDIR && int(stat.Uid) == uid
}
