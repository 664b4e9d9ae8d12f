// Package session decides whether a caller may do something, and whether it was
// done before. Make a Manager with New; its Session, Observe and Act methods are
// the three tools, and the rest are the operator's.
//
// action.State has the diagram of a session's life.
package session

import (
	"cmp"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/store"
	"odin-computerd/internal/volume"
)

const unstartedKept = 16

// Apps is the applications that an isolated desktop offers.
type Apps interface {
	Installed() []string
	Find(name string) (desktop.App, error)
}

// Options is what a Manager stands on.
type Options struct {
	Config  *config.Live
	Enable  bool // for this run, whatever the file says
	Version string
	Apps    Apps
	// Sandbox launches the workers of isolated desktops.
	Sandbox launcher.Mounter
	// Local launches those of an existing one, through sudo unless the user is empty.
	Local func(sudoUser string) launcher.Launcher
	// ExportURL returns the link to an exported file.
	ExportURL func(store.Export) string
	// PreviewURL returns the link to a chat's page.
	PreviewURL func(chat, key string) string
}

// Manager holds every session. It is safe for concurrent use.
type Manager struct {
	options  Options
	computer config.Computer // as at the start

	toggling     sync.Mutex // orders enabling and disabling
	savedEnabled bool       // what the file said when last read

	listeners sync.Map // of chan store.Entry
	turns     sync.Map // of chan struct{}, by owner and chat: closed when that chat's turn is over

	choreNames sync.Map // choreName to a channel that closes when its call is over

	saving sync.Mutex // keeps an older state of a session from overwriting a newer

	mu       sync.Mutex // also guards each session's state
	enabled  bool
	closing  bool
	store    *store.Store        // nil until provisioned; then constant
	shelf    *volume.Shelf       // likewise
	sessions map[string]*session // live, quarantined, or held by an operator
	// unstarted is the last few whose start failed. Behind a dialog, a caller asks why only later.
	unstarted []*session
	warm      warmPool
	// inputUntil is when our own input on an existing desktop stops counting as recent.
	inputUntil time.Time
}

// New opens the store if computer use is enabled or a store exists, and
// recovers from the last run before it returns.
func New(options Options) (*Manager, error) {
	m := &Manager{options: options, computer: options.Config.Running().Computer, sessions: map[string]*session{}}
	m.savedEnabled = m.computer.Enabled
	if m.computer.Enabled || options.Enable {
		return m, m.enable()
	}
	if dir, _, err := config.StorageDir(m.computer); err == nil && store.Exists(dir) {
		return m, m.openStore(dir)
	}
	return m, nil
}

// enable provisions the store if need be. The caller holds toggling, or is New.
func (m *Manager) enable() error {
	dir, implicit, err := config.StorageDir(m.computer)
	if err == nil && implicit {
		err = config.SaveStorageDir(m.options.Config.Path(), dir)
	}
	if err == nil && m.openedStore() == nil {
		err = m.openStore(dir)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.enabled = err == nil && !m.closing
	m.refill()
	return err
}

func (m *Manager) openStore(dir string) error {
	opened, err := store.Open(dir, store.Options{EvidenceTTL: m.computer.EvidenceTTL, EvidenceMaxBytes: m.computer.EvidenceMaxSize})
	if err != nil {
		return err
	}
	left, err := opened.UnfinishedSessions()
	var shelf *volume.Shelf
	if err == nil {
		shelf, err = openShelf(dir, m.computer)
	}
	if err != nil {
		opened.Close()
		return err
	}
	m.mu.Lock()
	m.store, m.shelf = opened, shelf
	m.mu.Unlock()
	m.recoverAtStart(left)
	return nil
}

func (m *Manager) openedStore() *store.Store {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.store
}

// disable refuses new work at once, and returns the sessions that are now ending.
func (m *Manager) disable(actor, reason string) []*session {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.enabled = false
	m.drainWarm()
	live := m.live()
	for _, s := range live {
		m.beginEnd(s, actor, reason)
	}
	return live
}

// followFile applies an edit of computer.enabled in the configuration file.
func (m *Manager) followFile() {
	m.toggling.Lock()
	saved, _ := m.options.Config.Saved() // while the file is invalid, its last valid state holds
	wanted, changed := saved.Computer.Enabled, saved.Computer.Enabled != m.savedEnabled
	m.savedEnabled = wanted
	if changed && !wanted {
		m.disable(ByFile, reasonDisabled)
	} else if changed {
		if err := m.enable(); err != nil {
			slog.Error("computer use was not enabled", "error", err, "remedy", fault.From(err).Remedy)
		}
	}
	m.toggling.Unlock()
	if changed {
		m.Audit(ByFile, "operator.enabled", "", onOrOff(wanted))
	}
}

// Close ends every session and closes the store.
func (m *Manager) Close() error {
	m.mu.Lock()
	m.closing = true
	m.mu.Unlock()
	each(m.disable(byDaemon, reasonShutdown), m.awaitEnd)
	m.warm.busy.Wait()
	m.mu.Lock()
	all := slices.Collect(maps.Values(m.sessions))
	m.mu.Unlock()
	for _, s := range all {
		s.stopRetrying()
	}
	if opened := m.openedStore(); opened != nil {
		m.shelf.Close()
		return opened.Close()
	}
	return nil
}

// live returns the sessions that have not ended, oldest first. The caller holds mu.
func (m *Manager) live() []*session {
	live := slices.DeleteFunc(slices.Collect(maps.Values(m.sessions)), func(s *session) bool { return !s.State.Live() })
	slices.SortFunc(live, func(a, b *session) int { return cmp.Or(a.StartedAt.Compare(b.StartedAt), cmp.Compare(a.ID, b.ID)) })
	return live
}

// each does the work for all at once, so that a slow session delays no other.
func each(sessions []*session, work func(*session)) {
	var all sync.WaitGroup
	for _, s := range sessions {
		all.Go(func() { work(s) })
	}
	all.Wait()
}

// byID finds any caller's session, also one that ended long ago.
func (m *Manager) byID(id string) (*session, error) {
	m.mu.Lock()
	s, opened := m.sessions[id], m.store
	if i := slices.IndexFunc(m.unstarted, func(s *session) bool { return s.ID == id }); i >= 0 {
		s = m.unstarted[i]
	}
	m.mu.Unlock()
	if s != nil {
		return s, nil
	}
	if opened == nil {
		return nil, notFound()
	}
	return fromRecord(opened.Session(id))
}

// own finds a session of the caller's: the one named, or else its latest.
func (m *Manager) own(caller Caller, id string) (s *session, err error) {
	m.mu.Lock()
	opened, enabled := m.store, m.enabled
	if id == "" {
		s = m.liveOf(caller)
	}
	m.mu.Unlock()
	switch {
	case opened == nil:
		return nil, disabled()
	case id != "":
		s, err = m.byID(id)
	case s == nil:
		if s, err = fromRecord(opened.LatestSession(caller.Owner, caller.Chat)); err == nil {
			s, err = m.byID(s.ID)
		}
	}
	if err == nil && !s.belongsTo(caller) {
		s, err = nil, notFound()
	}
	if !enabled && fault.Is(err, fault.NotFound) {
		err = disabled()
	}
	return s, err
}

// liveOf returns the caller's live session, or nil. The caller holds mu.
func (m *Manager) liveOf(caller Caller) *session {
	for _, s := range m.sessions {
		if s.State.Live() && s.belongsTo(caller) {
			return s
		}
	}
	return nil
}

func notFound() error { return fault.New(fault.NotFound, "there is no such session") }

func disabled() error { return fault.New(fault.ComputerDisabled, "computer use is disabled") }

// save stores the session as it is now.
func (m *Manager) save(s *session, entry store.Entry) error { return m.saveAs(s, "", entry) }

// saveAs also moves the session to a final state, if one is given. That is
// stored before it is announced, and announced even if it cannot be stored.
func (m *Manager) saveAs(s *session, final action.State, entry store.Entry) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.mu.Lock()
	record := s.Session
	m.mu.Unlock()
	record.State, entry.SessionID = cmp.Or(final, record.State), s.ID
	defer m.announce(entry)
	err := m.store.SaveSession(record, entry)
	if err != nil {
		slog.Error("a session's state was not stored", "session", s.ID, "error", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if final != "" {
		s.setState(final)
		m.refill()
	}
	if s.State == action.Closed && s.Hold == "" && err == nil {
		delete(m.sessions, s.ID)
		if s.failure != nil {
			m.unstarted = append(m.unstarted[max(0, len(m.unstarted)+1-unstartedKept):], s)
		}
	}
	return err
}

// note saves a change that stands whether or not it can be stored, such as a
// pause or a stop on a full disk. A failure is logged.
func (m *Manager) note(s *session, actor, event, detail string) {
	_ = m.save(s, store.Entry{Actor: actor, Event: event, Detail: detail})
}
