package sway

import (
	"slices"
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

// in has a time limit, since a user can give a window the same lack of a border.
func (o *opening) in(root node) bool {
	id := newestUnshown(root)
	o.mu.Lock()
	defer o.mu.Unlock()
	if id > o.newest {
		o.newest, o.since = id, time.Now()
	}
	return id == o.newest && time.Since(o.since) < openingTime
}

// newestUnshown goes by the border, which the tree gives as it is on the screen. It returns 0 if all are shown.
func newestUnshown(n node) (id uint64) {
	if n.Visible && n.Shell != "" && n.Border == "none" && n.BorderWidth == 0 {
		id = n.ID
	}
	for _, child := range slices.Concat(n.Nodes, n.FloatingNodes) {
		id = max(id, newestUnshown(child))
	}
	return id
}
