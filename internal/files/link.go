package files

import (
	"cmp"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
)

// The paths that links lead to.
const (
	PreviewPath = "/preview/"
	OutputsPath = "/files/"
	ExportsPath = "/api/exports/"
	// ReportsPath is followed by a chat, a key and an output's name, so that a page's relative links keep the key.
	ReportsPath = "/api/reports/"
	// ArchiveName, under OutputsPath, stands for all of a chat's outputs.
	ArchiveName = "archive"
)

// linkLifetime is the least that a link lasts. It ends on the hour, so that a prompt that holds one can be cached.
const linkLifetime = 24 * time.Hour

// The rights of a link, as its key spells them.
const (
	rightFiles   = "f"
	rightDesktop = "d"
	rightControl = "c"
)

// Link lets its holder look at one chat, and change nothing unless it Controls that.
// A token gets one from LinkFor or ControlLinkFor, and the key in a URL from ReadLink.
type Link struct {
	provider.Chat
	ExpiresAt time.Time

	rights string
	// tokenTag names the token that made it. A link of format 1 has none.
	tokenTag string
	baseURL  string
	store    *store.Store
}

// ShowsFiles reports whether the link shows the chat's files.
func (l Link) ShowsFiles() bool { return strings.Contains(l.rights, rightFiles) }

// ShowsDesktop reports whether the link shows the chat's desktop.
func (l Link) ShowsDesktop() bool { return strings.Contains(l.rights, rightDesktop) }

// Controls reports whether the link is the chat's person's, who may take over, upload and use the terminal.
func (l Link) Controls() bool { return strings.Contains(l.rights, rightControl) }

// key is what a URL carries in place of a token.
func (l Link) key() string {
	owner := base64.RawURLEncoding.EncodeToString([]byte(l.Owner))
	expires := l.ExpiresAt.Unix()
	signature := l.store.SignChatLink(l.Owner, l.Name, l.rights, expires, l.tokenTag)
	if l.tokenTag == "" {
		return fmt.Sprintf("1.%s.%s.%d.%s", owner, l.rights, expires, signature)
	}
	return fmt.Sprintf("2.%s.%s.%d.%s.%s", owner, l.rights, expires, l.tokenTag, signature)
}

// PreviewURL leads to the chat's page, and never controls it.
func (l Link) PreviewURL() string {
	l.rights = strings.ReplaceAll(l.rights, rightControl, "")
	return l.ControlURL()
}

// ControlURL is PreviewURL with all of the link's rights. No agent may get that of a link which Controls.
func (l Link) ControlURL() string {
	return l.baseURL + PreviewPath + url.PathEscape(l.Name) + "?key=" + l.key()
}

// OutputURL returns what comes before and after an escaped name, in a URL that does not show the desktop.
func (l Link) OutputURL() (before, after string) {
	l.rights = strings.NewReplacer(rightDesktop, "", rightControl, "").Replace(l.rights)
	return l.baseURL + OutputsPath + url.PathEscape(l.Name) + "/", "?key=" + l.key()
}

// LinkFor returns a link to the caller's chat, with what its scopes show. The chat's files are kept beyond its expiry.
func (s *Service) LinkFor(caller access.Caller) (Link, error) {
	needed, rights := config.ScopeWorkspace, ""
	if caller.Has(config.ScopeObserve) {
		needed, rights = config.ScopeObserve, rightDesktop
	}
	return s.newLink(caller, needed, rights)
}

// ControlLinkFor is LinkFor for the chat's person.
func (s *Service) ControlLinkFor(caller access.Caller) (Link, error) {
	return s.newLink(caller, config.ScopeControl, rightControl+rightDesktop)
}

func (s *Service) newLink(caller access.Caller, needed config.Scope, rights string) (Link, error) {
	nextHour := time.Now().UTC().Truncate(time.Hour).Add(time.Hour)
	link := Link{ExpiresAt: nextHour.Add(linkLifetime), baseURL: s.BaseURL, rights: rights}
	if caller.Has(config.ScopeWorkspace) {
		link.rights += rightFiles
	}
	var err error
	if link.Chat, err = s.admit(caller, needed); err != nil {
		return Link{}, err
	}
	if link.store, err = s.Store.Get(); err != nil {
		return Link{}, err
	}
	owner, _ := s.Tokens.CallerNamed(caller.Owner)
	link.tokenTag = link.store.TokenTag(cmp.Or(caller.TokenHash, owner.TokenHash))
	if link.ShowsFiles() {
		s.Storage.Touch(link.Chat)
	}
	return link, nil
}

// ReadLink returns the link that a key stands for, if it was made for that chat. It ends with the token that made it.
func (s *Service) ReadLink(chat, key string) (Link, error) {
	link, genuine := s.parseKey(chat, key)
	switch {
	case !genuine:
		return Link{}, fault.New(fault.Unauthorized, "the link was altered, or is for another chat").
			WithRemedy("Use the whole link, as it was given.")
	case time.Now().After(link.ExpiresAt):
		return Link{}, fault.New(fault.Unauthorized, "the link expired at %s", link.ExpiresAt.Format("2006-01-02 15:04 MST")).
			WithRemedy("Ask in the chat for a new one.")
	case !s.hasItsToken(link):
		return Link{}, fault.New(fault.Unauthorized, "the token that made this link has been revoked").
			WithRemedy("Ask in the chat for a new link.")
	}
	return link, nil
}

// CallerOf returns the link's owner in its chat, with the rights that its token has now.
func (s *Service) CallerOf(link Link) access.Caller {
	owner, _ := s.Tokens.CallerNamed(link.Owner)
	owner.Chat = link.Name
	return owner
}

// Reaches reports whether the link's token may use that computer now.
func (s *Service) Reaches(link Link, computer string) bool {
	return s.CallerOf(link).MayUse(computer)
}

// hasItsToken reports whether the token that made the link is still valid, with the scopes that the link shows.
func (s *Service) hasItsToken(link Link) bool {
	owner, exists := s.Tokens.CallerNamed(link.Owner)
	lostFiles := link.ShowsFiles() && !owner.Has(config.ScopeWorkspace)
	lostDesktop := link.ShowsDesktop() && !link.Controls() && !owner.Has(config.ScopeObserve)
	lostControl := link.Controls() && !owner.Has(config.ScopeControl)
	if !exists || lostFiles || lostDesktop || lostControl {
		return false
	}
	if link.tokenTag != "" {
		return link.tokenTag == link.store.TokenTag(owner.TokenHash)
	}
	// Format 1 names only the owner, so any revocation of that name since the link can have been made counts.
	revoked, err := link.store.TokenRevokedSince(link.Owner, link.ExpiresAt.Add(-time.Hour-linkLifetime))
	return err == nil && !revoked
}

func (s *Service) parseKey(chat, key string) (link Link, genuine bool) {
	stored, err := s.Store.Get()
	if err != nil {
		return Link{}, false
	}
	parts := strings.Split(key, ".")
	if len(parts) < 5 {
		return Link{}, false
	}
	// What does not parse gives another key.
	owner, _ := base64.RawURLEncoding.DecodeString(parts[1])
	expires, _ := strconv.ParseInt(parts[3], 10, 64)
	link = Link{
		Chat:      provider.Chat{Owner: string(owner), Name: chat},
		ExpiresAt: time.Unix(expires, 0).UTC(),
		rights:    parts[2],
		baseURL:   s.BaseURL,
		store:     stored,
	}
	if parts[0] == "2" {
		link.tokenTag = parts[4]
	}
	return link, subtle.ConstantTimeCompare([]byte(key), []byte(link.key())) == 1
}
