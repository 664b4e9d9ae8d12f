package config

import (
	"math"
	"strings"
	"time"

	"odin-computerd/internal/config/yamldoc"
)

// formatVersion is the newest format of the file that this release reads.
const formatVersion = 1

const year = 365 * 24 * time.Hour

// anyEnvironment marks a key that both environments use.
const anyEnvironment = ""

// sections lists every key of the file but the named computers, bound to its field of c.
func (c *Config) sections() []section {
	return []section{{"web", c.Web.fields()}, {"computer", c.Computer.fields()}}
}

type section struct {
	name   string
	fields []field
}

func (w *Web) fields() []field {
	return []field{
		bind("listen", &w.Listen, listenAddress).
			inForm(anyEnvironment, "The host and port for HTTP."),
		bind("socket", &w.Socket, socketPath).
			inForm(anyEnvironment, "The Unix socket of the local commands; blank for the runtime folder."),
		bind("public_url", &w.PublicURL, baseURL).
			inForm(anyEnvironment, "The base of the links given out; blank to derive it from listen."),
		bind("tls_cert", &w.TLSCert, absolutePath).
			inForm(anyEnvironment, "A PEM certificate file; set it with tls_key to serve HTTPS."),
		bind("tls_key", &w.TLSKey, absolutePath).
			inForm(anyEnvironment, "The certificate's PEM key file."),
		bind("api_token", &w.APIToken, bearerToken).
			inForm(anyEnvironment, "The operator's token, which no agent should get; blank to keep a random one in operator.token."),
		bind("api_tokens", &w.APITokens, tokenList).
			inForm(anyEnvironment, "The named tokens, each with its name, sha256, scopes and computers."),
		bind("require_chat_id", &w.RequireChatID, boolean).
			inForm(anyEnvironment, "Refuse tool calls that name no chat."),
		bind("allowed_hosts", &w.AllowedHosts, listOf(hostName)).
			inForm(anyEnvironment, "More Host names to answer to."),
	}
}

func (c *Computer) fields() []field {
	return []field{
		bind("enabled", &c.Enabled, boolean).
			inForm(anyEnvironment, "Whether sessions may start."),
		choice("environment", &c.Environment, Isolated, ExistingSession).
			inForm(anyEnvironment, "A sandboxed desktop for each session, or a person's own."),
		choice("platform", &c.Platform, X11, Wayland).
			inForm(anyEnvironment, "The display system."),
		bind("session_deadline", &c.SessionDeadline, duration(time.Millisecond, year)).
			inForm(anyEnvironment, "How long a session lasts unless an operator renews it."),
		bind("max_sessions", &c.MaxSessions, integer(1, 4096)).
			inForm(Isolated, "How many sessions may run at one time."),
		bind("max_image_edge", &c.MaxImageEdge, integer(minEdge, maxEdge)).
			inForm(anyEnvironment, "A picture with a longer side is scaled down."),
		bind("max_image_pixels", &c.MaxImagePixels, integer(minEdge*minEdge, maxEdge*maxEdge)).
			inForm(anyEnvironment, "A picture with more pixels is scaled down."),
		bind("storage_dir", &c.StorageDir, absolutePath).
			inForm(anyEnvironment, "Where receipts and pictures are kept; a change does not move them."),
		bind("evidence_ttl", &c.EvidenceTTL, duration(0, 10*year)).
			inForm(anyEnvironment, "How long pictures, which can show typed text, are stored; 0 stores none."),
		bind("evidence_max_size", &c.EvidenceMaxSize, byteSize(1<<10)).
			inForm(anyEnvironment, "The most that stored pictures may take together."),
		bind("receipt_ttl", &c.ReceiptTTL, duration(0, 10*year)).
			inForm(anyEnvironment, "How long ended sessions, their receipts and audit entries are kept; 0 keeps them for good."),
		bind("timeline_max_size", &c.TimelineMaxSize, byteSize(mib)).
			inForm(anyEnvironment, "The most that the timelines of all sessions may take together."),
		bind("record_text", &c.RecordText, boolean).
			inForm(anyEnvironment, "Keep typed text, keys, commands, paths and addresses in the timeline. They can hold secrets."),
		choice("provider", &c.Provider, providers...).
			inForm(anyEnvironment, "Where the desktops run."),
		bind("image", &c.Image, imageSource).
			inForm(Isolated, "An OCI layout's folder or a registry reference; blank for the host's own programs."),
		bind("reconnect_grace", &c.ReconnectGrace, duration(0, 24*time.Hour)).
			inForm(anyEnvironment, "How long a remote desktop waits for its daemon after a lost link; 0 ends it at once."),
		group("ssh", &c.SSH, (*SSH).fields).
			inForm(anyEnvironment, "How to reach the other host."),
		bind("command", &c.Command, command).
			inForm(anyEnvironment, "A program and its arguments, whose standard input and output become the worker's."),
		group("kubernetes", &c.Kubernetes, (*Kubernetes).fields).
			inForm(anyEnvironment, "Where and how the cluster runs the desktops."),
		group("microsandbox", &c.Microsandbox, (*Microsandbox).fields).
			inForm(anyEnvironment, "How to run msb."),
		group("vercel", &c.Vercel, (*Vercel).fields).
			inForm(anyEnvironment, "The project that runs the desktops."),
		bind("screen", &c.Screen, screenSize).
			inForm(Isolated, "The desktop's width and height."),
		bind("apps", &c.Apps, mapOf(appName, app)).
			inForm(Isolated, "Programs that a desktop may launch, beside the built-in ones."),
		bind("warm_desktops", &c.WarmDesktops, integer(0, 4096)).
			inForm(Isolated, "How many unused desktops are kept running, for a quick start."),
		bind("max_hold", &c.MaxHold, duration(time.Millisecond, time.Hour)).
			inForm(Isolated, "How long a press step may keep a key or button down."),
		choice("workspace", &c.Workspace, WorkspaceDisposable, WorkspacePersistent, WorkspaceShared).
			inForm(Isolated, "What becomes of /workspace when its session ends."),
		bind("workspace_size", &c.WorkspaceSize, byteSize(64<<10)).
			inForm(Isolated, "The capacity of /workspace, and of one chat's uploads."),
		bind("workspace_seed", &c.WorkspaceSeed, absolutePath).
			inForm(Isolated, "A folder that is copied once into each new workspace."),
		bind("agent_seeds", &c.AgentSeeds, mapOf(agentID, absolutePath)).
			inForm(Isolated, "By an agent's ID, a folder that is copied once to /workspace/ID."),
		bind("skills_dir", &c.SkillsDir, absolutePath).
			inForm(Isolated, "A folder of skills, each a folder with a SKILL.md, which sandboxes get under /mnt/skills/user."),
		group("secrets", &c.Secrets, (*Secrets).fields).
			inForm(Isolated, "The files whose values the shells get."),
		bind("upstreams", &c.Upstreams, mapOf(upstreamName, upstream)).
			inForm(Isolated, "Servers that a sandbox reaches through the daemon, which adds the secret."),
		group("sub_agent", &c.SubAgent, (*SubAgent).fields).
			inForm(Isolated, "The agent program that the tool sub_agent runs in the sandbox."),
		bind("mcp_servers", &c.MCPServers, mapOf(upstreamName, mcpServer)).
			inForm(Isolated, "The MCP servers that a caller may give its sub-agent, each with a URL or a command."),
		bind("network_allow", &c.NetworkAllow, listOf(destination)).
			inForm(Isolated, "The hosts that a sandbox may reach, as host, host:port or *.domain; empty for no network."),
		bind("memory_limit", &c.MemoryLimit, byteSize(16*mib)).
			inForm(Isolated, "The memory of one session."),
		bind("cpu_limit", &c.CPULimit, percentage).
			inForm(Isolated, "The CPU of one session, in percent of a core; needs systemd."),
		bind("task_limit", &c.TaskLimit, integer(16, 1<<22)).
			inForm(Isolated, "The processes and threads of one session."),
		choice("consent", &c.Consent, ConsentAsk, ConsentPreapproved).
			inForm(ExistingSession, "Whether a person must approve each task."),
		bind("display", &c.Display, text).
			inForm(ExistingSession, "The X display to attach to, such as :0."),
		bind("xauthority", &c.Xauthority, absolutePath).
			inForm(ExistingSession, "The file with the display's cookie; blank for no cookie."),
		bind("monitor_names", &c.MonitorNames, listOf(text)).
			inForm(ExistingSession, "The monitors to grant; empty for all."),
		bind("runtime_sudo", &c.RuntimeSudo, boolean).
			inForm(ExistingSession, "Run the worker as desktop_user, through sudo."),
		bind("desktop_user", &c.DesktopUser, text).
			inForm(ExistingSession, "The user whose desktop it is."),
		choice("wayland_backend", &c.WaylandBackend, BackendPortal, BackendWlroots, BackendHyprland).
			inForm(ExistingSession, "On Wayland: portal for GNOME and KDE, wlroots for sway, or hyprland."),
		choice("wayland_release", &c.WaylandRelease, ReleaseCompositor, ReleaseSurvivor).
			inForm(ExistingSession, "Whether a compositor must release held input by itself, or our recovery may."),
		bind("wayland_uid", &c.WaylandUID, optional(integer(0, math.MaxInt32))).
			inForm(ExistingSession, "With runtime_sudo on Wayland, the ID of the desktop's user."),
		bind("wayland_bus_address", &c.WaylandBusAddress, text).
			inForm(ExistingSession, "The desktop's session bus, such as unix:path=/run/user/1000/bus."),
		bind("wayland_display", &c.WaylandDisplay, text).
			inForm(ExistingSession, "The compositor's socket, such as wayland-1."),
		bind("wayland_guardian_binary", &c.WaylandGuardianBinary, absolutePath).
			inForm(ExistingSession, "The guardian program; blank for the installed one."),
	}
}

// need is a key that is valid alone, and broken without another.
type need struct {
	broken     bool
	key, needs string
}

func checkNeeds(section *yamldoc.Node, needs []need) error {
	for _, rule := range needs {
		if !rule.broken {
			continue
		}
		at := section
		for key := range strings.SplitSeq(rule.key, ".") {
			at = at.Get(key)
		}
		p := invalid(at, "needs %s.%s", section.Path, rule.needs).withRemedy("Set %s too, or remove %s.", rule.needs, rule.key)
		p.betweenKeys = true
		if !strings.Contains(rule.needs, ":") { // any value would do, so that is the one to fill in
			p.lacks = yamldoc.JoinPath(section.Path, rule.needs)
		}
		return p
	}
	return nil
}

func (w Web) checkCombinations(section *yamldoc.Node) error {
	return checkNeeds(section, []need{
		{w.TLSCert != "" && w.TLSKey == "", "tls_cert", "tls_key"},
		{w.TLSKey != "" && w.TLSCert == "", "tls_key", "tls_cert"},
	})
}

func (c Computer) checkCombinations(section *yamldoc.Node) error {
	onX11 := c.Platform == X11
	portal := c.WaylandBackend == BackendPortal
	attached := c.Environment == ExistingSession
	reachesPeople := c.Provider == ProviderLocal || c.Provider == ProviderSSH || c.Provider == ProviderCommand
	err := checkNeeds(section, []need{
		{attached && !reachesPeople, "environment", "provider: local, ssh or command"},
		{attached && onX11 && c.Display == "", "environment", "display"},
		{c.Provider == ProviderSSH && c.SSH.Host == "", "provider", "ssh.host"},
		{c.Provider == ProviderCommand && c.Command == nil, "provider", "command"},
		{c.Provider == ProviderMicrosandbox && c.Image == "", "provider", "image"},
		{c.Provider == ProviderVercel && c.Image == "", "provider", "image"},
		{c.Provider == ProviderVercel && c.Vercel.missing() != "", "provider", c.Vercel.missing()},
		{attached && c.RuntimeSudo && c.Provider == ProviderCommand, "runtime_sudo", "provider: local or ssh"},
		{c.RuntimeSudo && onX11 && c.DesktopUser == "", "runtime_sudo", "desktop_user"},
		{c.RuntimeSudo && !onX11 && c.WaylandUID == nil, "runtime_sudo", "wayland_uid"},
		{!onX11 && !c.OnWayland(), "platform", "environment: existing_session"},
		{c.OnWayland() && portal && c.WaylandBusAddress == "", "platform", "wayland_bus_address"},
		{c.OnWayland() && !portal && c.WaylandDisplay == "", "wayland_backend", "wayland_display"},
		{attached && c.HasSecrets(), "secrets", "environment: isolated"},
		{c.Secrets.SOPS != "" && c.Secrets.AgeIdentity == "", "secrets.sops", "secrets.age_identity"},
	})
	if err == nil {
		err = checkNeeds(section, c.subAgentNeeds())
	}
	if err == nil && c.WarmDesktops > c.MaxSessions {
		return invalid(section.Get("warm_desktops"), "must not exceed %s.max_sessions", section.Path)
	}
	return err
}
