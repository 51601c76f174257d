package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/home"
)

// groups are those of the help page, in order.
var groups = []struct {
	title    string
	commands []builder
}{
	{"Run", []builder{runCommand, waitCommand, retryCommand, cancelCommand, mcpCommand, tokenCommand}},
	{"Decide", []builder{pendingCommand, approveCommand, rejectCommand, resolveCommand, answerCommand}},
	{"Look", []builder{runsCommand, callsCommand, usageCommand, showCommand, eventsCommand, fileCommand}},
	{"Evidence", []builder{exportCommand, keyCommand, replayCommand, checkpointCommand, auditCommand, eraseCommand, rotateCommand}},
	{"Write graphs", []builder{initCommand, checkCommand, explainCommand, redactCommand}},
}

// A builder makes a command. Its Use line says how its arguments are checked and completed, unless it sets those itself.
type builder func(*app) *cobra.Command

// root calls begin when a command's own code begins. Any error before that is cobra's, about usage.
func (a *app) root(begin func()) *cobra.Command {
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run agent graphs with approvals, redaction and signed evidence",
		Long: `Run agent graphs with approvals, redaction and signed evidence.

With no TEMPORAL_ADDRESS, a Temporal server runs inside the command and keeps its
state in PARAPH_HOME (default .paraph). To begin, try: starter init

Exit codes: 0 done; 1 failed or refused; 2 bad usage or input; 3 waiting for a person.`,
		Version:       launch.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetOut(a.stdout)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write the result as JSON")
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title + ":"})
		for _, build := range group.commands {
			cmd := build(a)
			cmd.GroupID = group.title
			if cmd.Args == nil {
				cmd.Args = operands
			}
			a.completeOperand(cmd)
			run := cmd.RunE
			cmd.RunE = func(cmd *cobra.Command, args []string) error {
				begin()
				return run(cmd, args)
			}
			root.AddCommand(cmd)
		}
	}
	return root
}

// execute runs a command line and returns its exit code.
func (a *app) execute(args []string) int {
	began := false
	root := a.root(func() { began = true })
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(a.ctx)
	a.site.Close()
	switch {
	case exit.IsSilent(err):
	case !began:
		a.complain(err)
		a.sayf("See: %s --help\n", strings.Replace(cmd.CommandPath(), root.Name(), escape.Shell(a.program), 1))
		return exit.BadUsage
	case a.ctx.Err() != nil && errors.Is(err, context.Canceled):
		a.sayf("\nInterrupted.\n")
		return exit.Interrupted
	default:
		err = classify(err)
		a.complain(err)
	}
	return exit.Code(err)
}

// classify marks the errors that are faults in what a command was given.
func classify(err error) error {
	for _, usage := range []error{
		home.ErrKey, mask.ErrValue, home.ErrNoLedger, wire.ErrUnknownRun, home.ErrNoDataKey,
		catalog.ErrUnknownGraph, catalog.ErrBadGraph, wire.ErrBadStart, wire.ErrRunExists,
	} {
		if errors.Is(err, usage) {
			return exit.Usage(err)
		}
	}
	return err
}

// complain leaves a list of errors bare, so that editors can follow its positions.
func (a *app) complain(err error) {
	message := escape.Block(strings.TrimSpace(err.Error()))
	if !strings.Contains(message, "\n") && !errors.As(err, new(graph.Errors)) {
		message = escape.Line(filepath.Base(a.program)) + ": " + message
	}
	a.sayf("%s\n", message)
}

// operands accepts the arguments that a command's Use line names, such as
// "export RUN" or "pending [RUN]", and says which one is missing.
func operands(cmd *cobra.Command, args []string) error {
	names := strings.Fields(cmd.Use)[1:]
	required := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "[") })
	switch {
	case len(args) < len(required):
		return fmt.Errorf("%s needs %s", cmd.Name(), strings.Join(required[len(args):], " and "))
	case len(args) == 1 && len(names) == 1 && args[0] == "":
		return fmt.Errorf("%s was given an empty %s", cmd.Name(), strings.Trim(names[0], "[]"))
	case len(args) > 0 && len(names) == 0:
		return fmt.Errorf("%s takes no arguments", cmd.Name())
	case len(args) > len(names):
		advice := "quote any value that has spaces"
		if cmd.Flags().Lookup("input") != nil {
			advice = "give the input with --input FILE or --set K=V, and " + advice
		} else if cmd.Flags().Lookup("text") != nil {
			advice = "give the answer with --text, and " + advice
		}
		return fmt.Errorf("%s takes only %s, and got %d arguments; %s", cmd.Name(), strings.Join(names, " "), len(args), advice)
	}
	return nil
}

// filled is operands for a command with flags that must not be empty: an unset
// shell variable would otherwise drop a signature or an edit without a word.
func filled(flags ...string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, name := range flags {
			if f := cmd.Flags().Lookup(name); f != nil && f.Changed && f.Value.String() == "" {
				return fmt.Errorf("--%s was given an empty value", name)
			}
		}
		return operands(cmd, args)
	}
}

// optional returns a command's one optional argument, or "".
func optional(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}

// revealFlag adds --reveal to a command that shows a run's values.
func (a *app) revealFlag(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&a.reveal, "reveal", false, "also show noLog values (secrets are never shown)")
}
