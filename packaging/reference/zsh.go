package reference

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// zshScript takes the program's name, its commands' paths and a case for each command.
const zshScript = `#compdef %[1]s

local selected='' word context state state_descr line
local -a flags choices
local -A opt_args
for word in "${(@)words[2,CURRENT-1]}"; do
	case "${selected:+$selected }$word" in
	(%[2]s) selected="${selected:+$selected }$word" ;;
	esac
done
case $selected in
%[3]sesac

_arguments $flags '*: :->word' && return
[[ $state == word ]] && _describe command choices
`

var zshEscaper = strings.NewReplacer(`[`, `\[`, `]`, `\]`, `:`, `\:`)

// Zsh returns the completion function for zsh, to be saved on its fpath.
func Zsh(app *kong.Application) string {
	var cases strings.Builder
	for _, node := range withSubcommands(app.Node) {
		fmt.Fprintf(&cases, "(%s)\n", quoted(pathOf(node)))
		for _, choice := range choices(node) {
			fmt.Fprintf(&cases, "\tchoices+=(%s)\n", quoted(choice.word+":"+choice.help))
		}
		for _, flag := range allFlags(node) {
			fmt.Fprintf(&cases, "\tflags+=(%s)\n", quoted(zshFlag(flag)))
		}
		cases.WriteString("\t;;\n")
	}
	return fmt.Sprintf(zshScript, app.Name, strings.Join(quotedPaths(app), "|"), cases.String())
}

func zshFlag(flag *kong.Flag) string {
	help := "[" + zshEscaper.Replace(flag.Help) + "]"
	switch {
	case flag.IsBool():
		return "--" + flag.Name + help
	case takesFile(flag):
		return "--" + flag.Name + "=" + help + ":file:_files"
	}
	return "--" + flag.Name + "=" + help + ":" + flag.Name + ": "
}
