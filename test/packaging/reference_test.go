package packaging

import (
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// helpCommands returns the commands that --help lists, such as "token create".
func helpCommands(t *testing.T) (commands []string) {
	for _, match := range regexp.MustCompile(`(?m)^  ([a-z]+(?: [a-z]+)?)  `).FindAllStringSubmatch(run(t, rig.Program, "--help"), -1) {
		commands = append(commands, match[1])
	}
	if !slices.Contains(commands, "serve") || !slices.Contains(commands, "token create") {
		t.Fatalf("these are not the commands: %q", commands)
	}
	return commands
}

func TestTheManPageHasEveryCommandAndFlag(t *testing.T) {
	man := exec.Command("man", "--warnings", "--local-file", install(t)+"/share/man/man1/odin-computerd.1.gz")
	var warnings strings.Builder
	man.Env, man.Stderr = append(os.Environ(), "MANWIDTH=200", "LC_ALL=C"), &warnings
	page, err := man.Output()
	rig.Must(t, err)
	rig.Equal(t, "the formatter's warnings", warnings.String(), "")
	for _, command := range helpCommands(t) {
		rig.Contains(t, string(page), "\n       "+command)
		help := run(t, slices.Concat([]string{rig.Program}, strings.Fields(command), []string{"--help"})...)
		rig.Contains(t, string(page), regexp.MustCompile(`--[a-z-]+`).FindAllString(help, -1)...)
	}
}

// Each of these prints what its shell offers for the line in $LINE, given the prefix in $PREFIX.
var completers = map[string][]string{
	"bash": {"--norc", "-c", `source "$PREFIX/share/bash-completion/completions/odin-computerd"
		read -ra COMP_WORDS <<<"$LINE"
		[[ $LINE != *' ' ]] || COMP_WORDS+=('')
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		read -r _ _ function _ < <(complete -p odin-computerd)
		$function
		printf '%s\n' "${COMPREPLY[@]}"`},
	"fish": {"--no-config", "-c", `source $PREFIX/share/fish/vendor_completions.d/odin-computerd.fish
		complete --do-complete $LINE | cut -f1`},
	// Zsh completes only on a terminal, so an inner one gets a Tab, and notes each match that is added.
	"zsh": {"-f", "-c", `zmodload zsh/zpty
		print -r >$HOME/.zshrc 'fpath=($PREFIX/share/zsh/site-functions $fpath)
			autoload compinit && compinit -u -D
			compadd() {
				local -a found
				(( ${@[(I)-[ODA]]} )) || { builtin compadd -O found "$@"; print -rl -- $found >>$HOME/offered }
				builtin compadd "$@"
			}
			comppostfuncs=(exit)
			PS1=ready'
		: >$HOME/offered
		zpty inner zsh -d -i
		zpty -r inner shown '*ready*'
		zpty -w -n inner $LINE$'\t'
		while zpty -r inner shown; do :; done
		cat $HOME/offered`},
}

func TestCompletion(t *testing.T) {
	prefix := install(t)
	var top []string
	for _, command := range helpCommands(t) {
		top = append(top, strings.Fields(command)[0])
	}
	set := func(words []string) []string { return slices.Compact(slices.Sorted(slices.Values(words))) }
	for shell, arguments := range completers {
		t.Run(shell, func(t *testing.T) {
			folder := rig.TempDir(t)
			rig.Must(t, os.WriteFile(folder+"/mine.yaml", nil, 0o600))
			for line, want := range map[string][]string{
				"":                     top,
				"--json token re":      {"revoke"},
				"serve --rec":          {"--recover-only"},
				"token create x --sco": {"--scopes"},
				"completion ":          {"bash", "fish", "zsh"},
				"status --config mi":   {"mine.yaml"},
			} {
				command := exec.Command("timeout", slices.Concat([]string{"30", shell}, arguments)...)
				command.Dir = folder
				command.Env = []string{
					"PATH=" + prefix + "/bin:/usr/bin:/bin", "TERM=dumb",
					"HOME=" + folder, "PREFIX=" + prefix, "LINE=odin-computerd " + line,
				}
				rig.Equal(t, "offered after "+line, set(strings.Fields(output(t, command))), set(want))
			}
		})
	}
}
