package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"strings"

	sdkclient "go.temporal.io/sdk/client"
	xterm "golang.org/x/term"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/command/launch"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/telemetry"
	"github.com/paraph-go/paraph/worker/internal/graphdir"
)

func serve(ctx context.Context, f flags, args []string) error {
	logger, err := f.logger()
	if err != nil {
		return err
	}
	s, err := home.SettingsFromEnv()
	if err != nil {
		return exit.Usage(err)
	}
	found, err := graphdir.Find(args)
	if err != nil {
		return exit.Usage(err)
	}
	watch, err := telemetry.Start(ctx, telemetry.Options{Listen: f.metrics, Version: launch.Version(), Logger: logger})
	if err != nil {
		return exit.Usage(err)
	}
	defer watch.Close()

	o := launch.Options{
		Settings: s, Port: int(f.port), UIPort: int(f.uiPort), Exact: f.exact, ExactUI: f.exactUI, Logger: logger, Ask: asker(),
		Engine: engine.Options{Observe: watch.Observe, Masked: watch.Masked}, Interceptors: watch.Interceptors(),
	}
	for _, file := range found.Graphs {
		o.Graphs = append(o.Graphs, catalog.Origin{File: file})
	}
	session, err := launch.Serve(ctx, o)
	if err != nil && ctx.Err() != nil {
		return nil // told to stop, and stopped
	}
	if err != nil {
		return err
	}
	watch.Ready(telemetry.Backends{Ledger: session.Home.Store, Temporal: func(ctx context.Context) error {
		_, err := session.Temporal.CheckHealth(ctx, &sdkclient.CheckHealthRequest{})
		return err
	}})
	logStart(logger, f, found, session)
	if err = announce(f, session, watch.URL()); err == nil {
		select {
		case <-ctx.Done():
		case err = <-session.Failed():
		}
	}
	watch.Drain()
	logger.Info("draining: tool calls in flight will finish")
	session.Close()
	logger.Info("stopped")
	return err
}

func logStart(logger *slog.Logger, f flags, found graphdir.Found, session *launch.Session) {
	for _, skipped := range found.Skipped {
		logger.Info("not served", "file", skipped.File, "why", skipped.Why)
	}
	info, joined := session.Info(), session.Embedded && !session.Hosting()
	if joined {
		logger.Warn("another process hosts this home, and runs these graphs in its own environment until it leaves", "pid", info.PID)
	}
	if (f.exact && f.port != 0 || f.exactUI && f.uiPort != 0) && (joined || !session.Embedded) {
		logger.Warn("--port and --ui-port do not apply, since the server already has its address")
	}
	logger.Info("ready", "version", launch.Version(), "address", info.Address, "namespace", info.Namespace,
		"queue", session.Home.TaskQueue, "graphs", strings.Join(names(session), ","))
}

// names drops the part of each source that tells files of one name apart.
func names(session *launch.Session) []string {
	names := make([]string, len(session.Sources))
	for i, source := range session.Sources {
		names[i], _, _ = strings.Cut(source, "@")
	}
	return names
}

// announce is all that goes to standard output. The inbox's link may hold a token, so it is not logged.
func announce(f flags, session *launch.Session, metrics string) error {
	info := session.Info()
	if f.json {
		line := json.NewEncoder(os.Stdout)
		line.SetEscapeHTML(false)
		return line.Encode(struct {
			Address   string   `json:"address"`
			Namespace string   `json:"namespace"`
			UI        string   `json:"ui"`
			Inbox     string   `json:"inbox"`
			API       string   `json:"api"`
			Metrics   string   `json:"metrics,omitempty"`
			Graphs    []string `json:"graphs"`
		}{info.Address, info.Namespace, info.UI, info.Inbox, info.API, metrics, names(session)})
	}
	text := fmt.Sprintf("Serving %s. Stop with Ctrl-C.\n  Temporal  %s, namespace %s\n", strings.Join(names(session), ", "), info.Address, info.Namespace)
	if metrics != "" {
		metrics += "/metrics"
	}
	for _, link := range [][2]string{{"Web UI", info.UI}, {"Inbox", info.Inbox}, {"API", info.API}, {"Metrics", metrics}} {
		if link[1] != "" {
			text += fmt.Sprintf("  %-8s  %s\n", link[0], link[1])
		}
	}
	_, err := fmt.Print(escape.Block(text))
	return err
}

// asker is nil where there is no terminal.
func asker() func(prompt string) ([]byte, error) {
	stdin := int(os.Stdin.Fd())
	if !xterm.IsTerminal(stdin) {
		return nil
	}
	return func(prompt string) ([]byte, error) {
		fmt.Fprint(os.Stderr, prompt)
		defer fmt.Fprintln(os.Stderr)
		return xterm.ReadPassword(stdin)
	}
}
