package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// SocketPair returns connected sockets of that kind, such as unix.SOCK_STREAM. Theirs is for another process.
// Ours is non-blocking, so that a deadline or Close interrupts its use.
func SocketPair(kind int) (ours, theirs *os.File, err error) {
	pair, err := unix.Socketpair(unix.AF_UNIX, kind|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	_ = unix.SetNonblock(pair[0], true) // a new descriptor cannot refuse
	return os.NewFile(uintptr(pair[0]), "socket"), os.NewFile(uintptr(pair[1]), "socket"), nil
}
