package main

import (
	"fmt"
	"net"
	"os"

	"odin-computerd/internal/link"
	"odin-computerd/internal/private"
	"odin-computerd/internal/worker"
)

// workerCommand is what a launcher or a remote host runs. Without flags the daemon is on its stdin and stdout.
type workerCommand struct {
	Listen      string   `xor:"link" and:"tls" help:"Take the daemon's links at this TCP address."`
	DaemonKey   string   `and:"tls" help:"The public key of the one daemon to admit."`
	Websocket   bool     `help:"Take each link inside a WebSocket, where only HTTP reaches that address."`
	ListenStdin bool     `xor:"link" help:"Take the daemon's links from the listening socket on standard input."`
	Unreachable []string `help:"Refuse to run if a connection to this host and port succeeds."`
}

func (c workerCommand) Run() error {
	if err := worker.PrepareProcess(); err != nil {
		return err
	}
	if os.Getpid() == 1 {
		return runAsInit()
	}
	exitIfReachable(c.Unreachable)
	if c.Listen == "" {
		return worker.ServeStdin(c.ListenStdin, platform{})
	}
	listener, err := net.Listen("tcp", c.Listen)
	if err != nil {
		return err
	}
	if c.Websocket {
		listener = link.ListenWebSocket(listener)
	}
	key := link.NewKey(private.NewSecret())
	fmt.Println(key.Announcement())
	worker.Listen(key.Listen(listener, c.DaemonKey), platform{})
	return nil
}
