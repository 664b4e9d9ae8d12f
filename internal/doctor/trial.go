package doctor

import (
	"context"
	"errors"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/api"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/private"
	"odin-computerd/internal/store"
)

// trialTimeout ends a trial before the panel stops waiting for it.
const trialTimeout = 40 * time.Second

type trial struct {
	Options
	ctx      context.Context
	problems []config.Problem
}

// Try finds the values in after that cannot work, by using each as the daemon would. It leaves nothing behind, captures
// nothing and sends no input. It tries all that the next start would do differently from the running daemon, and of the
// computers only what differs from before. It implements operator.Trial.
func (o Options) Try(ctx context.Context, running, before, after config.Config) []config.Problem {
	ctx, cancel := context.WithTimeout(ctx, trialTimeout)
	defer cancel()
	t := &trial{Options: o, ctx: ctx}
	t.tryWeb(running.Web, after.Web)
	t.tryStore(running.Computer, after.Computer)
	t.tryComputers(before, after)
	t.warnOfChanges(before, after)
	if ctx.Err() != nil { // so what came late was not really tried
		t.passes("", fault.New(fault.InvalidConfig, "the trial ran out of time").WithRemedy("Change fewer computers at once."))
	}
	return t.problems
}

// passes records an error as a problem of the key, and reports whether there was none.
func (t *trial) passes(key string, err error) bool {
	if err != nil {
		t.problems = append(t.problems, config.Problem{Key: key, Message: err.Error(), Remedy: fault.From(err).Remedy})
	}
	return err == nil
}

func (t *trial) warn(key, message, remedy string) {
	t.problems = append(t.problems, config.Problem{Key: key, Message: message, Remedy: remedy, Warning: true})
}

func (t *trial) tryWeb(running, next config.Web) {
	t.tryTLS(next) // also unchanged ones, since the files may have gone
	if next.Listen != running.Listen {
		t.passes("web.listen", tryListen(running.Listen, next.Listen))
	}
	if next.SocketPath() != running.SocketPath() {
		t.passes("web.socket", trySocket(next))
	}
}

func (t *trial) tryTLS(web config.Web) {
	if web.TLSCert == "" {
		return
	}
	hasCert, hasKey := t.passes("web.tls_cert", tryFile(web.TLSCert)), t.passes("web.tls_key", tryFile(web.TLSKey))
	if !hasCert || !hasKey {
		return
	}
	secure, err := api.LoadTLS(web)
	if !t.passes("web.tls_cert", err) {
		return
	}
	if end := secure.Certificates[0].Leaf.NotAfter; end.Before(time.Now()) {
		t.warn("web.tls_cert", "the certificate expired on "+end.Format(time.DateOnly), "Renew it, or clients will refuse the daemon.")
	}
}

func tryListen(running, next string) error {
	host, port, _ := net.SplitHostPort(next)
	ownHost, ownPort, _ := net.SplitHostPort(running)
	if number, _ := net.LookupPort("tcp", port); number == 0 {
		return fault.New(fault.InvalidConfig, "with the port 0, nobody would know where the daemon is").WithRemedy("Choose a free port.")
	}
	if port == ownPort && overlap(host, ownHost) {
		next = net.JoinHostPort(host, "0") // the port is ours, and comes free with the restart
	}
	listener, err := api.ListenTCP(config.Web{Listen: next})
	if err != nil {
		return err
	}
	return listener.Close()
}

// overlap reports whether two hosts cannot both listen on one port.
func overlap(a, b string) bool {
	addressOf := func(host string) netip.Addr {
		resolved, err := net.ResolveTCPAddr("tcp", net.JoinHostPort(host, "0"))
		if err != nil || resolved.IP == nil {
			return netip.IPv4Unspecified()
		}
		return resolved.AddrPort().Addr().Unmap()
	}
	first, second := addressOf(a), addressOf(b)
	return first == second || first.IsUnspecified() || second.IsUnspecified()
}

func trySocket(web config.Web) error {
	path := web.SocketPath()
	const remedy = "Choose a free name in a folder that the daemon's user can write to."
	if web.Socket == "" {
		if err := private.CheckDir(filepath.Dir(path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	if isLocked(api.LockPath(web)) {
		return fault.New(fault.InvalidConfig, "another daemon is running on %s", path).WithRemedy(remedy)
	}
	// A daemon that was killed leaves its socket, and its lock file beside it.
	_, noLock := os.Lstat(api.LockPath(web))
	if info, err := os.Lstat(path); err == nil && (info.Mode().Type() != fs.ModeSocket || noLock != nil) {
		return fault.New(fault.InvalidConfig, "%s exists, and is not a daemon's socket", path).WithRemedy(remedy)
	}
	return tryWriting(filepath.Dir(path))
}

func isLocked(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer file.Close()
	return errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_SH|unix.LOCK_NB), unix.EWOULDBLOCK)
}

// tryWriting makes and removes a file in the folder, or in the nearest one above it that exists.
func tryWriting(dir string) error {
	for {
		if _, err := os.Lstat(dir); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		dir = filepath.Dir(dir)
	}
	file, err := os.CreateTemp(dir, ".odin-trial-")
	if err != nil {
		return fault.New(fault.InvalidConfig, "the daemon cannot write to %s: %v", dir, causeOf(err)).
			WithRemedy("Choose a folder that its user can write to. For the system service, it must be among its unit's ReadWritePaths.")
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}

// causeOf leaves out the operation and the path.
func causeOf(err error) error {
	var pathErr *fs.PathError
	if errors.As(err, &pathErr) {
		return pathErr.Err
	}
	return err
}

func tryFile(path string) error {
	info, err := os.Stat(path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("it is not a file")
	}
	if err == nil {
		err = unix.Access(path, unix.R_OK)
	}
	if err != nil {
		return fault.New(fault.InvalidConfig, "%s cannot be read: %v", path, causeOf(err)).
			WithRemedy("Name a file that the daemon's user may read.")
	}
	return nil
}

func tryFolder(path string) error {
	if _, err := os.ReadDir(path); err != nil {
		return fault.New(fault.InvalidConfig, "%s cannot be read: %v", path, causeOf(err)).
			WithRemedy("Name a folder that the daemon's user may read.")
	}
	return nil
}

func (t *trial) tryStore(running, next config.Computer) {
	const key = "computer.storage_dir"
	inUse, _, _ := config.StorageDir(running) // empty if there is no place for one
	dir, _, err := config.StorageDir(next)
	if dir == inUse || !t.passes(key, err) {
		return
	}
	if isLocked(store.LockPath(dir)) {
		t.passes(key, fault.New(fault.StorageLocked, "another daemon is using the store in %s", dir))
		return
	}
	if err := checkStore(dir); !errors.Is(err, fs.ErrNotExist) && !t.passes(key, err) {
		return
	}
	t.passes(key, tryWriting(dir))
}

const exposedRemedy = "Set web.tls_cert and web.tls_key, or listen on 127.0.0.1."

// warnOfChanges tells what works, but may not be meant.
func (t *trial) warnOfChanges(before, after config.Config) {
	if api.Exposed(after.Web) && !api.Exposed(before.Web) {
		t.warn("web.listen", api.ExposedWarning, exposedRemedy)
	}
	if address := api.BaseURL(after.Web); address != api.BaseURL(before.Web) {
		t.warn("web", "after the restart, the panel and the API are at "+address, "Give your agents that address.")
	}
	old, _, _ := config.StorageDir(before.Computer) // tryStore reports the error
	if dir, _, _ := config.StorageDir(after.Computer); dir != old && store.Exists(old) && !store.Exists(dir) {
		t.warn("computer.storage_dir", "the receipts, holds and files in "+old+" do not move",
			"To keep them, move that folder while the daemon is stopped.")
	}
}
