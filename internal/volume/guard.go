package volume

import (
	"context"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// slack lets one file reach the workspace's size, where its write fails, and the session go on.
	slack = 1 << 20
	// fastestWrite, in bytes a second, sets how often the disk is looked at.
	fastestWrite                = 4 << 30
	shortestPause, longestPause = 10 * time.Millisecond, time.Second
	// A walk is repeated after weighInterval, and after restFactor times what it took.
	weighInterval = 5 * time.Second
	restFactor    = 20
)

// disk is the room on the store's file system.
type disk struct{ free, inodes, reserve int64 }

func (s *Shelf) disk() disk {
	var stat unix.Statfs_t
	if unix.Statfs(s.dir, &stat) != nil {
		return disk{}
	}
	return disk{int64(stat.Bavail) * stat.Bsize, int64(stat.Ffree), min(1<<30, int64(stat.Blocks)*stat.Bsize/20)}
}

// Outgrown waits until the session has more on the host's disk than it may, or
// returns false once ctx ends. No quota is to be had without privileges, so it
// watches the disk's free room, which is cheap, and weighs the folders whenever
// enough of that has gone to fill them.
func (v *Volume) Outgrown(ctx context.Context) bool {
	size := v.shelf.options.Size
	limit := max(size, v.used) + slack
	first := v.shelf.disk()
	last, room, due := first, limit-v.used, time.Now().Add(weighInterval)
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(min(max(time.Duration(float64(room)/fastestWrite*float64(time.Second)), shortestPause), longestPause)):
		}
		now := v.shelf.disk()
		room -= max(0, last.free-now.free, (last.inodes-now.inodes)*blockBytes)
		fell := now.free < last.free
		if last = now; room >= 0 && time.Now().Before(due) {
			continue
		}
		began := time.Now()
		used := v.weigh()
		if used > limit {
			v.noteOverrun()
			return true
		}
		// No walk finds a deleted file that is still open.
		if fell && now.free < now.reserve && first.free-now.free > limit {
			return true
		}
		limit = min(limit, max(size, used)+slack)
		room, due = limit-used, time.Now().Add(max(weighInterval, restFactor*time.Since(began)))
	}
}
