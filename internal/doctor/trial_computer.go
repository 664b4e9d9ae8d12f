package doctor

import (
	"context"
	"maps"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/config"
	"odin-computerd/internal/egress"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/image"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/profile"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/attached"
	"odin-computerd/internal/provider/sandbox"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/secrets"
	"odin-computerd/internal/wire"
)

// hostTimeout bounds the wait for another machine, whose silence is only a warning.
const hostTimeout = 10 * time.Second

// The keys that decide whether a desktop starts. The first that has changed is blamed for a failure.
var (
	placeKeys   = []string{"ssh", "command", "kubernetes", "microsandbox", "vercel", "image", "provider", "workspace"}
	sandboxKeys = []string{"memory_limit", "task_limit", "screen", "workspace_size", "environment", "provider", "image"}
	x11Keys     = []string{"display", "xauthority", "monitor_names", "desktop_user", "runtime_sudo", "platform", "environment"}
	waylandKeys = []string{
		"wayland_display", "wayland_bus_address", "wayland_backend", "wayland_uid", "wayland_guardian_binary",
		"runtime_sudo", "platform", "environment",
	}
)

// computerTrial tries what has changed in one computer.
type computerTrial struct {
	*trial
	was, now config.Computer
	changed  []string
}

func (t *trial) tryComputers(before, after config.Config) {
	for _, now := range after.AllComputers() {
		was, err := before.ComputerNamed(now.Name)
		if err != nil {
			was = after.Computer // what a new one inherits is tried there
		}
		earlier := len(t.problems)
		(&computerTrial{t, was, now, config.ChangedKeys(was, now)}).run()
		// An inherited value is wrong only once.
		own := slices.DeleteFunc(t.problems[earlier:], func(p config.Problem) bool {
			return slices.ContainsFunc(t.problems[:earlier], func(other config.Problem) bool { return other.Message == p.Message })
		})
		t.problems = t.problems[:earlier+len(own)]
	}
}

func (t *computerTrial) key(name string) string { return t.now.Section() + "." + name }

// firstChanged returns "" if none of the keys has changed.
func (t *computerTrial) firstChanged(keys ...[]string) string {
	for _, key := range slices.Concat(keys...) {
		if slices.Contains(t.changed, key) {
			return t.key(key)
		}
	}
	return ""
}

func (t *computerTrial) run() {
	earlier := len(t.problems)
	t.tryPaths()
	if len(t.problems) > earlier {
		return
	}
	// The daemon does not start without it, so this is tried even if nothing has changed.
	source, err := t.NewProvider(t.now, volume.New(volume.Options{}))
	if err != nil {
		key := t.firstChanged([]string{"wayland_guardian_binary"}, placeKeys)
		if key == "" {
			key = t.key("provider")
		}
		t.passes(key, err)
		return
	}
	if desktop, is := source.(*attached.Provider); is {
		t.tryAttached(desktop)
		return
	}
	t.trySecrets()
	if t.now.Provider == config.ProviderLocal {
		t.trySandbox()
	} else {
		t.tryHost(source)
	}
}

// tryPaths looks at each file and folder that is newly named, and that the computer uses.
func (t *computerTrial) tryPaths() {
	old := pathsOf(t.was)
	paths := pathsOf(t.now)
	for _, key := range slices.Sorted(maps.Keys(paths)) {
		if named := paths[key]; named.path != "" && named.path != old[key].path {
			t.passes(t.key(key), named.try(named.path))
		}
	}
}

type namedPath struct {
	path string
	try  func(string) error
}

func pathsOf(c config.Computer) map[string]namedPath {
	paths := map[string]namedPath{}
	switch c.Provider {
	case config.ProviderCommand:
		paths["command"] = namedPath{c.Command[0], tryProgram}
	case config.ProviderKubernetes:
		paths["kubernetes.kubeconfig"] = namedPath{c.Kubernetes.Kubeconfig, tryFile}
		paths["kubernetes.pod_template"] = namedPath{c.Kubernetes.PodTemplate, tryFile}
	case config.ProviderMicrosandbox:
		paths["microsandbox.program"] = namedPath{c.Microsandbox.Program, tryProgram}
	case config.ProviderVercel:
		paths["vercel.token_file"] = namedPath{c.Vercel.TokenFile, tryFile}
	}
	if c.Environment != config.Isolated {
		return paths
	}
	paths["workspace_seed"] = namedPath{c.WorkspaceSeed, tryFolder}
	paths["secrets.dotenv"] = namedPath{c.Secrets.Dotenv, tryFile}
	paths["secrets.sops"] = namedPath{c.Secrets.SOPS, tryFile}
	paths["secrets.age_identity"] = namedPath{c.Secrets.AgeIdentity, tryFile}
	paths["skills_dir"] = namedPath{c.SkillsDir, tryFolder}
	for name, upstream := range c.Upstreams {
		paths["upstreams."+name+".secret_file"] = namedPath{upstream.SecretFile, trySecretFile}
	}
	for name, server := range c.MCPServers {
		paths["mcp_servers."+name+".secret_file"] = namedPath{server.SecretFile, trySecretFile}
	}
	for agent, folder := range c.AgentSeeds {
		paths["agent_seeds."+agent] = namedPath{folder, tryFolder}
	}
	return paths
}

func trySecretFile(path string) error {
	if _, err := egress.ReadSecret(config.Upstream{SecretFile: path}); err != nil {
		return fault.New(fault.InvalidConfig, "the secret cannot be used: %v", err).
			WithRemedy("Put the secret into that file, and let the daemon's user read it.")
	}
	return nil
}

func tryProgram(name string) error {
	if _, err := exec.LookPath(name); err != nil {
		return fault.New(fault.InvalidConfig, "the program %.200q is missing, or cannot be run", name).
			WithRemedy("Install it, or give its full path.")
	}
	return nil
}

func (t *computerTrial) trySecrets() {
	if t.now.Secrets != t.was.Secrets && t.now.HasSecrets() {
		_, err := secrets.Load(t.ctx, t.now.Secrets)
		t.passes(t.key("secrets"), err)
	}
}

func (t *computerTrial) tryAttached(desktop *attached.Provider) {
	keys := x11Keys
	if t.now.OnWayland() {
		keys = waylandKeys
	}
	key := t.firstChanged(keys, placeKeys)
	if key == "" {
		return
	}
	if t.now.Provider != config.ProviderLocal {
		t.askHost(key, func(ctx context.Context) error { return t.reach(ctx, desktop) })
		return
	}
	t.passes(key, t.reach(t.ctx, desktop))
}

// reach stops short of the portal's dialog, which is also the consent.
func (t *computerTrial) reach(ctx context.Context, desktop *attached.Provider) error {
	if t.now.OnWayland() {
		_, err := attached.Ask(ctx, desktop, wire.Examine)
		return err
	}
	started, err := attached.Ask(ctx, desktop, wire.Start)
	switch {
	case fault.Is(err, fault.SessionBusy):
		return nil
	case started.Blocker != nil && started.Blocker.Code == fault.UIDMismatch:
		return started.Blocker
	}
	return err
}

func (t *computerTrial) tryHost(source provider.Provider) {
	host, can := source.(interface{ Check(context.Context) error })
	if key := t.firstChanged(placeKeys, sandboxKeys); can && key != "" {
		t.askHost(key, host.Check)
	}
}

// askHost refuses only what can never work, since another machine may be off for now.
func (t *computerTrial) askHost(key string, ask func(context.Context) error) {
	ctx, cancel := context.WithTimeout(t.ctx, hostTimeout)
	defer cancel()
	switch err := ask(ctx); {
	case fault.Is(err, fault.Unsupported), fault.Is(err, fault.InvalidConfig):
		t.passes(key, err)
	case err != nil:
		t.warn(key, "no session could start now: "+err.Error(), fault.From(err).Remedy)
	}
}

func (t *computerTrial) trySandbox() {
	if t.now.Image != "" {
		t.tryImage()
		if key := t.firstChanged([]string{"memory_limit", "task_limit", "screen", "apps", "sub_agent"}); key != "" {
			t.warn(key, "this was not tried, since the image may first have to be unpacked", "Run the checks under Health after saving.")
		}
		return
	}
	programs, err := launcher.FindPrograms("")
	if !t.passes(t.key("provider"), err) {
		return
	}
	bubblewrap := sandbox.NewLauncher(programs, t.now)
	t.tryApps(bubblewrap)
	t.trySubAgent(bubblewrap)
	key := t.firstChanged(sandboxKeys)
	if key == "" {
		return
	}
	start := func(c config.Computer) error { return sandbox.Try(t.ctx, sandbox.NewLauncher(programs, c), c) }
	switch err := start(t.now); {
	case err == nil:
	case start(config.Default().Computer) != nil: // the machine is at fault, and not the value
		t.warn(key, "no desktop starts here, whatever its settings: "+err.Error(), fault.From(err).Remedy)
	default:
		t.passes(key, fault.New(fault.InvalidConfig, "a desktop does not start with these settings: %v", err).
			WithRemedy("Give it more memory and tasks, or a smaller screen."))
	}
}

// tryImage does not unpack it, which can take minutes.
func (t *computerTrial) tryImage() {
	key := t.firstChanged([]string{"image", "provider", "environment"})
	lookUp := func(ctx context.Context) error {
		_, err := image.Source(t.now.Image).Digest(ctx)
		return err
	}
	switch {
	case key == "":
	case filepath.IsAbs(t.now.Image):
		t.passes(t.key("image"), lookUp(t.ctx))
	default:
		t.askHost(t.key("image"), lookUp)
	}
}

func (t *computerTrial) tryApps(bubblewrap *launcher.Sandbox) {
	catalogue := profile.NewCatalogue(t.now.Apps, bubblewrap.Sees)
	for _, name := range slices.Sorted(maps.Keys(t.now.Apps)) {
		app := t.now.Apps[name]
		if reflect.DeepEqual(app, t.was.Apps[name]) {
			continue
		}
		t.tryShowing(bubblewrap, "apps."+name+".read_only_paths", app.ReadOnlyPaths)
		if _, err := catalogue.Find(name); err != nil {
			remedy := "Install it, or add its folder to the read-only paths."
			if strings.Contains(app.Command[0], " ") {
				remedy = "Give the program and each argument by itself, since no shell splits them."
			}
			t.passes(t.key("apps."+name+".command"), fault.New(fault.AppUnavailable, "%v", err).WithRemedy("%s", remedy))
		}
	}
}

func (t *computerTrial) tryShowing(bubblewrap *launcher.Sandbox, key string, paths []string) {
	for _, path := range paths {
		if !bubblewrap.Sees(path) {
			t.passes(t.key(key), fault.New(fault.InvalidConfig, "the sandbox cannot be shown %s", path).
				WithRemedy("Name a path that exists, that the sandbox's user may read, and that covers none of its own folders."))
		}
	}
}

// trySubAgent only warns of a missing program, which a workspace may bring along.
func (t *computerTrial) trySubAgent(bubblewrap *launcher.Sandbox) {
	agent := t.now.SubAgent
	if agent.CLI == "" || t.firstChanged([]string{"sub_agent"}) == "" {
		return
	}
	t.tryShowing(bubblewrap, "sub_agent.read_only_paths", agent.ReadOnlyPaths)
	if !profile.NewCatalogue(nil, bubblewrap.Sees).Has(subAgentProgram(agent)) {
		missing := subAgentMissing(agent)
		t.warn(t.key("sub_agent.program"), missing.Message, missing.Remedy)
	}
}
