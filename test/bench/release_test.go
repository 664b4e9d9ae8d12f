package bench_test

import (
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"odin-computerd/test/rig"
)

const lastRelease = "834973d"

// buildRelease returns the program of the last release, which it takes from the repository's history.
func buildRelease(b *testing.B) string {
	dir := rig.TempDir(b)
	script := `git -C ../.. archive "$1" | tar -x -C "$2" && make -s -C "$2" build VERSION="$1" && chmod -R a+rX "$2"`
	command := exec.Command("sh", "-c", script, "build", lastRelease, dir)
	command.Stderr = os.Stderr
	rig.Must(b, command.Run())
	return filepath.Join(dir, "bin/odin-computerd")
}

// comparison has each row's figures, of which less is better.
type comparison map[string]timings

func (all comparison) of(row string) timings {
	if all[row] == nil {
		all[row] = timings{}
	}
	return all[row]
}

// BenchmarkBesideTheLastRelease gives both the same work, in turns.
func BenchmarkBesideTheLastRelease(b *testing.B) {
	programs, all := map[string]string{ours: rig.Program, lastRelease: buildRelease(b)}, comparison{}
	serve := func(name string, computer obj) *rig.Daemon {
		d := rig.Configure(b, nil, computer)
		d.Program = programs[name]
		d.Launch()
		d.Client = keptAlive(b, d.Client)
		return d
	}
	for range 3 {
		all.measureSessions(b, map[string]*rig.Daemon{ours: serve(ours, nil), lastRelease: serve(lastRelease, nil)})
		for name := range programs {
			all.measureStarts(b, name, serve(name, nil), serve(name, obj{"warm_desktops": 1}))
			all.measureMany(name, serve(name, nil))
		}
	}
	heading(b)
	for _, row := range slices.Sorted(maps.Keys(all)) {
		now, then := percentile(all[row][ours], 50), percentile(all[row][lastRelease], 50)
		fmt.Printf("    %-46s %8.1f, against %8.1f   %+4.0f%%   n=%d\n", row, now, then, 100*(now/then-1), len(all[row][ours]))
	}
}

// measureSessions takes turns at every round, since the machine's speed drifts by more than the releases differ.
func (all comparison) measureSessions(b *testing.B, daemons map[string]*rig.Daemon) {
	timed := func(name, row, tool string, arguments obj) *rig.Reply {
		reply, took := timedTool(b, daemons[name].Client, tool, arguments)
		all.of(row+", ms").add(name, took)
		return reply
	}
	seen := map[string]*rig.Reply{}
	act := func(name, row string, step obj) {
		timed(name, row, "computer_act", obj{"observation_id": seen[name].ObservationID, "steps": []obj{step}})
	}
	for name, d := range daemons {
		seen[name] = d.Start("receiver")
	}
	memory := all.of("Daemon, worker and guardian at work, MiB")
	for range 40 {
		for name, d := range daemons {
			act(name, "Click, with its picture", seen[name].At(100, 50, obj{"op": "click"}))
			rest()
			timed(name, "Run a command", "bash_tool", obj{"command": "true"})
			seen[name] = timed(name, "Observe", "computer_observe", obj{})
			memory[name] = append(memory[name], usageOf(own(d)...).mib)
		}
	}
	for name, d := range daemons {
		act(name, "Type 1,000 characters", rig.Type(prose))
		rig.Equal(b, "the text", d.Received().Text("notes"), prose)
		for range 7 {
			timed(name, "Stop", "computer_session", obj{"operation": "stop"})
			d.Start("receiver")
		}
		d.Shutdown()
	}
}

func (all comparison) measureStarts(b *testing.B, name string, cold, warm *rig.Daemon) {
	defer cold.Shutdown()
	defer warm.Shutdown()
	for range 7 {
		rig.Eventually(b, "warm desktops", 1, func() int { return warm.Call("GET", "/api/computer", nil).WarmDesktops })
		all.of("Cold start, empty, ms").add(name, timedStart(b, cold.Client, ""))
		all.of("Cold start, with Mousepad, ms").add(name, timedStart(b, cold.Client, "mousepad"))
		all.of("Warm start, empty, ms").add(name, timedStart(b, warm.Client, ""))
	}
}

func (all comparison) measureMany(name string, d *rig.Daemon) {
	defer d.Shutdown()
	const count = 8
	together(count, func(i int) {
		c := d.With("X-Chat-Id", fmt.Sprint(i))
		seen := c.Start("receiver")
		for range 10 {
			seen = work(c, seen)
		}
	})
	memory := all.of("Each of 8 desktops, ours alone, MiB")
	memory[name] = append(memory[name], usageOf(own(d)...).mib/count)
}
