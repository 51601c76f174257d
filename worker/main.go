// Worker serves Paraph graphs until it is stopped. With no Temporal address
// configured, it also hosts the server. docs/operations.md describes running it.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal drains. A second ends the process.
	context.AfterFunc(ctx, stop)
	err := command().ExecuteContext(ctx)
	if !exit.IsSilent(err) {
		fmt.Fprintln(os.Stderr, "worker:", escape.Block(err.Error()))
	}
	os.Exit(exit.Code(err))
}

// flags is the command line.
type flags struct {
	port, uiPort   uint16
	exact, exactUI bool
	metrics        string
	json           bool
	logLevel       string
}

func command() *cobra.Command {
	var f flags
	cmd := &cobra.Command{
		Use:   "worker GRAPH|DIR...",
		Short: "Serve graphs until stopped",
		Long: `Serve graphs until stopped.

A DIR serves the graph files directly inside it, except those that another graph
includes. With no TEMPORAL_ADDRESS, the worker also hosts a Temporal server, its
web UI and the approvers' inbox, on this machine only.

SIGTERM or Ctrl-C lets tool calls in flight finish. A second one stops at once.`,
		Example: "  worker examples/refund.yaml\n  TEMPORAL_ADDRESS=temporal:7233 worker graphs/ --metrics :9464 --json",
		Version: launch.Version(),
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return exit.Usagef("name a graph file, or a folder of them, as in: worker examples/refund.yaml")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			f.exact, f.exactUI = cmd.Flags().Changed("port"), cmd.Flags().Changed("ui-port")
			return serve(cmd.Context(), f, args)
		},
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{DisableDefaultCmd: true},
	}
	cmd.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return exit.Usagef("%w; see worker --help", err) })
	cmd.Flags().Uint16Var(&f.port, "port", launch.DefaultPort, "the embedded server's port `N`; 0, or a taken default, picks a free one")
	cmd.Flags().Uint16Var(&f.uiPort, "ui-port", launch.DefaultUIPort, "the embedded web UI's port `N`, likewise")
	cmd.Flags().StringVar(&f.metrics, "metrics", "", "serve /healthz and /metrics on `HOST:PORT`")
	cmd.Flags().BoolVar(&f.json, "json", false, "write the ready line and the log as JSON")
	cmd.Flags().StringVar(&f.logLevel, "log-level", "info", "log from this `LEVEL` up: debug, info, warn or error")
	return cmd
}

func (f flags) logger() (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, exit.Usagef("--log-level takes debug, info, warn or error")
	}
	options := &slog.HandlerOptions{Level: level}
	if f.json {
		return slog.New(slog.NewJSONHandler(os.Stderr, options)), nil
	}
	return slog.New(slog.NewTextHandler(os.Stderr, options)), nil
}
