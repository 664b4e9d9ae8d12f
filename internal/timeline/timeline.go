// Package timeline keeps each session's history for the operator: every tool call and every event, in order.
//
// A tool call is Recorder.Begin, Call.In and Call.End; the audit trail passes its events to Recorder.Note; Recorder.Read
// gives a page. Entries wait in memory and then go to a database of their own, so that no action waits for them.
// No promise rests on that database. What it lacks is rebuilt from the receipts and the audit trail.
package timeline

import (
	"database/sql"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"odin-computerd/internal/plaintext"
	"odin-computerd/internal/store"
)

const (
	// writeDelay lets a quick call's start and end share one write.
	writeDelay = 100 * time.Millisecond
	// maxPending and maxRepeats bound the memory while the disk is full, and while nothing changes.
	maxPending = 10_000
	maxRepeats = 1000
)

// The tools and the audit trail's events that are treated specially.
const (
	actTool     = "computer_act"
	observeTool = "computer_observe"
	sessionTool = "computer_session"

	requestedEvent = "session.requested"
	refusedEvent   = "refused"
	exportEvent    = "export"
)

// callEvents are the audit trail's words for what a Call tells better.
var callEvents = []string{"action", "action.replayed", "launch", "workspace", "command.started"}

// Options bound what is kept.
type Options struct {
	MaxBytes    int64
	EvidenceTTL time.Duration
}

// Recorder is safe for concurrent use, once its tools are declared.
type Recorder struct {
	Options
	store   *store.Lazy
	started time.Time
	tools   []string
	ids     clock

	mu          sync.Mutex      // no other lock is taken under it
	pending     map[slot]*Entry // nil removes the entry
	repeats     map[string]repeats
	repeatCount int
	timer       *time.Timer
	closed      bool

	dbMu    sync.Mutex
	db      *sql.DB
	failing bool // the last write failed, and the log has said so
}

// slot is where an entry is stored.
type slot struct {
	sessionID string
	id        int64
}

// clock gives Unix microseconds that never repeat.
type clock struct{ last atomic.Int64 }

func (c *clock) next(now time.Time) int64 {
	for {
		last := c.last.Load()
		if next := max(last+1, now.UnixMicro()); c.last.CompareAndSwap(last, next) {
			return next
		}
	}
}

// New returns a recorder that creates its database, beside the store's, at the first entry.
func New(stored *store.Lazy, options Options) *Recorder {
	return &Recorder{Options: options, store: stored, started: time.Now(), pending: map[slot]*Entry{}, repeats: map[string]repeats{}}
}

// Declare says that a tool's calls come through Begin, so that their refusals are not told twice.
func (r *Recorder) Declare(tool string) { r.tools = append(r.tools, tool) }

func (r *Recorder) isAboutCall(event store.Entry) bool {
	call, _, _ := strings.Cut(event.Detail, " ")
	return slices.Contains(callEvents, event.Event) || event.Event == refusedEvent && slices.Contains(r.tools, call)
}

// Note adds an event of the audit trail, of whatever kind, to its session's timeline.
func (r *Recorder) Note(event store.Entry) {
	if event.SessionID != "" && !r.isAboutCall(event) {
		r.publish(event.SessionID, entryOfEvent(event, r.ids.next(event.At)), false)
	}
}

func entryOfEvent(event store.Entry, id int64) Entry {
	detail := plaintext.ShortenBytes(event.Detail, maxTextBytes)
	return Entry{ID: id, At: inMillis(event.At), Actor: event.Actor, Event: event.Event, Detail: detail}
}

// publish queues an entry, which takes the place of its running self if that was shown.
func (r *Recorder) publish(sessionID string, e Entry, shown bool) {
	for _, picture := range []*Picture{e.Before, e.After} {
		if picture != nil && r.EvidenceTTL == 0 {
			picture.State = NotKept
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed || len(r.pending) >= maxPending && !shown {
		return
	}
	own := slot{sessionID, e.ID}
	if e.Status != Running {
		e = r.repeatsOf(sessionID).fold(e)
	}
	if shown {
		r.pending[own] = nil
	}
	e.image = nil
	r.pending[slot{sessionID, e.ID}] = &e
	if r.timer == nil {
		r.timer = time.AfterFunc(writeDelay, r.writeLater)
	}
}

// repeatsOf forgets all repeats once there are many, after which a repeat begins a new entry. The caller holds mu.
func (r *Recorder) repeatsOf(sessionID string) repeats {
	if r.repeatCount++; r.repeatCount%maxRepeats == 0 {
		total := len(r.repeats)
		for _, each := range r.repeats {
			total += len(each)
		}
		if total > maxRepeats {
			clear(r.repeats)
		}
	}
	if r.repeats[sessionID] == nil {
		r.repeats[sessionID] = repeats{}
	}
	return r.repeats[sessionID]
}

func (r *Recorder) writeLater() {
	r.dbMu.Lock()
	defer r.dbMu.Unlock()
	r.flush()
}

// flush writes what is pending. After a failure that waits for the next try. The caller holds dbMu.
func (r *Recorder) flush() {
	r.mu.Lock()
	batch := r.pending
	r.pending = map[slot]*Entry{}
	if r.timer != nil {
		r.timer.Stop()
		r.timer = nil
	}
	r.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := r.withDatabase(func(stored *store.Store) error { return r.write(stored, batch) })
	if err != nil && !r.failing {
		slog.Warn("the timeline cannot be written; actions, receipts and the audit trail do not depend on it", "error", err)
	}
	if r.failing = err != nil; !r.failing {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for where, e := range batch {
		if _, newer := r.pending[where]; !newer && !r.closed {
			r.pending[where] = e
		}
	}
}

// Close writes what is pending. Call it before the store closes.
func (r *Recorder) Close() {
	r.mu.Lock()
	r.closed = true
	r.mu.Unlock()
	r.dbMu.Lock()
	defer r.dbMu.Unlock()
	r.flush()
	r.closeDatabase()
}

func (r *Recorder) isClosed() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.closed
}
