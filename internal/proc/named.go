package proc

import (
	"os"
	"slices"
	"strings"
)

// Named returns the living processes of this user that go by one of the names. Any
// process can take any name, so the answer is a hint and grants nothing.
func Named(names ...string) (pids []int) {
	for _, pid := range All() {
		name, _ := os.ReadFile(dirOf(pid) + "/comm")
		if !slices.Contains(names, strings.TrimSuffix(string(name), "\n")) {
			continue
		}
		_, ended := Identify(pid)
		if owner, err := Owner(pid); err == nil && ended == nil && owner == os.Getuid() {
			pids = append(pids, pid)
		}
	}
	return pids
}
