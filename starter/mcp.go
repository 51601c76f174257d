package main

import (
	"cmp"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/internal/web/gateway"
)

func mcpCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "mcp GRAPH",
		Short: "Serve a graph's tools to an outside agent, over MCP",
		Long: `Serve the tools of a graph's serve node over the Model Context Protocol, on standard input and output.
Put this command in the agent's configuration. Its calls are checked, masked and recorded in one run,
and those that ask wait in starter pending and the inbox.`,
		Example: "  starter init --from .mcp.json\n  starter mcp gateway.yaml",
		Args:    filled("id", "as", "key"),
		RunE:    func(_ *cobra.Command, args []string) error { return a.mcp(args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.id, "id", "", "work in this `RUN` (default: this caller's open run that no other connection holds, or a new one)")
	flags.StringVar(&f.as, "as", "agent", "the `NAME` of who starts the run, and so cannot approve in it")
	flags.StringVar(&f.key, "key", "", "sign the start with this `SSHKEY`, as a roster requires")
	return cmd
}

func (a *app) mcp(name string, f runFlags) error {
	caller := runs.Start{Graph: name, ID: f.id, As: f.as}
	def, graphs, err := a.site.FindGraph(name, "")
	if err = cmp.Or(err, f.check()); err == nil {
		caller.Key, err = a.loadKey(f.key)
	}
	if err != nil {
		return exit.Usage(err)
	}
	// A client that dies must not take the tool calls in flight with it.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	s, err := a.site.Open(a.ctx, graphs...)
	if err != nil {
		return err
	}
	if len(graphs) > 0 {
		caller.Graph = s.Sources[0]
		a.caution(s, def)
	}
	if s.Hosting() {
		a.sayf("This process hosts the worker, so its OS user is inside the boundary: an agent that has a shell as this user can read the keys, " +
			"and approve. Give such an agent the HTTP gateway, from another account or machine.\n")
	}
	settings, _ := a.site.Settings() // Open has checked them
	door := gateway.Stdio{Client: s.Client, Caller: caller, In: a.stdin, Out: os.Stdout, Locks: filepath.Join(settings.Home, "gateway")}
	left, err := door.Serve(a.ctx)
	if err != nil || left == "" {
		return err
	}
	w := lens{a, s.Client.Reader(), s.Client.Ledger()}.watch(s, left)
	if _, err = w.poll(); err == nil {
		err = w.carry()
	}
	return err
}
