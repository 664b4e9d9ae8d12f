// Package layers_test keeps the architecture as docs/architecture.md describes it.
package layers_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "odin-computerd/"

// rows lists the packages under internal/ from the top. None imports from a row above its own.
var rows = [][]string{
	{"doctor", "client"},
	{"api", "panel", "dialect"},
	{"daemon"},
	{"tool", "operator", "workbench"},
	{"session", "once", "profile"},
	{"files", "pool", "preview"},
	{"provider"},
	{"access", "audit", "timeline"},
	{"worker", "guardian"},
	{"store", "launcher", "egress", "image", "secrets", "skills"},
	{"portal"},
	{"x11", "wayland", "atspi", "browser"},
	{"bus", "settle"},
	{"wire", "link", "ledger"},
	{"desktop"},
	{
		"action", "argument", "keymap", "frame", "motion", "config", "private", "proc", "fault", "geom",
		"spelling", "plaintext", "freedesktop",
	},
}

// backEnds are imported only by cmd, and by the back ends listed for each.
var backEnds = map[string][]string{"x11": nil, "wayland": {"portal"}, "portal": nil, "atspi": nil, "browser": nil}

func mayImport(importer, imported string) bool {
	if users, isBackEnd := backEnds[imported]; isBackEnd && imported != importer && !slices.Contains(users, importer) {
		return false
	}
	return rowOf(imported) >= rowOf(importer)
}

func goList(t *testing.T, arguments ...string) []string {
	t.Helper()
	output, err := exec.Command("go", append([]string{"list"}, arguments...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	return strings.Split(strings.TrimSpace(string(output)), "\n")
}

func topFolder(path string) (string, bool) {
	rest, internal := strings.CutPrefix(path, module+"internal/")
	name, _, _ := strings.Cut(rest, "/")
	return name, internal
}

func rowOf(name string) int {
	return slices.IndexFunc(rows, func(row []string) bool { return slices.Contains(row, name) })
}

func TestNoPackageImportsFromAbove(t *testing.T) {
	for _, line := range goList(t, "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"internal/...") {
		paths := strings.Fields(line)
		importer, _ := topFolder(paths[0])
		if rowOf(importer) < 0 {
			t.Errorf("%s has no row", importer)
		}
		for _, path := range paths[1:] {
			imported, internal := topFolder(path)
			if internal && !mayImport(importer, imported) {
				t.Errorf("%s imports %s", paths[0], path)
			}
		}
	}
}

func TestASandboxsWorkerHasNoneOfTheDaemonsLibraries(t *testing.T) {
	imports := goList(t, "-deps", module+"cmd/sandbox-worker")
	if !slices.Contains(imports, module+"internal/worker") {
		t.Fatalf("these are not the worker's imports: %v", imports)
	}
	for _, path := range imports {
		for _, forbidden := range []string{"k8s.io/", "database/", "prometheus/client", "go-containerregistry", "modelcontextprotocol"} {
			if strings.Contains(path, forbidden) {
				t.Errorf("sandbox-worker imports %s", path)
			}
		}
	}
}

func TestTheDaemonHasNoKubernetesLibrary(t *testing.T) {
	imports := goList(t, "-deps", module+"cmd/odin-computerd")
	if !slices.Contains(imports, module+"internal/provider/external") {
		t.Fatalf("these are not the daemon's imports: %v", imports)
	}
	for _, path := range imports {
		if strings.Contains(path, "k8s.io/") {
			t.Errorf("odin-computerd imports %s", path)
		}
	}
}

func TestTheGuardianHasNoHTTPSQLOrImageCode(t *testing.T) {
	imports := goList(t, "-deps", module+"cmd/guardian")
	if !slices.Contains(imports, module+"internal/ledger") {
		t.Fatalf("these are not the guardian's imports: %v", imports)
	}
	for _, path := range imports {
		for _, forbidden := range []string{"net/http", "database/", "image", "compress/", "os/exec", module + "internal/frame"} {
			if strings.HasPrefix(path, forbidden) {
				t.Errorf("the guardian imports %s", path)
			}
		}
	}
}
