package bench_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"odin-computerd/test/rig"
)

const playwrightName = "playwright-mcp"

// playwright is @playwright/mcp over stdio, with Debian's Chromium and no window.
type playwright struct {
	b       *testing.B
	session *mcp.ClientSession
	home    string
	cost    *cost
}

func startPlaywright(b *testing.B) *playwright {
	program, err := filepath.Abs("node_modules/@playwright/mcp/cli.js")
	rig.Must(b, err)
	p := &playwright{b: b, home: rig.TempDir(b), cost: new(cost)}
	command := exec.Command("node", program, "--headless", "--isolated", "--no-sandbox", "--executable-path", "/usr/bin/chromium")
	command.Dir, command.Env = p.home, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.home}
	client := mcp.NewClient(&mcp.Implementation{Name: "bench"}, nil)
	p.session, err = client.Connect(b.Context(), &mcp.CommandTransport{Command: command}, nil)
	rig.Must(b, err)
	return p
}

func (p *playwright) close() { _ = p.session.Close() } // the program has ended either way

func (p *playwright) call(tool string, arguments obj) (text string) {
	start := time.Now()
	result, err := p.session.CallTool(p.b.Context(), &mcp.CallToolParams{Name: tool, Arguments: arguments})
	took := time.Since(start)
	rig.Must(p.b, err)
	for _, content := range result.Content {
		if part, isText := content.(*mcp.TextContent); isText {
			text += part.Text
		}
	}
	if result.IsError {
		p.b.Fatalf("%s: %s", tool, text)
	}
	p.cost.add(took, text)
	return text
}

// reference finds an element in a snapshot, as a model would.
func (p *playwright) reference(snapshot, role, name string) string {
	found := regexp.MustCompile(role + ` "` + name + `"[^\n]*\[ref=(\w+)\]`).FindStringSubmatch(snapshot)
	if found == nil {
		p.b.Fatalf("no %s %q in %s", role, name, snapshot)
	}
	return found[1]
}

// cutOff runs the benchmark again with only loopback and an empty environment, and reports what it measured there.
func cutOff(b *testing.B, measure func() costs) {
	const resultVariable = "ODIN_BENCH_RESULT"
	if file := os.Getenv(resultVariable); file != "" {
		rig.RequireOnlyLoopback(b)
		data, _ := json.Marshal(measure()) // plain data cannot fail
		rig.Must(b, os.WriteFile(file, data, 0o600))
		return
	}
	self, err := os.Executable()
	rig.Must(b, err)
	file := filepath.Join(rig.TempDir(b), "costs.json")
	command := exec.Command("bwrap", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/",
		self, "-test.timeout=10m", "-test.run=^$", "-test.benchtime=1x", "-test.bench=^"+b.Name()+"$")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), resultVariable + "=" + file, "LAB_PROGRAMS=" + filepath.Dir(rig.Program)}
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("in its own network: %v\n%s", err, output)
	}
	data, err := os.ReadFile(file)
	rig.Must(b, err)
	var measured costs
	rig.Must(b, json.Unmarshal(data, &measured))
	measured.report(b)
}
