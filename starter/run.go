package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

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

func init() {
	register(groupRun, runCommand)
	register(groupRun, waitCommand)
}

type waitFlags struct{ noWait, reveal bool }

func (f *waitFlags) add(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.noWait, "no-wait", false, "exit 3 when the run needs a person, instead of waiting")
	revealFlag(cmd, &f.reveal)
}

func revealFlag(cmd *cobra.Command, reveal *bool) {
	cmd.Flags().BoolVar(reveal, "reveal", false, "also show noLog values (secrets are never shown)")
}

type runFlags struct {
	waitFlags
	input, id, as, key, model string
	sets                      []string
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
		Args:              filled("input", "id", "as", "key", "model"),
		ValidArgsFunction: completeGraphFiles,
		RunE:              func(_ *cobra.Command, args []string) error { return a.run(args[0], f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.input, "input", "", "read the channels' values from a JSON or YAML `FILE`, or - for stdin")
	flags.StringArrayVar(&f.sets, "set", nil, "give one channel a value: `K=V`, or K=@FILE (repeatable)")
	flags.StringVar(&f.id, "id", "", "name the `RUN`; the same ID and input joins it")
	flags.StringVar(&f.as, "as", "", "the `NAME` of who starts it, and so cannot approve it (default: the OS user)")
	flags.StringVar(&f.key, "key", "", "sign the start with this `SSHKEY`, as a roster requires")
	flags.StringVar(&f.model, "model", "", "use this `PROVIDER:MODEL` for every model of a graph file")
	f.add(cmd)
	return cmd
}

func (a *app) run(name string, f runFlags) (err error) {
	start := runs.Start{Graph: name, ID: f.id, As: f.as}
	def, graphs, err := a.findGraph(name, f.model)
	if err != nil {
		return exit.Usage(err)
	}
	if err := f.check(); err != nil {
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

	s, err := a.open(graphs...)
	if err != nil {
		return err
	}
	defer s.Close()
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
	l, err := a.newLens(s.Client.Ledger(), f.reveal)
	if err != nil {
		return err
	}
	run, joined, err := s.Client.Start(a.ctx, start)
	if err != nil {
		return err
	}
	if joined {
		a.sayf("That run exists, with the same input, so this joins it.\n")
	}
	return a.watcher(s, s.Client.Reader(), l, run).follow(!joined, f.noWait)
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

// findGraph returns the graph if it can be read without a server, and its file if one was named.
func (a *app) findGraph(name, model string) (*graph.Definition, []catalog.Origin, error) {
	outside, err := launch.Outside()
	if err != nil {
		return nil, nil, err
	}
	info, missing := os.Stat(name)
	isFile := strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
	switch {
	case isFile && outside:
		return nil, nil, errors.New("with a Temporal address set, GRAPH is the name of a graph that a worker serves, not a file; " +
			"serve the file with worker and give its name, or unset the address to run it here")
	case isFile && missing == nil && info.IsDir():
		return nil, nil, errFolder(name)
	case isFile || !outside && missing == nil && !info.IsDir():
		def, err := graph.Load(name)
		return def, []catalog.Origin{{File: name, Model: model}}, err
	case model != "":
		return nil, nil, errors.New("--model needs a graph file, since a served graph's models are its worker's choice")
	case outside:
		return nil, nil, nil
	}
	s, err := a.settings()
	if err != nil {
		return nil, nil, err
	}
	if _, hosted := launch.Peek(s); hosted {
		return nil, nil, nil
	}
	g, err := launch.Remembered(s, name)
	if errors.Is(err, catalog.ErrUnknownGraph) && missing == nil {
		return nil, nil, errFolder(name)
	}
	if errors.Is(err, catalog.ErrUnknownGraph) {
		return nil, nil, fmt.Errorf("there is no file %s, and %w", name, err)
	}
	if err != nil {
		return nil, nil, err
	}
	return g.Definition, nil, nil
}

func errFolder(name string) error {
	return fmt.Errorf("%s is a folder; name a graph file, such as %s", name, filepath.Join(name, "graph.yaml"))
}

func waitCommand(a *app) *cobra.Command {
	var f waitFlags
	cmd := &cobra.Command{
		Use:               "wait RUN",
		Short:             "Join a run and follow it",
		Long:              "Join a run and follow it, as run does. With no worker running, this carries the run on.",
		Args:              operands,
		ValidArgsFunction: a.completeRuns,
		RunE:              func(_ *cobra.Command, args []string) error { return a.wait(args[0], f) },
	}
	f.add(cmd)
	return cmd
}

func (a *app) wait(run string, f waitFlags) error {
	r, summary, err := a.readRun(run)
	if err != nil {
		return err
	}
	defer r.Close()
	l, err := a.newLens(r.Ledger, f.reveal)
	if err != nil {
		return err
	}
	var s *launch.Session
	if !summary.Sealed {
		if s, err = a.open(); err != nil {
			return err
		}
		defer s.Close()
		// A guest is told which keys its host uses.
		l.ledger = s.Client.Ledger()
	}
	return a.watcher(s, r.Reader, l, run).follow(false, f.noWait)
}
