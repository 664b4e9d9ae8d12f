package session

import (
	"cmp"
	"slices"
	"strings"
	"sync/atomic"

	"odin-computerd/internal/access"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/pool"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/skills"
	"odin-computerd/internal/store"
)

// Catalogue has a Registry's computers, and says which of them a caller gets. It is safe for concurrent use.
type Catalogue struct {
	registry *Registry
	offered  atomic.Pointer[[]*computer] // changes only under the registry's mu
}

func newCatalogue(r *Registry) *Catalogue {
	all := &Catalogue{registry: r}
	all.set(r.Computers, nil)
	return all
}

// computer is a configured one with its warm desktops, or a stand-in for one that a stored session names.
type computer struct {
	provider.Computer
	pool   *pool.Pool
	skills skills.Library
}

// ComputerView is a computer as replies show it.
type ComputerView struct {
	Name         string   `json:"name"`
	Provider     string   `json:"provider"`
	Environment  string   `json:"environment"`
	Image        string   `json:"image,omitempty" doc:"As it is configured"`
	Workspace    string   `json:"workspace,omitempty"`
	HasSecrets   bool     `json:"has_secrets,omitempty"`
	Apps         []string `json:"apps"`
	LiveSessions int      `json:"live_sessions"`
	MaxSessions  int      `json:"max_sessions"`
	WarmDesktops int      `json:"warm_desktops" doc:"How many are ready for a start"`
}

func (c *computer) admit(caller access.Caller) error {
	if err := caller.RequireComputer(c.Settings.Name); err != nil {
		return err
	}
	if caller.IsUnattended() && !c.Capabilities().Unattended {
		return access.NeedsForeground(caller)
	}
	return nil
}

// usableBy returns the computers that the caller may use, the default one first.
func (all *Catalogue) usableBy(caller access.Caller) []*computer {
	return slices.DeleteFunc(slices.Clone(all.computers()), func(c *computer) bool { return !caller.MayUse(c.Settings.Name) })
}

// NamesFor returns the names of the computers that the caller may use.
func (all *Catalogue) NamesFor(caller access.Caller) (names []string) {
	for _, c := range all.usableBy(caller) {
		names = append(names, c.Settings.Name)
	}
	return names
}

// Offered describes the computers that the caller may use, the default one first.
func (all *Catalogue) Offered(caller access.Caller) (views []ComputerView) {
	for _, c := range all.usableBy(caller) {
		view := ComputerView{
			Name:         c.Settings.Name,
			Provider:     c.Settings.Provider,
			Environment:  c.Settings.Environment,
			HasSecrets:   c.Settings.HasSecrets(),
			Apps:         provider.InstalledApps(c.Apps()),
			LiveSessions: all.registry.countLive(c),
			MaxSessions:  1,
			WarmDesktops: c.pool.Ready(),
		}
		if !c.Capabilities().Shared {
			view.Image, view.Workspace, view.MaxSessions = c.Settings.Image, c.Settings.Workspace, c.Settings.MaxSessions
		}
		views = append(views, view)
	}
	return views
}

// current returns the computer of the chat's live session, or else the default one.
func (all *Catalogue) current(caller access.Caller) *computer {
	caller.Chat = cmp.Or(caller.Chat, access.DefaultChat)
	if s := all.registry.LiveOf(caller); s != nil {
		return s.computer
	}
	return all.computers()[0]
}

// SettingsFor returns those of the computer that the chat's next call would reach.
func (all *Catalogue) SettingsFor(caller access.Caller) *config.Computer {
	return &all.current(caller).Settings
}

// choose returns the computer of that name, or the current one for none, if the caller may use it.
func (all *Catalogue) choose(caller access.Caller, name string) (*computer, error) {
	if current := all.current(caller); name == "" || name == current.Settings.Name {
		return current, current.admit(caller)
	}
	if err := caller.RequireComputer(name); err != nil {
		return nil, err
	}
	computers := all.computers()
	i := slices.IndexFunc(computers, func(c *computer) bool { return c.Settings.Name == name })
	if i < 0 {
		return nil, fault.New(fault.InvalidArgument, "there is no computer %.64q", name).
			WithRemedy("Choose from: %s.", strings.Join(all.NamesFor(caller), ", "))
	}
	return computers[i], computers[i].admit(caller)
}

// reachable returns the computers that the caller may start, and that of its live session, which may have earlier settings.
func (all *Catalogue) reachable(caller access.Caller) []*computer {
	computers := all.usableBy(caller)
	if current := all.current(caller); caller.MayUse(current.Settings.Name) {
		computers = append(computers, current)
	}
	return computers
}

// Offers reports whether any computer that the caller can reach has a capability.
func (all *Catalogue) Offers(caller access.Caller, has func(provider.Capabilities) bool) bool {
	return slices.ContainsFunc(all.reachable(caller), func(c *computer) bool { return has(c.Capabilities()) })
}

// OffersShell reports whether any computer that the caller can reach has one.
func (all *Catalogue) OffersShell(caller access.Caller) bool {
	return all.Offers(caller, func(can provider.Capabilities) bool { return can.Shell })
}

// CheckShell fails unless the computer that the chat's next call would reach has one.
func (all *Catalogue) CheckShell(caller access.Caller, tool string) error {
	on, err := all.choose(caller, "")
	if err != nil || on.Capabilities().Shell {
		return err
	}
	refusal := fault.New(fault.Unsupported, "%s works only on an isolated desktop, and this is a person's own", tool)
	for _, other := range all.usableBy(caller) {
		if other.Capabilities().Shell {
			return refusal.WithRemedy("With no other session in this chat, start one on a computer such as %q.", other.Settings.Name)
		}
	}
	return refusal
}

func (all *Catalogue) eachPool(do func(*pool.Pool)) {
	for _, c := range all.computers() {
		do(c.pool)
	}
}

// warmRoom is how many warm desktops may wait. They count towards max_sessions.
// None can serve a shared workspace or one that is kept elsewhere, which is chosen as the desktop starts.
func (all *Catalogue) warmRoom(c *computer) int {
	can := c.Capabilities()
	chosenAtStart := c.Settings.Workspace == config.WorkspaceShared || can.Remote && can.KeepsFiles
	if all.registry.CheckEnabled() != nil || c.Settings.WarmDesktops == 0 || chosenAtStart || !all.has(c) {
		return 0
	}
	return min(c.Settings.WarmDesktops, c.Settings.MaxSessions-all.registry.countLive(c))
}

// isSameDesktop reports whether two targets are one person's desktop, however the computers spell it.
func isSameDesktop(a, b store.Target) bool {
	switch {
	case a.Machine.Host != b.Machine.Host || a.Platform != b.Platform:
		return false
	case a.Platform == config.X11:
		return xServerOf(a.Display) == xServerOf(b.Display)
	}
	sameSocket := a.Display != "" && a.Display == b.Display && a.SudoUser == b.SudoUser
	return sameSocket || a.Bus != "" && a.Bus == b.Bus
}

// xServerOf drops what does not tell one server from another: ":0.1" and "unix:0" are ":0".
func xServerOf(display string) string {
	host, number, _ := strings.Cut(display, ":")
	number, _, _ = strings.Cut(number, ".")
	return strings.TrimPrefix(host, "unix") + ":" + strings.TrimLeft(number, "0")
}
