package sway

import (
	"sync"
	"time"
)

// openingTime outlasts two of sway's waits of 200 ms for windows to take their new sizes.
const openingTime = time.Second

// opening tells when the tree is ahead of the screen. It lists a new window and the new layout
// at once, while the pixels and the pointer keep to the old one until the neighbours have made room.
type opening struct {
	mu     sync.Mutex
	newest uint64
	since  time.Time
}

// lasts takes the newest window that looks unshown. It has a time limit, since a user's borderless window can look so too.
func (o *opening) lasts(id uint64) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if id > o.newest {
		o.newest, o.since = id, time.Now()
	}
	return id == o.newest && time.Since(o.since) < openingTime
}
