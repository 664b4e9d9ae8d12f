package main

import (
	"fmt"

	"github.com/alecthomas/kong"

	"odin-computerd/packaging/reference"
)

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"One of bash, zsh and fish."`
}

func (c completionCommand) Run(parsed *kong.Context) error {
	script := map[string]func(*kong.Application) string{"bash": reference.Bash, "zsh": reference.Zsh, "fish": reference.Fish}[c.Shell]
	_, err := fmt.Print(script(parsed.Model))
	return err
}

// manualCommand prints the man page's source, for the installer.
type manualCommand struct{}

func (manualCommand) Run(parsed *kong.Context) error {
	_, err := fmt.Print(reference.Manual(parsed.Model, version))
	return err
}
