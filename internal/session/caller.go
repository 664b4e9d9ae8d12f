package session

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
)

const maxChatLength = 256

// Caller is who makes a call, as a door has established it.
type Caller struct {
	Owner  string
	Scopes []config.Scope
	Chat   string // as given; empty means the default chat
	Origin string // as given; empty means foreground
	// MaxImageBytes is the largest PNG that the door can carry; 0 means any.
	MaxImageBytes int
}

// Require fails unless the caller has the scope.
func (c Caller) Require(scope config.Scope) error {
	if !slices.Contains(c.Scopes, scope) {
		return fault.New(fault.Forbidden, "this token lacks the %s scope", scope)
	}
	return nil
}

func (c Caller) sees() bool { return c.Require(config.ScopeObserve) == nil }

// admit checks a tool's caller, and fills in its defaults.
func (m *Manager) admit(c *Caller, scope config.Scope) error {
	m.followFile()
	if err := c.Require(scope); err != nil {
		return err
	}
	switch {
	case c.Chat == "" && m.options.Config.Running().Web.RequireChatID:
		return fault.New(fault.InvalidArgument, "this daemon needs a chat ID").WithRemedy("Send the header X-Chat-Id.")
	case len(c.Chat) > maxChatLength || !utf8.ValidString(c.Chat) || strings.ContainsFunc(c.Chat, unicode.IsControl):
		return fault.New(fault.InvalidArgument, "the chat ID is not printable text of at most %d bytes", maxChatLength).WithRemedy("Send a short X-Chat-Id, such as a UUID.")
	}
	c.Chat = cmp.Or(c.Chat, "default")
	switch strings.ToLower(c.Origin) {
	case "", "foreground":
		return nil
	case "agent", "loop", "schedule":
		if m.isolated() && c.Require(config.ScopeUnattended) == nil {
			return nil
		}
		return fault.New(fault.ForegroundOnly, "a call from %s needs an unattended token and an isolated desktop", strings.ToLower(c.Origin))
	}
	return fault.New(fault.InvalidArgument, "X-Odin-Origin cannot be %.64q", c.Origin).WithRemedy("Use foreground, agent, loop or schedule.")
}

func (m *Manager) isolated() bool { return m.computer.Environment == config.Isolated }
