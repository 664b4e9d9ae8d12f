package api

import (
	"io/fs"
	"net"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/api/load"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/private"
)

// ClaimSocket makes this process the one daemon on the configured socket, for
// as long as the returned file is open.
func ClaimSocket(web config.Web) (*os.File, error) {
	path := web.SocketPath()
	if err := MakeSocketFolder(web); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(LockPath(web), os.O_RDWR|os.O_CREATE|unix.O_NOFOLLOW, 0o600)
	if err != nil {
		return nil, unusableSocket(err)
	}
	if err := unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB); err != nil {
		lock.Close()
		return nil, fault.New(fault.StorageLocked, "another daemon is already running on %s", path).
			WithRemedy("Use that one, or give this one its own web.socket, web.listen and computer.storage_dir.")
	}
	return lock, nil
}

// MakeSocketFolder creates the folder of the daemon's socket, if it is missing.
func MakeSocketFolder(web config.Web) error {
	if web.Socket == "" {
		return private.EnsureDir(private.RuntimeDir())
	}
	if err := os.MkdirAll(filepath.Dir(web.Socket), 0o700); err != nil {
		return unusableSocket(err)
	}
	return nil
}

func unusableSocket(err error) error {
	return fault.New(fault.InvalidConfig, "the daemon's socket cannot be made: %v", err).
		WithRemedy("Set web.socket to a free name in a folder that this user can write to.")
}

// ListenLocal listens on the socket, which must have been claimed.
func ListenLocal(web config.Web) (net.Listener, error) {
	path := web.SocketPath()
	// One that a killed daemon left is in the way. Any other file is not ours to remove.
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		os.Remove(path)
	}
	listener, err := net.Listen("unix", path)
	if err == nil {
		err = os.Chmod(path, 0o600)
	}
	if err != nil {
		return nil, unusableSocket(err)
	}
	return load.Limit(listener, load.LocalLimit()), nil
}

// LockPath returns the file that the daemon of that socket holds locked.
func LockPath(web config.Web) string { return web.SocketPath() + ".lock" }
