// Command sandbox-worker is `odin-computerd worker` for a sandbox on this machine. It leaves
// out the daemon and its libraries, which would add to each desktop's start and memory.
package main

import (
	"fmt"
	"os"
	"slices"

	"odin-computerd/cmd/internal/sandboxed"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/worker"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "sandbox-worker:", err)
		os.Exit(1)
	}
}

func run(arguments []string) error {
	listens := slices.Equal(arguments, launcher.WorkerArguments(true))
	if !listens && !slices.Equal(arguments, launcher.WorkerArguments(false)) {
		return fmt.Errorf("this program is for odin-computerd to start, and does not take the arguments %q", arguments)
	}
	if err := worker.PrepareProcess(); err != nil {
		return err
	}
	return worker.ServeStdin(listens, sandboxed.Platform{})
}
