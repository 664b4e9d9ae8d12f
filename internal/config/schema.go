package config

import (
	"math"
	"time"
)

// formatVersion is the newest format of the file that this release reads.
const formatVersion = 1

const year = 365 * 24 * time.Hour

// anywhere marks a key that both environments use.
const anywhere = ""

// sections lists every key of the file, bound to its field of c.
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
			offer(anywhere, "The host and port for HTTP."),
		bind("socket", &w.Socket, socketPath).
			offer(anywhere, "The Unix socket of the local commands; blank for the runtime folder."),
		bind("public_url", &w.PublicURL, baseURL).
			offer(anywhere, "The base of the links given out; blank to derive it from listen."),
		bind("tls_cert", &w.TLSCert, absolutePath).
			offer(anywhere, "A PEM certificate file; set it with tls_key to serve HTTPS."),
		bind("tls_key", &w.TLSKey, absolutePath).
			offer(anywhere, "The certificate's PEM key file."),
		bind("api_token", &w.APIToken, bearerToken),
		bind("api_tokens", &w.APITokens, tokenList),
		bind("require_chat_id", &w.RequireChatID, boolean).
			offer(anywhere, "Refuse tool calls that name no chat."),
		bind("allowed_hosts", &w.AllowedHosts, listOf(hostName)).
			offer(anywhere, "More Host names to answer to."),
	}
}

func (c *Computer) fields() []field {
	return []field{
		bind("enabled", &c.Enabled, boolean),
		choice("environment", &c.Environment, Isolated, ExistingSession).
			offer(anywhere, "A sandboxed desktop for each session, or a person's own."),
		choice("platform", &c.Platform, X11, Wayland).
			offer(anywhere, "The display system."),
		bind("session_deadline", &c.SessionDeadline, duration(time.Millisecond, year)).
			offer(anywhere, "How long a session lasts unless an operator renews it."),
		bind("max_sessions", &c.MaxSessions, integer(1, 4096)).
			offer(Isolated, "How many sessions may run at one time."),
		bind("max_image_edge", &c.MaxImageEdge, integer(minEdge, maxEdge)).
			offer(anywhere, "A picture with a longer side is scaled down."),
		bind("max_image_pixels", &c.MaxImagePixels, integer(minEdge*minEdge, maxEdge*maxEdge)).
			offer(anywhere, "A picture with more pixels is scaled down."),
		bind("storage_dir", &c.StorageDir, absolutePath).
			offer(anywhere, "Where receipts and pictures are kept; a change does not move them."),
		bind("evidence_ttl", &c.EvidenceTTL, duration(0, 10*year)).
			offer(anywhere, "How long pictures, which can show typed text, are stored; 0 stores none."),
		bind("evidence_max_size", &c.EvidenceMaxSize, byteSize(1<<10)).
			offer(anywhere, "The most that stored pictures may take together."),
		bind("screen", &c.Screen, screenSize).
			offer(Isolated, "The desktop's width and height."),
		bind("apps", &c.Apps, mapOf(appName, app)).
			offer(Isolated, "More applications by name, each with command, env and read_only_paths."),
		bind("warm_desktops", &c.WarmDesktops, integer(0, 4096)).
			offer(Isolated, "How many unused desktops are kept running, for a quick start."),
		bind("max_hold", &c.MaxHold, duration(time.Millisecond, time.Hour)).
			offer(Isolated, "How long a press step may keep a key or button down."),
		choice("workspace", &c.Workspace, WorkspaceDisposable, WorkspacePersistent).
			offer(Isolated, "What becomes of /workspace when its session ends."),
		bind("workspace_size", &c.WorkspaceSize, byteSize(64<<10)).
			offer(Isolated, "The capacity of /workspace, and of one chat's uploads."),
		bind("workspace_seed", &c.WorkspaceSeed, absolutePath).
			offer(Isolated, "A folder that is copied once into each new workspace."),
		bind("network_allow", &c.NetworkAllow, listOf(destination)).
			offer(Isolated, "The hosts that a sandbox may reach, as host, host:port or *.domain; empty for no network."),
		bind("memory_limit", &c.MemoryLimit, byteSize(16*mib)).
			offer(Isolated, "The memory of one session; needs systemd."),
		bind("cpu_limit", &c.CPULimit, percentage).
			offer(Isolated, "The CPU of one session, in percent of a core; needs systemd."),
		bind("task_limit", &c.TaskLimit, integer(16, 1<<22)).
			offer(Isolated, "The processes and threads of one session; needs systemd."),
		choice("consent", &c.Consent, ConsentAsk, ConsentPreapproved).
			offer(ExistingSession, "Whether a person must approve each task."),
		bind("display", &c.Display, text).
			offer(ExistingSession, "The X display to attach to, such as :0."),
		bind("xauthority", &c.Xauthority, absolutePath).
			offer(ExistingSession, "The file with the display's cookie; blank for no cookie."),
		bind("monitor_names", &c.MonitorNames, listOf(text)).
			offer(ExistingSession, "The monitors to grant; empty for all."),
		bind("runtime_sudo", &c.RuntimeSudo, boolean).
			offer(ExistingSession, "Run the worker as desktop_user, through sudo."),
		bind("desktop_user", &c.DesktopUser, text).
			offer(ExistingSession, "The user whose desktop it is."),
		choice("wayland_backend", &c.WaylandBackend, BackendPortal, BackendWlroots, BackendHyprland).
			offer(ExistingSession, "On Wayland: portal for GNOME and KDE, wlroots for sway, or hyprland."),
		choice("wayland_release", &c.WaylandRelease, ReleaseCompositor, ReleaseSurvivor).
			offer(ExistingSession, "Whether a compositor must release held input by itself, or our recovery may."),
		bind("wayland_uid", &c.WaylandUID, optional(integer(0, math.MaxInt32))),
		bind("wayland_bus_address", &c.WaylandBusAddress, text).
			offer(ExistingSession, "The desktop's session bus, such as unix:path=/run/user/1000/bus."),
		bind("wayland_display", &c.WaylandDisplay, text).
			offer(ExistingSession, "The compositor's socket, such as wayland-1."),
		bind("wayland_guardian_binary", &c.WaylandGuardianBinary, absolutePath),
	}
}

// checkCombinations refuses keys that are valid alone but need another.
func (c *Config) checkCombinations(root *node) error {
	web, computer := c.Web, c.Computer
	onX11, portal := computer.Platform == X11, computer.WaylandBackend == BackendPortal
	for _, rule := range []struct {
		broken              bool
		section, key, needs string
	}{
		{web.TLSCert != "" && web.TLSKey == "", "web", "tls_cert", "tls_key"},
		{web.TLSKey != "" && web.TLSCert == "", "web", "tls_key", "tls_cert"},
		{computer.Environment == ExistingSession && onX11 && computer.Display == "", "computer", "environment", "display"},
		{computer.RuntimeSudo && onX11 && computer.DesktopUser == "", "computer", "runtime_sudo", "desktop_user"},
		{computer.RuntimeSudo && !onX11 && computer.WaylandUID == nil, "computer", "runtime_sudo", "wayland_uid"},
		{!onX11 && !computer.OnWayland(), "computer", "platform", "environment: existing_session"},
		{computer.OnWayland() && portal && computer.WaylandBusAddress == "", "computer", "platform", "wayland_bus_address"},
		{computer.OnWayland() && !portal && computer.WaylandDisplay == "", "computer", "wayland_backend", "wayland_display"},
	} {
		if rule.broken {
			at := root.get(rule.section).get(rule.key)
			return at.wrong("needs %s.%s", rule.section, rule.needs).
				fix("Set %s too, or remove %s.", rule.needs, rule.key)
		}
	}
	if computer.WarmDesktops > computer.MaxSessions {
		return root.get("computer").get("warm_desktops").wrong("must not exceed computer.max_sessions")
	}
	return nil
}
