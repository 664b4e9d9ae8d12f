package screencopy

import (
	"sync"
	"time"
)

// secondLook outlasts the quiet after which a screen counts as still.
const secondLook = 45 * time.Millisecond

// Follow implements wayland.Frames.
func (f *Frames) Follow() (stop func()) {
	f.served.Lock()
	defer f.served.Unlock()
	f.followers++
	f.watch()
	return sync.OnceFunc(f.unfollow)
}

func (f *Frames) unfollow() {
	f.served.Lock()
	defer f.served.Unlock()
	f.followers--
}

// noteDrawn takes a change that nobody saw happen for a new one, and follows
// briefly: it may be an hour old, or the latest frame of an animation.
func (f *Frames) noteDrawn(forced bool) {
	if f.drawnAt, f.presumed = time.Now(), forced && f.followers == 0; f.presumed {
		f.followers++
		time.AfterFunc(3*secondLook, f.unfollow)
	}
}

// LastDrawn implements wayland.Frames. After a presumed change, it waits to see whether another follows.
func (f *Frames) LastDrawn() time.Time {
	f.served.Lock()
	defer f.served.Unlock()
	if wait := secondLook - time.Since(f.drawnAt); f.presumed && wait > 0 {
		f.served.Unlock()
		time.Sleep(wait)
		f.served.Lock()
	}
	if f.followers > 0 && f.watch() {
		return time.Now()
	}
	return f.drawnAt
}

// watch has a request wait on every output, and reports whether any has yet to catch up.
func (f *Frames) watch() (behind bool) {
	for _, o := range f.outputs {
		if f.options.Asleep(o.name) {
			continue
		}
		if o.pending == nil && time.Since(o.failedAt) > retryInterval {
			o.ask(true)
		}
		behind = behind || o.pending != nil && o.pending.forced
	}
	_ = f.conn.Flush() // a failure closes Lost
	return behind
}
