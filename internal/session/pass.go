package session

import (
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"strconv"
	"strings"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/volume"
)

// passLifetime is the least that a link lasts. It ends on the hour, so that a prompt that holds one can be cached.
const passLifetime = 24 * time.Hour

// The rights of a pass, as its key spells them.
const (
	rightFiles   = "f"
	rightDesktop = "d"
)

// Pass lets its holder look at one chat, and change nothing. A token gets one
// from PassOf, and the key of a link from ReadPass.
type Pass struct {
	volume.Chat
	ExpiresAt time.Time
	rights    string
}

// SeesFiles reports whether the pass shows the chat's files.
func (p Pass) SeesFiles() bool { return strings.Contains(p.rights, rightFiles) }

// SeesDesktop reports whether the pass shows the chat's desktop.
func (p Pass) SeesDesktop() bool { return strings.Contains(p.rights, rightDesktop) }

// ForFiles returns the pass without the desktop, for a link to a file.
func (p Pass) ForFiles() Pass {
	p.rights = strings.ReplaceAll(p.rights, rightDesktop, "")
	return p
}

// PassOf returns a pass to the caller's chat, with what its scopes show. The chat's files are kept beyond its expiry.
func (m *Manager) PassOf(caller Caller) (Pass, error) {
	scope, rights := config.ScopeWorkspace, ""
	if caller.sees() {
		scope, rights = config.ScopeObserve, rightDesktop
	}
	if caller.Require(config.ScopeWorkspace) == nil {
		rights += rightFiles
	}
	if err := m.admitToFiles(&caller, scope); err != nil {
		return Pass{}, err
	}
	pass := Pass{volume.Chat{Owner: caller.Owner, Name: caller.Chat}, time.Now().UTC().Truncate(time.Hour).Add(time.Hour + passLifetime), rights}
	if pass.SeesFiles() {
		m.shelf.Touch(pass.Chat)
	}
	return pass, nil
}

func (m *Manager) admitToFiles(caller *Caller, scope config.Scope) error {
	switch err := m.admit(caller, scope); {
	case err != nil:
		return err
	case !m.isolated():
		return fault.New(fault.Unsupported, "only an isolated desktop has files and a preview").WithRemedy("They need computer.environment: isolated.")
	case m.openedStore() == nil:
		return disabled()
	}
	return nil
}

// KeyOf returns what a link carries in place of a token.
func (m *Manager) KeyOf(p Pass) string {
	expires := p.ExpiresAt.Unix()
	return fmt.Sprintf("1.%s.%s.%d.%s", base64.RawURLEncoding.EncodeToString([]byte(p.Owner)), p.rights, expires,
		m.openedStore().SignChatLink(p.Owner, p.Name, p.rights, expires))
}

// ReadPass returns the pass that a key stands for, if it was made for that chat.
func (m *Manager) ReadPass(chat, key string) (Pass, error) {
	if parts := strings.Split(key, "."); len(parts) == 5 && m.openedStore() != nil {
		// What does not parse gives another key.
		owner, _ := base64.RawURLEncoding.DecodeString(parts[1])
		expires, _ := strconv.ParseInt(parts[3], 10, 64)
		pass := Pass{volume.Chat{Owner: string(owner), Name: chat}, time.Unix(expires, 0).UTC(), parts[2]}
		if subtle.ConstantTimeCompare([]byte(key), []byte(m.KeyOf(pass))) == 1 {
			return pass, pass.checkCurrent()
		}
	}
	return Pass{}, fault.New(fault.Unauthorized, "the link was altered, or is for another chat").WithRemedy("Use the whole link, as it was given.")
}

func (p Pass) checkCurrent() error {
	if time.Now().After(p.ExpiresAt) {
		return fault.New(fault.Unauthorized, "the link expired at %s", p.ExpiresAt.Format("2006-01-02 15:04 MST")).WithRemedy("Ask in the chat for a new one.")
	}
	return nil
}

// previewURL is empty for a caller that may see nothing.
func (m *Manager) previewURL(caller Caller) string {
	pass, err := m.PassOf(caller)
	if err != nil || m.options.PreviewURL == nil {
		return ""
	}
	return m.options.PreviewURL(pass.Name, m.KeyOf(pass))
}
