package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/internal/service/runs"
)

// waitFlags adds the flags of a command that follows a run.
func (a *app) waitFlags(cmd *cobra.Command, noWait *bool) {
	cmd.Flags().BoolVar(noWait, "no-wait", false, "exit 3 when the run needs a person, instead of waiting")
	a.revealFlag(cmd)
}

type runFlags struct {
	input, id, as, key, model string
	sets                      []string
	noWait, detach            bool
}

func runCommand(a *app) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:   "run GRAPH",
		Short: "Start a run and follow it",
		Long: `Start a run and follow it. GRAPH is a file, or the name of a graph that a worker serves.

When the run needs a person, this shows what is asked and how to answer, then waits.
Ctrl-C loses nothing: wait, approve or reject carries the run on.`,
		Example: `  starter run refund.yaml --set ticket='Order A1 arrived broken'
  starter run docqa.yaml --input question.json --model openai:` + catalog.SampleOpenAI + `
  starter run refund --id ticket-4711 --set ticket=@ticket.txt --no-wait --json`,
		Args: filled("input", "id", "as", "key", "model"),
		RunE: func(_ *cobra.Command, args []string) error { return a.run(args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.input, "input", "", "read the channels' values from a JSON or YAML `FILE`, or - for stdin")
	flags.StringArrayVar(&f.sets, "set", nil, "give one channel a value: `K=V`, or K=@FILE (repeatable)")
	flags.StringVar(&f.model, "model", "", "use this `PROVIDER:MODEL` for every model of a graph file")
	f.startFlags(a, cmd)
	return cmd
}

// startFlags adds the flags of a command that starts a run.
func (f *runFlags) startFlags(a *app, cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.id, "id", "", "name the `RUN`; the same command again joins it")
	flags.StringVar(&f.as, "as", "", "the `NAME` of who starts it, and so cannot approve it (default: the OS user)")
	flags.StringVar(&f.key, "key", "", "sign the start with this `SSHKEY`, as a roster requires")
	flags.BoolVar(&f.detach, "detach", false, "return once the run is admitted")
	a.waitFlags(cmd, &f.noWait)
}

func (a *app) run(name string, f runFlags) (err error) {
	start := runs.Start{Graph: name, ID: f.id, As: f.as}
	def, graphs, err := a.site.FindGraph(name, f.model)
	if err := cmp.Or(err, f.check()); err != nil {
		return exit.Usage(err)
	}
	in, err := a.readInput(f.input, f.sets)
	if err == nil && def != nil {
		start.Input, err = in.typed(def.Name, def.Channels)
	}
	if err == nil {
		start.Key, err = a.loadKey(f.key)
	}
	if err != nil {
		return exit.Usage(err)
	}

	s, err := a.site.Open(a.ctx, graphs...)
	if err != nil {
		return err
	}
	if len(graphs) > 0 {
		start.Graph = s.Sources[0]
		a.caution(s, def)
	}
	if def == nil {
		d, err := s.Client.Describe(a.ctx, name)
		if err != nil {
			return err
		}
		if start.Input, err = in.typed(d.Name, d.Channels); err != nil {
			return exit.Usage(err)
		}
	}
	l := lens{a, s.Client.Reader(), s.Client.Ledger()}
	if err := l.canReveal(); err != nil {
		return err
	}
	run, joined, err := s.Client.Start(a.ctx, start)
	if err != nil {
		return err
	}
	if joined {
		a.sayf("That run exists, with the same input, so this joins it.\n")
	}
	return l.watch(s, run).started(start, joined, f)
}

// started follows a run that this command has started or joined, unless it is to detach.
func (w *watcher) started(s runs.Start, joined bool, f runFlags) error {
	if w.starter, w.key = cmp.Or(s.As, runs.OSUser()), s.Key; !f.detach {
		return w.follow(!joined, f.noWait)
	}
	if err := w.join(!joined); err != nil {
		return err
	}
	v, err := w.view(w.ctx, w.state.Next.Run)
	switch {
	case err != nil:
		return err
	case w.json:
		err = w.printJSON(v)
	default:
		w.printf("%s\n", v.ID)
	}
	if v.Sealed && v.Records == 1 { // it was not admitted
		w.stderr.standing(v)
		return exit.Silent(exit.Failed)
	} else if !v.Sealed && !w.session.Outlasts() {
		w.sayf("No worker is running, so the run stands still until one is, or until: %s wait %s\n", w.self(), v.ID)
	} else if !v.Sealed {
		w.sayf("To follow it: %s wait %s\n", w.self(), v.ID)
	}
	return err
}

// caution says what may surprise someone who runs a graph file on an embedded home.
func (a *app) caution(s *launch.Session, def *graph.Definition) {
	if !s.Hosting() {
		a.sayf("Process %d hosts this home, so tools and models get its environment, not this shell's.\n", s.Info().PID)
	}
	_, roster := a.site.Peek()
	for _, line := range catalog.Shortfalls(def, roster) {
		a.sayf("warning: %s\n", escape.Line(line))
	}
}

func (f runFlags) check() error {
	if f.id != "" {
		if err := wire.CheckRunID(f.id); err != nil {
			return fmt.Errorf("--id: %w", err)
		}
	}
	if f.as != "" {
		return checkName(f.as)
	}
	return nil
}

func checkName(name string) error {
	if err := escape.CheckName(name); err != nil {
		return fmt.Errorf("the name after --as %w", err)
	}
	return nil
}

// loadKey gives no signer for no path.
func (a *app) loadKey(path string) (ssh.Signer, error) {
	if path == "" {
		return nil, nil
	}
	return sign.LoadKey(path, a.passphrase)
}

func waitCommand(a *app) *cobra.Command {
	var noWait bool
	cmd := &cobra.Command{
		Use:   "wait RUN",
		Short: "Join a run and follow it",
		Long:  "Join a run and follow it, as run does. With no worker running, this carries the run on.",
		RunE:  func(_ *cobra.Command, args []string) error { return a.wait(args[0], noWait) },
	}
	a.waitFlags(cmd, &noWait)
	return cmd
}

func (a *app) wait(run string, noWait bool) error {
	l, summary, err := a.revealRun(run)
	if err != nil {
		return err
	}
	var s *launch.Session
	if !summary.Sealed {
		if s, err = a.site.Open(a.ctx); err != nil {
			return err
		}
	}
	return l.watch(s, run).follow(false, noWait)
}
