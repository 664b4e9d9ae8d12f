// Package recovery kills, stops and damages the parts of a running session on
// real X servers, and checks who releases and what state is left. Package chaos
// times the releases.
package recovery

import (
	"flag"
	"testing"

	"odin-computerd/test/rig"
)

func TestMain(m *testing.M) {
	// These tests mostly wait out leases, so more of them fit than there are cores.
	_ = flag.Set("test.parallel", "4") // the flag exists, and the command line still overrides it
	rig.Main(m)
}
