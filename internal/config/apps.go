package config

import (
	"strings"
)

// How many keys lie above each name in computer.apps.APP.env.VARIABLE.
const (
	appNameDepth      = 2
	variableNameDepth = 4
)

var (
	appName = matching(`^[\pL\pN][\pL\pN ._+-]{0,63}$`,
		"named with 1 to 64 letters, digits, spaces and . _ + -, starting with a letter or digit")
	variableName = matching(`^[A-Za-z_]\w*$`,
		"named with letters, digits and _, not starting with a digit")
)

func (a *App) fields() []field {
	return []field{
		bind("command", &a.Command, command),
		bind("env", &a.Env, mapOf(variableName, variableValue)),
		bind("read_only_paths", &a.ReadOnlyPaths, listOf(absolutePath)),
	}
}

func app(n *node) (App, error) {
	var a App
	if n.kind == mapping {
		if err := readFields(n, a.fields()); err != nil {
			return App{}, err
		}
	}
	if a.Command == nil {
		return App{}, n.wrong("needs a command").fixText("Add `command: [program, argument]`, indented under the name.")
	}
	return a, nil
}

func command(n *node) ([]string, error) {
	if n.kind == scalar && len(strings.Fields(n.text)) > 1 {
		return nil, n.wrong("must be a list, since no shell splits it").fix("Write it as [program, argument].")
	}
	words, err := listOf(verbatim)(n)
	if err != nil {
		return nil, err
	}
	program := n.asList()[0]
	if strings.HasPrefix(words[0], "~/") {
		words[0], err = absolutePath(program)
	} else {
		words[0], err = text(program)
	}
	return words, err
}

func variableValue(n *node) (string, error) {
	if n.kind == null {
		return "", nil
	}
	return verbatim(n)
}
