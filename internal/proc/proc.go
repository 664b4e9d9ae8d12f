// Package proc reads what the kernel says about a process, and looks after our own.
package proc

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// Identity names one process for good: a pid alone may be used again.
type Identity struct {
	PID     int32
	Started uint64 // clock ticks since boot
}

// stat returns the fields of /proc/PID/stat from the third, the state, onwards.
func stat(dir string) ([]string, error) {
	data, err := os.ReadFile(dir + "/stat")
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))
	if len(fields) < 21 {
		return nil, fmt.Errorf("%s/stat is cut short", dir)
	}
	return fields, nil
}

func dirOf(pid int) string { return "/proc/" + strconv.Itoa(pid) }

// Identify returns the identity of a process that has not ended.
func Identify(pid int) (Identity, error) {
	fields, err := stat(dirOf(pid))
	if err != nil {
		return Identity{}, err
	}
	// A zombie leader may still have running threads.
	if fields[0] == "Z" && fields[17] == "1" {
		return Identity{}, os.ErrProcessDone
	}
	started, err := strconv.ParseUint(fields[19], 10, 64)
	return Identity{int32(pid), started}, err
}

// Alive reports whether that very process is still there, even if stopped.
func (id Identity) Alive() bool {
	now, err := Identify(int(id.PID))
	return err == nil && now == id
}

// Kill ends that very process and waits until it can run no more.
func (id Identity) Kill(timeout time.Duration) error {
	pidfd, err := unix.PidfdOpen(int(id.PID), 0)
	if err == nil {
		defer unix.Close(pidfd)
	}
	// Asked after opening, so that the descriptor is known to be that process.
	if !id.Alive() {
		return nil
	}
	if err != nil {
		return err
	}
	if err := unix.PidfdSendSignal(pidfd, unix.SIGKILL, nil, 0); err != nil && !errors.Is(err, unix.ESRCH) {
		return err
	}
	for deadline := time.Now().Add(timeout); time.Now().Before(deadline); {
		exit := []unix.PollFd{{Fd: int32(pidfd), Events: unix.POLLIN}}
		if n, _ := unix.Poll(exit, int(time.Until(deadline).Milliseconds())+1); n > 0 {
			return nil
		}
	}
	return fmt.Errorf("process %d outlived SIGKILL", id.PID)
}

// status returns the first word of each line of /proc/PID/status.
func status(pid int) (map[string]string, error) {
	data, err := os.ReadFile(dirOf(pid) + "/status")
	values := map[string]string{}
	for line := range strings.Lines(string(data)) {
		if words := strings.Fields(line); len(words) > 1 {
			values[strings.TrimSuffix(words[0], ":")] = words[1]
		}
	}
	return values, err
}

// Owner returns the real user of a process.
func Owner(pid int) (int, error) {
	values, err := status(pid)
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(values["Uid"])
}

// Parent returns the pid of a process's parent.
func Parent(pid int) (int, error) {
	fields, err := stat(dirOf(pid))
	if err != nil {
		return 0, err
	}
	return strconv.Atoi(fields[1])
}

// Uptime returns the time since boot. Unlike Go's clock it counts suspension.
func Uptime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // every supported kernel has this clock
	return time.Duration(now.Nano())
}

// SetUndumpable keeps other processes of the same user out of this one's memory and descriptors.
func SetUndumpable() error { return unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0) }

// WhileDumpable undoes any SetUndumpable while work runs.
func WhileDumpable(work func() error) error {
	if dumpable, err := unix.PrctlRetInt(unix.PR_GET_DUMPABLE, 0, 0, 0, 0); err != nil || dumpable == 1 {
		return errors.Join(err, work())
	}
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 1, 0, 0, 0); err != nil {
		return err
	}
	return errors.Join(work(), SetUndumpable())
}

// Stopped reports whether the process has been stopped by a signal.
func Stopped(pid int) bool {
	fields, err := stat(dirOf(pid))
	return err == nil && fields[0] == "T"
}
