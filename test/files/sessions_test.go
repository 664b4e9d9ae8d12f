package files_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

// sessionsOf returns each output's session, which its download must agree with.
func sessionsOf(c rig.Client) map[string]string {
	c.T.Helper()
	sessions := map[string]string{}
	for _, file := range list(c, "/api/outputs/a").Files {
		rig.Equal(c.T, "the header of "+file.Name, fetch(c, file.URL).Header.Get("X-Odin-Session-Id"), file.SessionID)
		sessions[file.Name] = file.SessionID
	}
	return sessions
}

func TestALaterSessionSupersedesForGood(t *testing.T) {
	t.Parallel()
	asEachUser(t, nil, func(t *testing.T, d *rig.Daemon) {
		bash(d.Client, "cd exports; mkdir sub; for name in renamed deleted other sub/renamed; do echo old >$name; done")
		first := d.Session("stop").SessionID
		bash(d.Client, "mkdir exports/sub")
		second := d.Session("status").SessionID
		rig.Equal(t, "before", len(sessionsOf(d.Client)), 4)
		bash(d.Client, "cd exports; tee renamed deleted sub/renamed <<<new; mv renamed final; mv sub/renamed sub/final; rm deleted")
		want := map[string]string{"other": first, "final": second, "sub/final": second}
		rig.Equal(t, "after", sessionsOf(d.Client), want)
		d.Kill()
		d.Launch()
		rig.Equal(t, "after a crash", sessionsOf(d.Client), want)
	})
}

func TestTheArchiveHoldsWhatCanBeReadAndNamesTheRest(t *testing.T) {
	t.Parallel()
	asEachUser(t, nil, func(t *testing.T, d *rig.Daemon) {
		bash(d.Client, "cd exports; mkdir y; echo old | tee x y/f")
		d.Session("stop")
		bash(d.Client, `cd exports; mkdir x; echo new | tee x/f y shut; chmod 0 shut
			python3 -c 'import os
for _ in range(3000): os.mkdir("d"); os.chdir("d")'`)
		contents := unzip(t, d.Call("GET", "/files/a/archive", nil).Raw)
		rig.Contains(t, contents["LEFT-OUT.txt"], `"x"`, `"y/f"`, `"d/d/d`)
		if d.Call("GET", "/files/a/shut", nil).HTTP == 200 { // root reads anything
			rig.Equal(t, "the shut file", contents["shut"], "new\n")
			delete(contents, "shut")
		} else {
			rig.Contains(t, contents["LEFT-OUT.txt"], `"shut"`)
		}
		rig.Equal(t, "the entries", slices.Sorted(maps.Keys(contents)), []string{"LEFT-OUT.txt", "x/f", "y"})
		d.Session("stop")
		output, _ := d.CLI("workspace", "delete", "a")
		rig.Contains(t, output, "Deleted")
		rig.Equal(t, "left on the disk", inTransit(d), 0)
	})
}

func TestTheSecondFormatOpens(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"workspace": "persistent"}) // chats with no database would be a damaged store
	d.Shutdown()
	rig.Must(t, os.CopyFS(filepath.Join(d.Store, "chats"), os.DirFS("testdata/format2")))
	// Git keeps no times.
	kept := filepath.Join(d.Store, "chats/wbcbf3d6cdff692708d5e295c/workspace/exports/kept.txt")
	rig.Must(t, os.Chtimes(kept, time.Time{}, time.Unix(1798227700, 0)))
	d.Launch()
	rig.Equal(t, "in the sandbox", bash(d.Client, "cat exports/kept.txt /mnt/user-data/uploads/in.txt"), "kept\nin")
	rig.Equal(t, "the outputs", sessionsOf(d.Client), map[string]string{"earlier.txt": "first", "kept.txt": "second", "last.txt": "third"})
}
