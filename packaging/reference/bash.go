package reference

import (
	"fmt"
	"strings"

	"github.com/alecthomas/kong"
)

// bashScript takes the program's name, its commands' paths and a case for each command.
const bashScript = `# bash completion for %[1]s

_odin_computerd() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local selected='' word words='' flags='' file_flags='' value_flags=''
	for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
		case ${selected:+$selected }$word in
		%[2]s) selected=${selected:+$selected }$word ;;
		esac
	done
	case $selected in
%[3]s	esac

	# Bash splits --flag=value into three words.
	if [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	elif [[ $current == = ]]; then
		current=''
	fi
	COMPREPLY=()
	if [[ $file_flags == *" $previous "* ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(compgen -f -- "$current")
	elif [[ $value_flags != *" $previous "* ]]; then
		[[ $current == -* ]] && words=$flags
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
	fi
}

complete -F _odin_computerd %[1]s
`

// Bash returns the completion script for bash.
func Bash(app *kong.Application) string {
	var cases strings.Builder
	for _, node := range withSubcommands(app.Node) {
		words, flags, fileFlags, valueFlags := " ", " ", " ", " "
		for _, choice := range choices(node) {
			words += choice.word + " "
		}
		for _, flag := range allFlags(node) {
			name := "--" + flag.Name + " "
			flags += name
			if takesFile(flag) {
				fileFlags += name
			} else if !flag.IsBool() {
				valueFlags += name
			}
		}
		fmt.Fprintf(&cases, "\t%s) words=%s flags=%s file_flags=%s value_flags=%s ;;\n",
			quoted(pathOf(node)), quoted(words), quoted(flags), quoted(fileFlags), quoted(valueFlags))
	}
	return fmt.Sprintf(bashScript, app.Name, strings.Join(quotedPaths(app), " | "), cases.String())
}
