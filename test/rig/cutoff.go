package rig

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const outerNetworkVariable = "ODIN_TEST_OUTER_NETWORK"

func network(t *testing.T) string {
	name, err := os.Readlink("/proc/self/ns/net")
	Must(t, err)
	return name
}

// IsCutOff reports whether RerunCutOff runs this test.
func IsCutOff(t *testing.T) bool {
	t.Helper()
	if outer := os.Getenv(outerNetworkVariable); outer == "" || outer == network(t) {
		return false
	}
	RequireOnlyLoopback(t)
	return true
}

// RerunCutOff runs the test again in a network of its own, with more arguments for bubblewrap and more variables.
func RerunCutOff(t *testing.T, limit time.Duration, arguments []string, env ...string) {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	command := exec.Command("bwrap", slices.Concat([]string{"--unshare-net", "--die-with-parent"}, arguments,
		[]string{"--ro-bind", self, self, self, "-test.timeout=" + limit.String(), "-test.v", "-test.run=^" + t.Name() + "$"})...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), outerNetworkVariable + "=" + network(t), "LAB_PROGRAMS=" + filepath.Dir(Program)}
	command.Env = append(command.Env, env...)
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in its own network: %v\n%s", err, output)
	}
}

// RequireOnlyLoopback fails a test that should have a network to itself, and may have a route out.
func RequireOnlyLoopback(t testing.TB) {
	t.Helper()
	interfaces, err := net.Interfaces()
	Must(t, err)
	for _, one := range interfaces {
		if one.Flags&net.FlagUp != 0 && one.Flags&net.FlagLoopback == 0 {
			t.Fatalf("the interface %s may lead out", one.Name)
		}
	}
}
