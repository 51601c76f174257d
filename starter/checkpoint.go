package main

import (
	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
)

func checkpointCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "checkpoint",
		Short: "Print the signed head of the log of seals, for an auditor to keep",
		Long: `Print the signed head of the log of seals, as a C2SP checkpoint.

Keep it where the ledger's operators cannot change it. Later, "starter audit --since"
proves that no run sealed by now was dropped or rewritten.`,
		Example: "  starter checkpoint > january.checkpoint",
		RunE:    func(*cobra.Command, []string) error { return a.checkpoint() },
	}
}

func (a *app) checkpoint() error {
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	attestor, err := l.Home.Attestor()
	if err != nil {
		return exit.Usage(err)
	}
	head, err := l.Checkpoint(a.ctx)
	if err != nil {
		return err
	}
	signed, err := attestor.SignCheckpoint(head)
	if err != nil {
		return err
	}
	if a.json {
		return a.printJSON(struct {
			Origin     string `json:"origin"`
			Size       int64  `json:"size"`
			Root       string `json:"root"`
			Checkpoint string `json:"checkpoint"`
		}{head.Origin, head.Size, head.Root.String(), signed})
	}
	a.printf("%s", signed)
	return nil
}
