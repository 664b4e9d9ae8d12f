package proc

import (
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// All returns the pid of every process in view.
func All() (pids []int) {
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}

// Blocked reports whether the process sleeps where no SIGSTOP reaches it.
func Blocked(pid int) bool {
	values, _ := status(pid)
	return values["State"] == "D"
}

// Stopping reports whether the process is stopped or has a SIGSTOP waiting, and so runs no more of its own code.
func Stopping(pid int) bool {
	values, _ := status(pid)
	pending, _ := strconv.ParseUint(values["ShdPnd"], 16, 64)
	return pending&(1<<(unix.SIGSTOP-1)) != 0 || Stopped(pid)
}
