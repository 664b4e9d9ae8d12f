package agent

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/egress"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/session"
	"odin-computerd/internal/wire"
)

const defaultTimeLimit = time.Hour

const instructions = "" +
	"Another agent has given you this task, in a Linux sandbox that you share with it. Nobody can answer a question, so " +
	"decide for yourself and finish the task. Your last message is all that it reads: say what you did, and name the files.\n" +
	"The user's files are in " + wire.UploadsFolder + ", read-only. Save what the user should get in " + wire.OutputsFolder + ".\n" +
	"There is no root, and no network except through $https_proxy to hosts that the operator allows.\n" +
	"Do the work yourself, and start no other agent."

func taskFor(s *session.Session, agent string, wanted taskRequest) wire.SubAgentTask {
	settings := s.Settings().SubAgent
	modelURL := egress.UpstreamURL(settings.Upstream)
	// Claude Code adds the API's version itself.
	if settings.CLI != config.CLIClaude && !s.Settings().Upstreams[settings.Upstream].NamesVersion() {
		modelURL += "/v1"
	}
	return wire.SubAgentTask{
		RunID:        cmp.Or(wanted.runID, "r"+provider.RandomName(16)),
		TaskID:       cmp.Or(wanted.actionID, provider.RandomName(16)),
		Continues:    wanted.runID != "",
		Text:         wanted.text,
		CLI:          settings.CLI,
		Program:      settings.Program,
		Model:        settings.Model,
		ModelURL:     modelURL,
		Key:          egress.PlaceholderKey,
		Instructions: instructions + "\n\n" + session.SkillList(s),
		TimeLimit:    cmp.Or(settings.TimeLimit, defaultTimeLimit),
		Folder:       session.AgentFolder(agent),
	}
}

// chooseServers refuses no name, since a header is set for all of a client's calls and a model cannot mend it.
func chooseServers(computer *config.Computer, named []string) (chosen []string, notice string) {
	var unknown []string
	for _, name := range slices.Compact(slices.Sorted(slices.Values(named))) {
		if _, known := computer.MCPServers[name]; known {
			chosen = append(chosen, name)
		} else {
			unknown = append(unknown, name)
		}
	}
	if unknown != nil {
		notice = fmt.Sprintf("It did not get these MCP servers, which the operator has not configured: %.40q.",
			unknown[:min(len(unknown), 10)])
	}
	return chosen, notice
}

// lendServers adds them to the task. Those outside the sandbox can be reached until they are withdrawn.
func lendServers(s *session.Session, task *wire.SubAgentTask, names []string) (withdraw func()) {
	var withdrawals []func()
	for _, name := range names {
		configured := s.Settings().MCPServers[name]
		server := wire.SubAgentServer{Name: name, Command: configured.Command}
		if configured.URL != "" {
			server.URL, withdraw = session.LendMCPServer(s, name, configured.Upstream)
			withdrawals = append(withdrawals, withdraw)
		}
		task.Servers = append(task.Servers, server)
	}
	return func() {
		for _, withdraw := range withdrawals {
			withdraw()
		}
	}
}

// rememberServers is for a task from the chat's page. The worker is not trusted to say which they were.
func (t *Tools) rememberServers(s *session.Session, runID string, names []string) {
	if _, known := t.serversOf.Swap(runID, names); !known {
		context.AfterFunc(s.Context(), func() { t.serversOf.Delete(runID) })
	}
}
