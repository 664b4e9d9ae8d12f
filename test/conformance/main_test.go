// Package conformance holds every kind of existing desktop to the same promises.
//
// Run by `go test`, it tests X11 and then runs itself inside each desktop of
// lab/run. There, and in lab/guest, LAB_STACK names the desktop.
package conformance

import (
	"bytes"
	"cmp"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

var (
	onlyLab  = flag.String("lab", "", "run only the labs whose name starts with this")
	labTests = flag.String("lab.run", "", "run only these tests in each lab")
	scaled   = flag.Bool("scaled", false, "run the labs at other scales, in place of the usual ones")
)

// stack is one kind of desktop, and what it lets us know.
type stack struct {
	// settings gives the keys of the computer section that attach to it.
	settings func(*rig.Desktop) rig.Obj
	// share plays the person in the desktop's own dialog. It is nil where there is none.
	share func(*testing.T)
	// afterDeath is the release_basis once the guardian has been lost.
	afterDeath string

	tellsPointer, tellsMenus bool
	switchesWindows          bool // a focus step may name a window
	typesAnything            bool
	// needsEverySurvivor says that release is proven only while the worker lives.
	needsEverySurvivor bool
}

// lab is one run of this suite under lab/run.
type lab struct {
	name, stack string
	tests       string   // a pattern for -test.run
	env         []string // such as LAB_MONITORS
	scaled      bool     // it repeats tests at another scale, so only `make qualify` runs it
}

// Each desktop's file adds to these.
var (
	stacks = map[string]stack{}
	labs   []lab
)

var stackName = cmp.Or(os.Getenv("LAB_STACK"), "x11")

// onStack is for a test that is peculiar to some desktops: it is not part of the others' suites.
func onStack(name string, test func(*testing.T), names ...string) {
	for _, each := range names {
		stackTests[each] = append(stackTests[each], testing.InternalTest{Name: name, F: test})
	}
}

var stackTests = map[string][]testing.InternalTest{}

func TestMain(m *testing.M) { rig.Main(m) }

// TestDesktop runs what is peculiar to this one.
func TestDesktop(t *testing.T) {
	if len(stackTests[stackName]) == 0 {
		t.Fatalf("LAB_STACK is %q, which this suite does not know", stackName)
	}
	for _, test := range stackTests[stackName] {
		t.Run(test.Name, test.F)
	}
}

// desktopFault matches a failure that says nothing about the product, after which a lab runs once more.
var desktopFault = regexp.MustCompile(portalCrashed + "|" + windowLost)

func runLabs(t *testing.T) {
	suite := rig.CopySelf(t)
	for _, l := range labs {
		if !strings.HasPrefix(l.name, *onlyLab) || l.scaled != *scaled {
			continue
		}
		t.Run(l.name, func(t *testing.T) {
			output, err := l.run(t, suite)
			if err != nil && desktopFault.Match(output) {
				output, err = l.run(t, suite)
			}
			rig.Must(t, err)
			rig.Equal(t, "a test ran", bytes.Contains(output, []byte("--- PASS")), true)
		})
	}
}

// progressLine matches what would bury a failure: tests that begin or pass, and the log of libeis.
var progressLine = regexp.MustCompile(`(?m)^ *(=== RUN|--- PASS|EIS:).*\n`)

func (l lab) run(t *testing.T, suite string) ([]byte, error) {
	programs := filepath.Dir(suite)
	command := exec.Command("../../lab/run", l.stack, suite, "-test.v",
		"-test.timeout=20m", "-test.run="+cmp.Or(*labTests, l.tests))
	command.Env = append(append(os.Environ(), "LAB_BIND="+programs, "LAB_PROGRAMS="+programs), l.env...)
	output, err := command.CombinedOutput()
	shown := output
	if !testing.Verbose() {
		shown = progressLine.ReplaceAll(output, nil)
	}
	// Marked, so that no tool takes these lines for this run's own.
	t.Logf("\n| %s", bytes.ReplaceAll(bytes.TrimSpace(shown), []byte("\n"), []byte("\n| ")))
	return output, err
}
