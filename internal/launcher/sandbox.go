package launcher

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"syscall"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher/etc"
	"odin-computerd/internal/proc"
)

// nobody is the host user and group of a root daemon's sandboxes. Left as
// root, they would own the host's files and pass the kernel's checks for uid 0.
const nobody = 65534

func isRoot() bool { return os.Geteuid() == 0 }

// SandboxOptions are the caps to ask for, where zero asks for none, and the
// host's files to show beside the system.
type SandboxOptions struct {
	WorkspaceBytes, MemoryBytes int64
	CPUPercent, Tasks           int
	// ReadOnlyPaths appear at their own absolute paths. One that is missing, is
	// closed to the sandbox's host user, or would cover a folder of the
	// sandbox's own is left out.
	ReadOnlyPaths []string
}

// Sandbox launches each worker in a bubblewrap sandbox of its own.
type Sandbox struct {
	options          SandboxOptions
	worker, guardian snapshot
	scope            func() scope
	settings         *etc.Mirror
	mounts           Mounts
	listener         *os.File // nil for a worker that has the daemon on its stdin
	image            imageRoot
}

// NewSandbox starts nothing. Its workers run the programs as they are now,
// even if those are rebuilt later.
func NewSandbox(p Programs, o SandboxOptions) *Sandbox {
	return &Sandbox{
		options:  o,
		worker:   newSnapshot(p.sandboxWorker()),
		guardian: newSnapshot(p.Guardian),
		scope:    sync.OnceValue(func() scope { return tryScope(o) }),
		settings: etc.NewMirror("/", mirrorParent, func() etc.Tree { return ownSettings(o.ReadOnlyPaths) }),
	}
}

// Launch implements Launcher.
func (s *Sandbox) Launch(ctx context.Context, name string) (Process, error) {
	program := workerInside
	if s.image != "" {
		program = ImageDaemon
	}
	return s.Run(ctx, name, append([]string{program}, WorkerArguments(s.listener != nil)...)...)
}

// WorkerArguments returns those that a sandbox's worker is started with.
func WorkerArguments(listens bool) []string {
	if listens {
		return []string{workerCommand, "--listen-stdin"}
	}
	return []string{workerCommand}
}

// Limits implements Launcher. Its first call, or the first launch, tries systemd.
// Where no cgroup caps memory or tasks, the worker does, once its setup has named the same caps.
func (s *Sandbox) Limits() Limits {
	limits := s.scope().limits
	limits.WorkspaceBytes = s.options.WorkspaceBytes
	switch {
	case limits.MemoryBytes > 0:
		limits.MemoryBy = ByCgroup
	case s.options.MemoryBytes > 0:
		limits.MemoryBytes, limits.MemoryBy = s.options.MemoryBytes, ByWatch
	}
	switch {
	case limits.Tasks > 0:
		limits.TasksBy = ByCgroup
	case s.options.Tasks > 0 && proc.CountsTasksByNamespace():
		limits.Tasks, limits.TasksBy = s.options.Tasks, ByRlimit
	case s.options.Tasks > 0:
		limits.Tasks, limits.TasksBy = s.options.Tasks, ByWatch
	}
	return limits
}

// Sees reports whether an absolute path leads to the same file inside as on
// the host. For a symlink, both it and its target must be visible.
func (s *Sandbox) Sees(hostPath string) bool {
	return currentView(s.options.ReadOnlyPaths).sees(hostPath)
}

// Check runs /bin/true in a real sandbox. Its error is a *fault.Error.
func (s *Sandbox) Check(ctx context.Context) error {
	p, err := s.Run(ctx, trialName(), "/bin/true")
	if err == nil {
		defer p.Close()
		defer context.AfterFunc(ctx, p.Kill)()
		<-p.Done()
		err = p.Err()
	}
	if err == nil || fault.Is(err, fault.DesktopUnavailable) {
		return err
	}
	return setupFailed(err.Error())
}

// Run implements Mounter.
func (s *Sandbox) Run(ctx context.Context, name string, command ...string) (Process, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	bwrap, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, bwrapMissing()
	}
	info, infoSource, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer info.Close()

	a := s.layout()
	defer a.closeFiles()
	a.add("--info-fd", a.file(infoSource, nil))
	options, err := a.packed()
	if err != nil {
		return nil, preparationFailed(err)
	}
	cmd := s.command(name, slices.Concat([]string{bwrap}, options, []string{"--"}, command))
	if isRoot() && s.mounts.Folder != "" {
		runThroughStage(cmd, s.mounts)
	}
	cmd.ExtraFiles = a.files
	if s.listener != nil {
		cmd.Stdin = s.listener
	}
	p, err := startSandbox(cmd, info, func(stderr string) error { return diagnose(stderr, bwrap, os.DirFS("/proc/sys")) })
	if err != nil {
		return nil, setupFailed(err.Error())
	}
	infoSource.Close()

	select {
	case <-p.created:
		if s.image == "" {
			go s.refreshSettings(p.Done())
		}
		return p, nil
	case <-p.Done():
		if p.Err() == nil {
			return p, nil
		}
		err = p.Err()
	case <-ctx.Done():
		p.Kill()
		<-p.Done()
		err = fmt.Errorf("launch the sandbox: %w", ctx.Err())
	}
	p.Close()
	return nil, err
}

// command runs argv as the sandbox's host user, in a scope where there is one.
func (s *Sandbox) command(name string, argv []string) *exec.Cmd {
	if scope := s.scope(); scope.usable {
		return scope.command(name, argv...)
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = []string{}
	cmd.SysProcAttr = &syscall.SysProcAttr{}
	if isRoot() {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}
