package reference

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// fishPreamble takes the program's name and its commands' paths.
const fishPreamble = `# fish completion for %[1]s

function __odin_computerd_selected
    set -l selected
    for word in (commandline -opc)[2..]
        contains -- (string join -- ' ' $selected $word) %[2]s
        and set -a selected $word
    end
    test "$selected" = "$argv"
end

complete -c %[1]s -f
`

// Fish returns the completion script for fish.
func Fish(app *kong.Application) string {
	var script strings.Builder
	fmt.Fprintf(&script, fishPreamble, app.Name, strings.Join(quotedPaths(app), " "))
	for _, node := range withSubcommands(app.Node) {
		rule := fmt.Sprintf("complete -c %s -n %s", app.Name, quoted("__odin_computerd_selected "+pathOf(node)))
		for _, choice := range choices(node) {
			fmt.Fprintf(&script, "%s -a %s -d %s\n", rule, choice.word, quoted(choice.help))
		}
		for _, flag := range allFlags(node) {
			value := ""
			if takesFile(flag) {
				value = " -r -F"
			} else if !flag.IsBool() {
				value = " -x"
			}
			fmt.Fprintf(&script, "%s -l %s%s -d %s\n", rule, flag.Name, value, quoted(flag.Help))
		}
	}
	return script.String()
}
