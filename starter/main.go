// Starter runs Paraph graphs, answers their requests and exports their evidence.
// docs/commands.md describes every command.
package main

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first Ctrl-C lets tool calls in flight finish. A second ends the process.
	context.AfterFunc(ctx, stop)
	a := &app{ctx: ctx, program: os.Args[0], stdin: os.Stdin, stdout: os.Stdout, stderr: os.Stderr}
	os.Exit(a.execute(os.Args[1:]))
}
