package proc

import (
	"syscall"

	"golang.org/x/sys/unix"
)

// PeerOf names the process at a Unix socket's other end, or nobody if it cannot be seen from here.
func PeerOf(socket syscall.Conn) (peer Identity) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			if credentials, err := unix.GetsockoptUcred(int(fd), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				peer, _ = Identify(int(credentials.Pid))
			}
		})
	}
	return peer
}
