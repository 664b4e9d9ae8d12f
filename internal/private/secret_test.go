package private

import (
	"os"
	"slices"
	"sync"
	"testing"

	"golang.org/x/sys/unix"
)

func TestRacersShareOneSecret(t *testing.T) {
	dir, secrets := scratch(t), make([]string, 16)
	var racers sync.WaitGroup
	for i := range secrets {
		racers.Go(func() {
			var err error
			if secrets[i], err = Secret(dir + "/secret"); err != nil {
				t.Error(err)
			}
		})
	}
	racers.Wait()
	if distinct := slices.Compact(secrets); len(distinct) != 1 || len(distinct[0]) != 64 {
		t.Errorf("got %q", distinct)
	}
	if got := listing(t, dir); !slices.Equal(got, []string{"secret -rw-------"}) {
		t.Errorf("left %v", got)
	}
	if other, err := Secret(dir + "/other"); err != nil || other == secrets[0] {
		t.Errorf("a second file gave %q, %v", other, err)
	}
}

func TestUnsafeSecretsAreRefused(t *testing.T) {
	dir := scratch(t)
	must(t, WriteFile(dir+"/good", []byte("secret"), 0o600))
	must(t, WriteFile(dir+"/readable", []byte("secret"), 0o640))
	must(t, WriteFile(dir+"/blank", []byte("\n"), 0o600))
	must(t, WriteFile(dir+"/huge", make([]byte, maxSecretBytes+1), 0o600))
	must(t, os.Symlink("good", dir+"/link"))
	must(t, os.Symlink("absent", dir+"/dangling"))
	must(t, unix.Mkfifo(dir+"/fifo", 0o600))
	before := listing(t, dir)
	for name, says := range map[string]string{
		"readable": "chmod 600", "blank": "is empty", "huge": "too large", "link": "is a symlink",
		"dangling": "is a symlink", "fifo": "not a regular file", "absent/secret": "cannot create",
	} {
		_, err := Secret(dir + "/" + name)
		wantUnsafe(t, err, says)
	}
	if after := listing(t, dir); !slices.Equal(before, after) {
		t.Errorf("%v became %v", before, after)
	}
}

func TestWriteFileReplacesInOneStep(t *testing.T) {
	dir := scratch(t)
	must(t, WriteFile(dir+"/file", []byte("old"), 0o600))
	must(t, os.Link(dir+"/file", dir+"/kept"))
	must(t, WriteFile(dir+"/file", []byte("new"), 0o664))
	for name, want := range map[string]string{"file": "new", "kept": "old"} {
		if got, err := os.ReadFile(dir + "/" + name); string(got) != want {
			t.Errorf("%s holds %q, %v", name, got, err)
		}
	}
	makeDir(t, dir+"/folder", 0o700)
	wantUnsafe(t, WriteFile(dir+"/folder", nil, 0o600), "cannot write")
	if got := listing(t, dir); !slices.Equal(got, []string{"file -rw-rw-r--", "folder drwx------", "kept -rw-------"}) {
		t.Errorf("left %v", got)
	}
}
