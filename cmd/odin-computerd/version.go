package main

import "fmt"

type versionCommand struct{}

func (versionCommand) Run(g *globals) error {
	g.print(map[string]string{"version": version}, func() { fmt.Println("odin-computerd", version) })
	return nil
}
