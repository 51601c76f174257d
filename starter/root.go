package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// The groups of the help page, in order.
const (
	groupRun      = "Run"
	groupDecide   = "Decide"
	groupLook     = "Look"
	groupEvidence = "Evidence"
	groupAuthor   = "Write graphs"
)

var groups = []string{groupRun, groupDecide, groupLook, groupEvidence, groupAuthor}

type registration struct {
	group string
	build func(*app) *cobra.Command
}

var registered []registration

// register adds a command. Each command's file calls it from init.
func register(group string, build func(*app) *cobra.Command) {
	registered = append(registered, registration{group, build})
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "starter",
		Short: "Run agent graphs with approvals, redaction and signed evidence",
		Long: `Run agent graphs with approvals, redaction and signed evidence.

With no TEMPORAL_ADDRESS, a Temporal server runs inside the command and keeps its
state in PARAPH_HOME (default .paraph). To begin, try: starter init

Exit codes: 0 done; 1 failed or refused; 2 bad usage or input; 3 waiting for a person.`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetIn(a.stdin)
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.PersistentFlags().BoolVar(&a.json, "json", false, "write the result as JSON")
	for _, group := range groups {
		root.AddGroup(&cobra.Group{ID: group, Title: group + ":"})
	}
	for _, r := range registered {
		cmd := r.build(a)
		cmd.GroupID = r.group
		root.AddCommand(cmd)
	}
	return root
}

// execute runs a command line and returns its exit code.
func (a *app) execute(args []string) int {
	root, began := a.root(), false
	onBegin(root, func() { began = true })
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(a.ctx)
	if a.home != nil {
		_ = a.home.Close() // every write was durable when it returned
	}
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

// onBegin calls f when a command's own code begins. Any error before that is cobra's, about usage.
func onBegin(cmd *cobra.Command, f func()) {
	if run := cmd.RunE; run != nil {
		cmd.RunE = func(cmd *cobra.Command, args []string) error {
			f()
			return run(cmd, args)
		}
	}
	for _, sub := range cmd.Commands() {
		onBegin(sub, f)
	}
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

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
