package config

import (
	"math"
	"time"
)

// formatVersion is the newest format of the file that this release reads.
const formatVersion = 1

const year = 365 * 24 * time.Hour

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
		bind("listen", &w.Listen, listenAddress),
		bind("socket", &w.Socket, socketPath),
		bind("public_url", &w.PublicURL, baseURL),
		bind("tls_cert", &w.TLSCert, absolutePath),
		bind("tls_key", &w.TLSKey, absolutePath),
		bind("api_token", &w.APIToken, bearerToken),
		bind("api_tokens", &w.APITokens, tokenList),
		bind("require_chat_id", &w.RequireChatID, boolean),
		bind("allowed_hosts", &w.AllowedHosts, listOf(hostName)),
	}
}

func (c *Computer) fields() []field {
	return []field{
		bind("enabled", &c.Enabled, boolean),
		bind("storage_dir", &c.StorageDir, absolutePath),
		bind("environment", &c.Environment, oneOf(Isolated, ExistingSession)),
		bind("platform", &c.Platform, oneOf(X11, Wayland)),
		bind("session_deadline", &c.SessionDeadline, duration(time.Millisecond, year)),
		bind("max_sessions", &c.MaxSessions, integer(1, 4096)),
		bind("max_image_edge", &c.MaxImageEdge, integer(minEdge, maxEdge)),
		bind("max_image_pixels", &c.MaxImagePixels, integer(minEdge*minEdge, maxEdge*maxEdge)),
		bind("evidence_ttl", &c.EvidenceTTL, duration(0, 10*year)),
		bind("evidence_max_size", &c.EvidenceMaxSize, byteSize(1<<10)),
		bind("screen", &c.Screen, screenSize),
		bind("apps", &c.Apps, mapOf(appName, app)),
		bind("warm_desktops", &c.WarmDesktops, integer(0, 4096)),
		bind("max_hold", &c.MaxHold, duration(time.Millisecond, time.Hour)),
		bind("workspace", &c.Workspace, oneOf(WorkspaceDisposable, WorkspacePersistent)),
		bind("workspace_size", &c.WorkspaceSize, byteSize(64<<10)),
		bind("workspace_seed", &c.WorkspaceSeed, absolutePath),
		bind("network_allow", &c.NetworkAllow, listOf(text)),
		bind("memory_limit", &c.MemoryLimit, byteSize(16*mib)),
		bind("cpu_limit", &c.CPULimit, percentage),
		bind("task_limit", &c.TaskLimit, integer(16, 1<<22)),
		bind("consent", &c.Consent, oneOf(ConsentAsk, ConsentPreapproved)),
		bind("display", &c.Display, text),
		bind("xauthority", &c.Xauthority, absolutePath),
		bind("monitor_names", &c.MonitorNames, listOf(text)),
		bind("runtime_sudo", &c.RuntimeSudo, boolean),
		bind("desktop_user", &c.DesktopUser, text),
		bind("wayland_backend", &c.WaylandBackend, oneOf(BackendPortal, BackendWlroots, BackendHyprland)),
		bind("wayland_release", &c.WaylandRelease, oneOf(ReleaseCompositor, ReleaseSurvivor)),
		bind("wayland_uid", &c.WaylandUID, optional(integer(0, math.MaxInt32))),
		bind("wayland_bus_address", &c.WaylandBusAddress, text),
		bind("wayland_display", &c.WaylandDisplay, text),
		bind("wayland_guardian_binary", &c.WaylandGuardianBinary, absolutePath),
	}
}

// checkCombinations refuses keys that are valid alone but need another.
func (c *Config) checkCombinations(root *node) error {
	web, computer := c.Web, c.Computer
	onX11 := computer.Platform == X11
	for _, rule := range []struct {
		broken              bool
		section, key, needs string
	}{
		{web.TLSCert != "" && web.TLSKey == "", "web", "tls_cert", "tls_key"},
		{web.TLSKey != "" && web.TLSCert == "", "web", "tls_key", "tls_cert"},
		{computer.Environment == ExistingSession && onX11 && computer.Display == "", "computer", "environment", "display"},
		{computer.RuntimeSudo && onX11 && computer.DesktopUser == "", "computer", "runtime_sudo", "desktop_user"},
		{computer.RuntimeSudo && !onX11 && computer.WaylandUID == nil, "computer", "runtime_sudo", "wayland_uid"},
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
