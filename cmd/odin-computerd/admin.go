package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/alecthomas/kong"

	"odin-computerd/internal/action"
	"odin-computerd/internal/api/rest"
	"odin-computerd/internal/client"
	"odin-computerd/internal/config"
	"odin-computerd/internal/operator"
	"odin-computerd/internal/session"
)

// operate calls an admin route and prints its reply.
func operate[Reply any](ctx context.Context, g *globals, route string, request any, show func(Reply)) error {
	daemon, err := g.client()
	if err != nil {
		return err
	}
	reply, err := client.Call[Reply](ctx, daemon, rest.AdminPath+route, request)
	if err == nil {
		g.print(reply, func() { show(reply) })
	}
	return err
}

type statusCommand struct{}

func (statusCommand) Run(ctx context.Context, g *globals) error {
	return operate(ctx, g, "", nil, showStatus)
}

type toggleCommand struct{}

func (toggleCommand) Run(ctx context.Context, g *globals, parsed *kong.Context) error {
	return operate(ctx, g, "/enabled", operator.EnableRequest{Enabled: parsed.Selected().Name == "enable"}, showStatus)
}

type holdCommand struct {
	Session string `arg:"" optional:"" help:"Its ID, as status shows it. The default is every session."`
}

func (c holdCommand) Run(ctx context.Context, g *globals, parsed *kong.Context) error {
	show := func(reply operator.HoldReply) { showSessions(reply.Sessions...) }
	return operate(ctx, g, "/"+parsed.Selected().Name, operator.HoldRequest{SessionID: c.Session}, show)
}

type sessionCommand struct {
	Session string `arg:"" help:"Its ID, as status shows it."`
}

func (c sessionCommand) Run(ctx context.Context, g *globals, parsed *kong.Context) error {
	return operate(ctx, g, "/"+parsed.Selected().Name, operator.SessionRequest{SessionID: c.Session}, showSession)
}

type reconcileCommand struct {
	Session        string `arg:"" help:"Its ID, as status shows it."`
	Acknowledgment string `help:"'release unverified' and the session's ID. You are asked for it otherwise."`
}

func (c reconcileCommand) Run(ctx context.Context, g *globals) error {
	if c.Acknowledgment == "" {
		fmt.Fprintf(os.Stderr, "Check that no key or button is down on the desktop. Then type: %s\n", session.Acknowledgment(c.Session))
		line, _ := bufio.NewReader(os.Stdin).ReadString('\n') // the daemon refuses whatever is not the sentence
		c.Acknowledgment = strings.TrimSpace(line)
	}
	return operate(ctx, g, "/reconcile", operator.ReconcileRequest{SessionID: c.Session, Acknowledgment: c.Acknowledgment}, showSession)
}

func showStatus(status operator.Status) {
	state := "disabled"
	if status.Enabled {
		state = "enabled"
	}
	fmt.Printf("Computer use is %s (%s, version %s).\n", state, status.Environment, status.Version)
	if len(status.PendingRestart) > 0 {
		fmt.Println("Waiting for a restart:", strings.Join(status.PendingRestart, ", "))
	}
	for _, warning := range status.Warnings {
		fmt.Println("Warning:", warning)
	}
	if len(status.Computers) > 1 || len(status.Computers) == 1 && status.Computers[0].Provider != config.ProviderLocal {
		showComputers(status.Computers)
	}
	showSessions(status.Sessions...)
}

func showComputers(computers []session.ComputerView) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "COMPUTER\tPROVIDER\tENVIRONMENT\tWORKSPACE\tSESSIONS\tWARM\tIMAGE")
	for _, c := range computers {
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%d of %d\t%d\t%s\n",
			c.Name, c.Provider, c.Environment, cmp.Or(c.Workspace, "-"), c.LiveSessions, c.MaxSessions, c.WarmDesktops,
			cmp.Or(c.Image, "-"))
	}
	table.Flush()
	fmt.Println()
}

func showSession(view session.View) { showSessions(view) }

// showSessions quotes what agents wrote, so that it cannot control the terminal.
func showSessions(views ...session.View) {
	if len(views) == 0 {
		fmt.Println("No sessions.")
		return
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SESSION\tSTATE\tLEFT\tOWNER\tCHAT\tTASK\tCOMPUTER")
	for _, view := range views {
		state := string(view.State)
		if why := cmp.Or(string(view.Hold), view.EndReason); why != "" {
			state += " (" + why + ")"
		}
		left := "-"
		if view.ExpiresInS != nil {
			left = (time.Duration(*view.ExpiresInS) * time.Second).String()
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%q\t%q\t%s\n", view.SessionID, state, left, view.Owner, view.Chat, view.Task, view.Computer)
	}
	table.Flush()
	for _, view := range views {
		showDiagnostics(view)
		showNextStep(view)
	}
}

// showDiagnostics quotes each line, since a sandbox could have written it.
func showDiagnostics(view session.View) {
	if view.Diagnostics == "" {
		return
	}
	fmt.Printf("The worker of %s failed:\n", view.SessionID)
	for line := range strings.SplitSeq(view.Diagnostics, "\n") {
		fmt.Printf("  %q\n", strings.TrimSpace(line))
	}
}

func showNextStep(view session.View) {
	switch {
	case view.State == action.Quarantined:
		fmt.Printf("%s may have left input held: %s. Run `odin-computerd recover %[1]s`.\n",
			view.SessionID, view.Cleanup.Checks[0].Reason)
	case view.AnswerOnDesktop:
		fmt.Printf("Answer the dialog on the desktop, or run `odin-computerd deny %s`.\n", view.SessionID)
	case view.State == action.AwaitingConsent:
		fmt.Printf("Run `odin-computerd approve %s` or `odin-computerd deny %[1]s`.\n", view.SessionID)
	case view.Hold != "":
		fmt.Printf("That chat can do nothing until you run `odin-computerd resume %s`.\n", view.SessionID)
	}
}
