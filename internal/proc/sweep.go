package proc

import "time"

const sweepInterval = 2 * time.Millisecond

// Sweep visits a family of processes until visit is done with all of it twice running, since
// a member may fork after it was listed. It reports whether that came about in time.
func Sweep[Member any](timeout time.Duration, family func() []Member, visit func(Member) (done bool)) bool {
	cleanPasses := 0
	for deadline := time.Now().Add(timeout); cleanPasses < 2 && time.Now().Before(deadline); time.Sleep(sweepInterval) {
		cleanPasses++
		for _, member := range family() {
			if !visit(member) {
				cleanPasses = 0
			}
		}
	}
	return cleanPasses == 2
}
