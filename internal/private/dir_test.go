package private

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/fault"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scratch(t *testing.T) string {
	t.Helper()
	dir := resolved(t.TempDir())
	must(t, os.Chmod(dir, 0o700))
	return dir
}

func makeDir(t *testing.T, path string, mode uint32) {
	t.Helper()
	must(t, os.Mkdir(path, 0o700))
	must(t, unix.Chmod(path, mode))
}

// listing describes everything under dir, with its mode.
func listing(t *testing.T, dir string) (entries []string) {
	t.Helper()
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && path != dir {
			entries = append(entries, strings.TrimPrefix(path, dir+"/")+" "+info.Mode().String())
		}
		return err
	}))
	return entries
}

func wantUnsafe(t *testing.T, err error, parts ...string) {
	t.Helper()
	if !fault.Is(err, fault.StorageUnsafe) || errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("got %v, want storage_unsafe", err)
	}
	said := err.Error() + " " + fault.From(err).Remedy
	for _, part := range parts {
		if !strings.Contains(said, part) {
			t.Errorf("%q lacks %q", said, part)
		}
	}
}

func TestOnlyEnsureDirCreates(t *testing.T) {
	base := scratch(t)
	if err := CheckDir(base + "/a/b"); !errors.Is(err, fs.ErrNotExist) || !fault.Is(err, fault.StorageUnsafe) {
		t.Errorf("a missing folder gave %v", err)
	}
	if got := listing(t, base); got != nil {
		t.Errorf("CheckDir created %v", got)
	}
	must(t, EnsureDir(base+"/a//b/"))
	must(t, EnsureDir(base+"/a/b"))
	must(t, CheckDir(base+"/a/b"))
	if got := listing(t, base); !slices.Equal(got, []string{"a drwx------", "a/b drwx------"}) {
		t.Errorf("EnsureDir created %v", got)
	}
}

func TestUnsafePathsAreRefusedAndLeftAlone(t *testing.T) {
	base := scratch(t)
	makeDir(t, base+"/good", 0o700)
	makeDir(t, base+"/read able", 0o750)
	makeDir(t, base+"/open", 0o777)
	must(t, os.Symlink("good", base+"/link"))
	must(t, os.Symlink("absent", base+"/dangling"))
	must(t, unix.Mkfifo(base+"/fifo", 0o700))
	before := listing(t, base)
	for path, says := range map[string]string{
		"relative":                                "absolute",
		base + "/link/../new":                     "absolute",
		base + "/read able":                       "chmod 700 '" + base + "/read able'",
		base + "/open/new/dir":                    "chmod go-w " + base + "/open`",
		base + "/link":                            "/link is a symlink",
		base + "/link/new":                        "/link is a symlink",
		base + "/dangling/new":                    "/dangling is a symlink",
		base + "/fifo/new":                        "/fifo is not a folder",
		base + "/new/" + strings.Repeat("x", 256): "255 bytes",
	} {
		wantUnsafe(t, CheckDir(path), says)
		wantUnsafe(t, EnsureDir(path), says)
	}
	if after := listing(t, base); !slices.Equal(before, after) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestStickyAndSetgidAncestorsAreSafe(t *testing.T) {
	for _, mode := range []uint32{0o1777, 0o2755, 0o711} {
		parent := scratch(t) + "/parent"
		makeDir(t, parent, mode)
		if err := EnsureDir(parent + "/store"); err != nil {
			t.Errorf("under mode %o: %v", mode, err)
		}
	}
}

// opened returns a real folder whose recorded owner a test may change, which
// chown would allow only to root.
func opened(t *testing.T, mode uint32) *folder {
	t.Helper()
	path := scratch(t) + "/dir"
	makeDir(t, path, mode)
	f, err := openFolder(unix.AT_FDCWD, path, path)
	must(t, err)
	t.Cleanup(f.close)
	return f
}

func TestAnotherUsersFolderIsRefused(t *testing.T) {
	f := opened(t, 0o700)
	f.stat.Uid++
	wantUnsafe(t, f.checkPrivate(), f.path, "belongs to", "chown")
	f.stat.Mode |= unix.S_ISVTX
	wantUnsafe(t, f.checkAncestor(), f.path, "belongs to")
}

func TestGroupMayWriteOnlyIfItIsTheOwnerAlone(t *testing.T) {
	f := opened(t, 0o775)
	f.stat.Uid, f.stat.Gid = 0, 0 // root has a group of its own
	must(t, f.checkAncestor())
	f.stat.Gid = 1
	wantUnsafe(t, f.checkAncestor(), "chmod go-w")
}

func TestAccessListSpoilsAPrivateGroup(t *testing.T) {
	f := opened(t, 0o775)
	f.stat.Uid, f.stat.Gid = 0, 0
	const version, owner, named, group, mask, others = 2, 0x01, 0x02, 0x04, 0x10, 0x20
	list := binary.LittleEndian.AppendUint32(nil, version)
	for _, tag := range []uint32{owner, named, group, mask, others} {
		list = binary.LittleEndian.AppendUint32(list, tag|7<<16)
		list = binary.LittleEndian.AppendUint32(list, uint32(os.Geteuid()))
	}
	err := unix.Setxattr(f.path, "system.posix_acl_access", list, 0)
	// On a file system without access lists the group stays private.
	if private := f.groupIsOwnerAlone(); private != (err != nil) {
		t.Errorf("private is %v after setting a list gave %v", private, err)
	}
}

func TestHasOtherMember(t *testing.T) {
	ann := &user.User{Username: "ann", Uid: "1000", Gid: "1000"}
	const users = "ann:x:1000:1000::/home/ann:/bin/sh\n"
	for _, c := range []struct {
		groups, users string
		want          bool
	}{
		{"ann:x:1000:\nsudo:x:27:bob\n", users, false},
		{"ann:x:1000:ann\n", users, false},
		{"ann:x:1000:ann,www-data\n", users, true},
		{"ann:x:1000:\n", users + "bob:x:1001:1000::/:/bin/sh\n", true},
	} {
		if got := hasOtherMember(ann, c.groups, c.users); got != c.want {
			t.Errorf("%q, %q: got %v", c.groups, c.users, got)
		}
	}
}

func TestStoreMustBeOutsideTheInstallation(t *testing.T) {
	program, err := os.Executable()
	must(t, err)
	base := scratch(t)
	t.Setenv("HOME", base+"/home")
	makeDir(t, base+"/tmp", 0o1777)
	wantUnsafe(t, CheckOutsideInstallation(filepath.Dir(program)+"/state"), "installation")
	for _, c := range []struct {
		programDir, store string
		refused           bool
	}{
		{"/opt/bin", "/opt/bin", true},
		{"/opt/bin", "/opt/libexec/odin/state", true},
		{"/opt/bin", "/opt/binary", false},
		{"/usr/bin", "/usr/local/state", false},
		{"/tmp", "/tmp/state", false},
		{"/home", "/home/.local/state/odin", false},
		{"/home/bin", "/home/.local/state/odin", false},
		{"/home/bin", "/home/bin/state", true},
	} {
		if err := checkOutside(base+c.store, base+c.programDir); (err != nil) != c.refused {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}

func TestRuntimeDir(t *testing.T) {
	run, uid := scratch(t), max(os.Geteuid(), 1)
	want := func(uid int, dir string) {
		t.Helper()
		if got := runtimeDir(run, uid); got != dir {
			t.Errorf("uid %d: got %s, want %s", uid, got, dir)
		}
	}
	ours, theirs := strconv.Itoa(uid), strconv.Itoa(uid+1)
	want(0, run+"/odin")
	want(uid, "/tmp/odin-"+ours)
	must(t, os.MkdirAll(run+"/user/"+ours, 0o700))
	must(t, os.MkdirAll(run+"/user/"+theirs, 0o700))
	must(t, os.Chown(run+"/user/"+ours, uid, -1))
	want(uid, run+"/user/"+ours+"/odin")
	want(uid+1, "/tmp/odin-"+theirs)
	must(t, os.Mkdir(run+"/odin-computerd", 0o700))
	must(t, os.Chown(run+"/odin-computerd", uid, -1))
	want(uid, run+"/odin-computerd")
	want(uid+1, "/tmp/odin-"+theirs)
	want(0, run+"/odin")
}
