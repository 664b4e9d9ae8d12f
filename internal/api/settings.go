package api

import (
	"fmt"
	"net/http"
	"reflect"
	"sync"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
)

type settings struct {
	Path           string        `json:"path"`
	Saved          config.Values `json:"saved" doc:"As the file has them, without the tokens"`
	Running        config.Values `json:"running"`
	PendingRestart []string      `json:"pending_restart"`
	Keys           []config.Key  `json:"keys" doc:"Those that a draft may change"`
}

type tokenList struct {
	Tokens []tokenName `json:"tokens"`
}

type tokenName struct {
	Name   string         `json:"name"`
	Scopes []config.Scope `json:"scopes"`
}

func (s *Server) settingsRoutes() []route {
	return []route{
		{method: "GET", path: AdminPath + "/config", summary: "The saved and the running configuration, with an ETag", description: needsAdmin,
			reply: reflect.TypeFor[settings](), handle: s.getSettings},
		{method: "PUT", path: AdminPath + "/config", summary: "Save changed keys, for the next start", description: needsAdmin + " Send the ETag as If-Match.",
			request: reflect.TypeFor[config.Values](), reply: reflect.TypeFor[settings](), handle: s.putSettings},
		admin("GET", "/tokens", "The tokens' names and scopes", s.listTokens),
		{method: "GET", path: AdminPath + "/doctor", summary: "Try each prerequisite", description: needsAdmin, handle: withBody(s.doctor())},
	}
}

func (s *Server) getSettings(w http.ResponseWriter, r *http.Request) {
	var saved config.Config
	var etag string
	err := s.manager.Authorise(callerOf(r.Context()), "config", false)
	if err == nil {
		saved, etag, err = config.Snapshot(s.config.Path())
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	running := s.config.Running()
	running.Computer.Enabled, _ = s.manager.Census()
	w.Header().Set("ETag", etag)
	respond(w, outcome{reply: settings{s.config.Path(), saved.Values(), running.Values(), s.config.PendingRestart(), config.Keys()}})
}

// putSettings counts as a grant, since it decides what the next start allows.
func (s *Server) putSettings(w http.ResponseWriter, r *http.Request) {
	caller, etag := callerOf(r.Context()), r.Header.Get("If-Match")
	draft, err := readBody(w, r)
	if err == nil {
		err = s.manager.Authorise(caller, "config", true)
	}
	if err == nil && etag == "" {
		err = fault.New(fault.PreconditionRequired, "the draft does not say which file it was made from")
	}
	if err == nil {
		err = config.SaveDraft(s.config.Path(), etag, draft)
	}
	if err != nil {
		fail(w, r, err)
		return
	}
	s.manager.Audit(caller.Owner, "operator.config", "", fmt.Sprint("waiting for a restart: ", s.config.PendingRestart()))
	s.getSettings(w, r)
}

func (s *Server) listTokens(caller session.Caller, _ struct{}) (list tokenList, err error) {
	if err := s.manager.Authorise(caller, "tokens", false); err != nil {
		return list, err
	}
	for _, token := range s.tokens() {
		list.Tokens = append(list.Tokens, tokenName{token.Name, token.Scopes})
	}
	return list, nil
}

// doctor examines for one caller at a time, since that starts a desktop.
func (s *Server) doctor() func(*http.Request, []byte) outcome {
	var busy sync.Mutex
	return func(r *http.Request, _ []byte) outcome {
		if err := s.manager.Authorise(callerOf(r.Context()), "doctor", false); err != nil {
			return refusalOf("", err)
		}
		busy.Lock()
		defer busy.Unlock()
		return outcome{reply: s.examine(r.Context())}
	}
}
