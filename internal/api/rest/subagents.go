package rest

import (
	"net/http"
	"reflect"

	"odin-computerd/internal/api/httpjson"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/files"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/tool/agent"
)

type runsQuery struct {
	Key string `json:"key" doc:"From a link, in place of a token"`
	Log string `json:"log" doc:"The run whose log is wanted"`
}

// agentHandlers are the sub-agent's part of a chat's page.
type agentHandlers struct{ Options }

func (h agentHandlers) routes() []route {
	const path = files.PreviewPath + "{chat}/agents"
	const needs = needsControl + " Its token needs the workspace scope too."
	return []route{
		{
			method:      "GET",
			path:        path,
			id:          "preview_agents",
			summary:     "The sub-agent's runs in the chat's live session",
			description: "Needs the workspace scope, or the key of a link with files. Only a control link's key shows tasks and logs.",
			request:     reflect.TypeFor[runsQuery](),
			reply:       reflect.TypeFor[agent.Overview](),
			credential:  identifiedOrLink,
			handle:      h.linkHandler(h.watch),
		},
		{
			method:      "POST",
			path:        path + "/{run}/stop",
			id:          "control_agent_stop",
			summary:     "Stop a run from the chat's page",
			description: needs,
			reply:       reflect.TypeFor[agent.Reply](),
			credential:  identifiedOrLink,
			handle:      jsonHandler(func(r *http.Request, _ []byte) (any, error) { return h.command(r, nil) }),
		},
		{
			method:      "POST",
			path:        path + "/{run}/resume",
			id:          "control_agent_resume",
			summary:     "Give a run its next task from the chat's page",
			description: needs,
			request:     reflect.TypeFor[agent.Continuation](),
			reply:       reflect.TypeFor[agent.Reply](),
			credential:  identifiedOrLink,
			handle:      jsonHandler(h.resume),
		},
	}
}

func (h agentHandlers) watch(w http.ResponseWriter, r *http.Request, link files.Link) error {
	if !link.ShowsFiles() {
		httpjson.Respond(w, agent.Overview{Runs: []agent.RunView{}})
		return nil
	}
	overview, err := h.Daemon.SubAgents.Watch(r.Context(), h.Daemon.Files.CallerOf(link), link.Controls(), r.URL.Query().Get("log"))
	if err == nil {
		httpjson.Respond(w, overview)
	}
	return err
}

func (h agentHandlers) resume(r *http.Request, body []byte) (any, error) {
	var next agent.Continuation
	if err := argument.Decode(body, &next); err != nil {
		return nil, err
	}
	return h.command(r, &next)
}

func (h agentHandlers) command(r *http.Request, next *agent.Continuation) (any, error) {
	caller, err := h.personWithFiles(r)
	if err != nil {
		return nil, err
	}
	request := agent.PersonsRequest{RunID: pathParameter(r, "run"), Continuation: next}
	return tool.Invoke(r.Context(), h.Daemon.Tools, agent.PersonsTool, caller, request)
}
