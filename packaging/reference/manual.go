package reference

import (
	_ "embed"
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// manualFrame takes the version, the summary, the common options and the commands.
//
//go:embed manual.roff
var manualFrame string

var roffEscaper = strings.NewReplacer(`\`, `\e`, `-`, `\-`, `'`, `\(aq`, `"`, `\(dq`)

// roff keeps text from being read as a request or an escape.
func roff(text string) string { return `\&` + roffEscaper.Replace(text) }

// Manual returns the man page's source.
func Manual(app *kong.Application, version string) string {
	var commands strings.Builder
	group := ""
	for _, top := range subcommands(app.Node) {
		if top.Group != nil && top.Group.Title != group {
			group = top.Group.Title
			fmt.Fprintf(&commands, ".SS %s\n", roff(group))
		}
		for _, node := range withSubcommands(top) {
			if node.Leaf() {
				commands.WriteString(commandEntry(node))
			}
		}
	}
	return fmt.Sprintf(manualFrame, roff(version), roff(app.Help), flagEntries(app.Node), commands.String())
}

func commandEntry(node *kong.Node) string {
	usage, details := "", ""
	for _, argument := range node.Positional {
		usage += " " + argument.Summary()
		if argument.Help != "" {
			details += entry(`\fI`+roff(argument.Summary())+`\fR`, argument.Help)
		}
	}
	if details += flagEntries(node); details != "" {
		details = ".RS\n" + details + ".RE\n"
	}
	return entry(`\fB`+roff(pathOf(node))+`\fI`+roff(usage)+`\fR`, node.Help) + details
}

func flagEntries(node *kong.Node) (entries string) {
	for _, flag := range ownFlags(node) {
		entries += entry(`\fB`+roff(flag.String())+`\fR`, flag.Help)
	}
	return entries
}

func entry(heading, help string) string { return ".TP\n" + heading + "\n" + roff(help) + "\n" }
