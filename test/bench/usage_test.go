package bench_test

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"odin-computerd/test/rig"
)

// usage is what some processes take together.
type usage struct {
	processes, descriptors int
	mib                    float64 // proportional set size
	cpu                    time.Duration
}

func usageOf(pids ...int) (u usage) {
	for _, pid := range pids {
		folder := fmt.Sprintf("/proc/%d/", pid)
		descriptors, _ := os.ReadDir(folder + "fd")
		rollup, _ := os.ReadFile(folder + "smaps_rollup")
		_, pss, _ := strings.Cut(string(rollup), "\nPss:")
		var kib float64
		_, _ = fmt.Sscan(pss, &kib) // one that has ended takes nothing
		u.processes, u.descriptors, u.mib = u.processes+1, u.descriptors+len(descriptors), u.mib+kib/1024
		threads, _ := filepath.Glob(folder + "task/*/schedstat")
		for _, thread := range threads {
			var ran time.Duration
			times, _ := os.ReadFile(thread)
			_, _ = fmt.Sscan(string(times), &ran)
			u.cpu += ran
		}
	}
	return u
}

// family returns the daemon and all that it has started.
func family(d *rig.Daemon) []int {
	pids := []int{d.PID()}
	for _, process := range rig.Descendants(d.PID()) {
		pids = append(pids, process.PID)
	}
	return pids
}

// own returns the daemon, its workers and their guardians.
func own(d *rig.Daemon) []int {
	pids := []int{d.PID()}
	for _, process := range rig.Descendants(d.PID()) {
		if slices.Contains([]string{"odin-computerd", "guardian"}, filepath.Base(process.Argv[0])) {
			pids = append(pids, process.PID)
		}
	}
	return pids
}

func diskMiB(folder string) (mib float64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil {
			mib += float64(info.Size()) / (1 << 20)
		}
		return nil // pictures expire meanwhile
	})
	return mib
}
