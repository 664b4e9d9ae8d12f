package launcher

import (
	"os"
	"path/filepath"
	"testing"
)

func TestANamedGuardianIsOneThatNobodyElseCanReplace(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(err)
	must(os.Chmod(dir, 0o755))
	place := func(folder string, folderMode os.FileMode, name string, mode os.FileMode) string {
		path := filepath.Join(dir, folder, name)
		must(os.Mkdir(filepath.Dir(path), 0o700))
		must(os.Chmod(filepath.Dir(path), folderMode))
		must(os.WriteFile(path, nil, 0o700))
		must(os.Chmod(path, mode))
		return path
	}
	must(os.Symlink("/bin/sh", dir+"/guardian"))
	for path, admitted := range map[string]bool{
		place("good", 0o755, "guardian", 0o755):     true,
		place("open", 0o777, "guardian", 0o755):     false,
		place("writable", 0o755, "guardian", 0o775): false,
		place("other", 0o755, "sh", 0o755):          false,
		dir + "/guardian":                           false,
		dir + "/missing/guardian":                   false,
	} {
		if programs, err := FindPrograms(path); (err == nil) != admitted || admitted && programs.Guardian != path {
			t.Errorf("%s: got %+v, %v", path, programs, err)
		}
	}
}
