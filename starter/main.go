// Starter runs Paraph graphs, answers their requests and exports their evidence.
// docs/commands.md describes every command.
package main

import (
	"context"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"

	"github.com/paraph-go/paraph/internal/command/launch"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C lets tool calls in flight finish. A second ends the process.
	context.AfterFunc(ctx, stop)
	a := &app{ctx: ctx, program: os.Args[0], stdin: os.Stdin, stdout: pageOf(os.Stdout), stderr: pageOf(os.Stderr)}
	a.site = launch.NewSite(slog.New(warnings{app: a, said: new(sync.Map)}), a.passphrase)
	os.Exit(a.execute(os.Args[1:]))
}
