package api

import (
	"cmp"
	"context"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
)

// RightsHeader set to "tools" gives up, for one request, every right but the tools'.
const RightsHeader = "X-Odin-Rights"

type (
	callerKey struct{}
	peerKey   struct{}
)

// identity is a caller, and the token that its rights end with. A local one has none.
type identity struct {
	session.Caller
	tokenHash string
}

func identityOf(ctx context.Context) identity {
	who, _ := ctx.Value(callerKey{}).(identity)
	return who
}

func callerOf(ctx context.Context) session.Caller { return identityOf(ctx).Caller }

// notePeer asks the kernel who is at the other end of a Unix socket.
func notePeer(ctx context.Context, conn net.Conn) context.Context {
	socket, local := conn.(*net.UnixConn)
	if !local {
		return ctx
	}
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(descriptor uintptr) { // without credentials, a token is needed
			if peer, err := unix.GetsockoptUcred(int(descriptor), unix.SOL_SOCKET, unix.SO_PEERCRED); err == nil {
				ctx = context.WithValue(ctx, peerKey{}, int(peer.Uid))
			}
		})
	}
	return ctx
}

func (s *Server) authenticate(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		who, err := s.identify(r)
		caller := who.Caller
		if err != nil {
			fail(w, r, err)
			return
		}
		if r.Header.Get(RightsHeader) == "tools" {
			caller.Scopes = slices.DeleteFunc(slices.Clone(caller.Scopes), func(scope config.Scope) bool { return scope == config.ScopeAdmin })
		}
		caller.Chat = cmp.Or(r.Header.Get("X-Chat-Id"), r.Header.Get("X-OpenWebUI-Chat-Id"))
		caller.Origin = r.Header.Get("X-Odin-Origin")
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, identity{caller, who.tokenHash})))
	})
}

func (s *Server) identify(r *http.Request) (identity, error) {
	header := r.Header.Get("Authorization")
	if uid, local := r.Context().Value(peerKey{}).(int); local && header == "" {
		if uid != os.Geteuid() && uid != 0 {
			return identity{}, fault.New(fault.Unauthorized, "uid %d is neither the daemon's user nor root", uid)
		}
		return identity{Caller: session.Caller{Owner: fmt.Sprintf("uid:%d", uid), Scopes: config.OperatorScopes}}, nil
	}
	if cookie, err := r.Cookie(s.cookieName()); err == nil && header == "" {
		return s.identifyByCookie(r, cookie.Value)
	}
	scheme, secret, _ := strings.Cut(header, " ")
	if secret = strings.TrimSpace(secret); !strings.EqualFold(scheme, "Bearer") || secret == "" {
		return identity{}, fault.New(fault.Unauthorized, "the request has no bearer token")
	}
	return s.identifyByHash(config.HashToken(secret))
}

func (s *Server) identifyByHash(hash string) (identity, error) {
	for _, token := range s.tokens() {
		if subtle.ConstantTimeCompare([]byte(hash), []byte(token.SHA256)) == 1 {
			return identity{session.Caller{Owner: token.Name, Scopes: token.Scopes}, hash}, nil
		}
	}
	return identity{}, fault.New(fault.Unauthorized, "the token is unknown or has been revoked")
}

// stillAdmin is for a stream, which must not outlast the rights that opened it.
func (s *Server) stillAdmin(r *http.Request) error {
	who, err := s.identify(r)
	if err != nil {
		return err
	}
	return who.Require(config.ScopeAdmin)
}

// tokens follows the configuration file, so that a new or revoked one counts at once.
func (s *Server) tokens() []config.Token {
	saved, _ := s.config.Saved() // while the file is invalid, its last valid state holds
	s.noteTokens(saved.Web.APITokens)
	secret, err := config.OperatorToken(s.config.Path(), saved.Web)
	if err != nil {
		slog.Error("the operator's token cannot be read", "error", err)
		return saved.Web.APITokens
	}
	operator := config.Token{Name: config.OperatorName, SHA256: config.HashToken(secret), Scopes: config.OperatorScopes}
	return append([]config.Token{operator}, saved.Web.APITokens...)
}

// noteTokens audits a change of tokens before any of them is used.
func (s *Server) noteTokens(tokens []config.Token) {
	s.tokensMu.Lock()
	defer s.tokensMu.Unlock()
	audit := func(event string, these, butNot []config.Token) {
		for _, token := range these {
			if !slices.ContainsFunc(butNot, func(other config.Token) bool {
				return other.Name == token.Name && other.SHA256 == token.SHA256 && slices.Equal(other.Scopes, token.Scopes)
			}) {
				s.manager.Audit(session.ByFile, event, "", fmt.Sprint(token.Name, " ", token.Scopes))
			}
		}
	}
	audit("token.revoked", s.knownTokens, tokens)
	audit("token.created", tokens, s.knownTokens)
	s.knownTokens = tokens
}
