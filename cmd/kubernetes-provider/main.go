// Command kubernetes-provider talks to clusters for odin-computerd. It keeps the
// Kubernetes libraries out of every worker, and out of a daemon that has no cluster.
package main

import (
	"fmt"
	"os"

	"odin-computerd/internal/config"
	"odin-computerd/internal/provider/external"
	"odin-computerd/internal/provider/kube"
)

func main() {
	err := external.Serve(func(computer config.Computer) (external.Served, error) { return kube.New(computer) })
	if err != nil {
		fmt.Fprintln(os.Stderr, "kubernetes-provider:", err)
		os.Exit(1)
	}
}
