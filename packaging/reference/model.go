// Package reference writes the man page and the shells' completion scripts
// from the command line's own model, so that they cannot drift from it.
package reference

import (
	"slices"
	"strings"

	"github.com/alecthomas/kong"
)

// withSubcommands returns node and every visible command below it, parents first.
func withSubcommands(node *kong.Node) []*kong.Node {
	all := []*kong.Node{node}
	for _, child := range subcommands(node) {
		all = append(all, withSubcommands(child)...)
	}
	return all
}

func subcommands(node *kong.Node) []*kong.Node {
	return slices.DeleteFunc(slices.Clone(node.Children), func(child *kong.Node) bool { return child.Hidden })
}

func ownFlags(node *kong.Node) []*kong.Flag {
	return slices.DeleteFunc(slices.Clone(node.Flags), func(flag *kong.Flag) bool { return flag.Hidden })
}

// allFlags includes the inherited ones.
func allFlags(node *kong.Node) []*kong.Flag { return slices.Concat(node.AllFlags(true)...) }

// pathOf returns the words that select a command, such as "token create".
func pathOf(node *kong.Node) string {
	if node.Parent == nil {
		return ""
	}
	return strings.TrimSpace(pathOf(node.Parent) + " " + node.Name)
}

// takesFile follows the program's convention for a flag's placeholder.
func takesFile(flag *kong.Flag) bool { return flag.PlaceHolder == "FILE" }

// choice is a word that may follow a command.
type choice struct{ word, help string }

// choices returns a command's subcommands, or the values of its enumerated arguments.
func choices(node *kong.Node) (all []choice) {
	for _, child := range subcommands(node) {
		all = append(all, choice{child.Name, child.Help})
	}
	for _, argument := range node.Positional {
		if argument.Enum != "" {
			for _, value := range argument.EnumSlice() {
				all = append(all, choice{value, argument.Name})
			}
		}
	}
	return all
}

// quoted makes one word of any text, for all three shells.
func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }

// quotedPaths lists the paths of all commands.
func quotedPaths(app *kong.Application) (paths []string) {
	for _, node := range withSubcommands(app.Node)[1:] {
		paths = append(paths, quoted(pathOf(node)))
	}
	return paths
}
