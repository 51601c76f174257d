package main

import (
	"bytes"
	"fmt"
	"io"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func exportCommand(a *app) *cobra.Command {
	var file string
	var reveal bool
	cmd := &cobra.Command{
		Use:   "export [RUN]",
		Short: "Write a run's capsule, or a period's: files that anyone can verify offline",
		Long: `Write a run's capsule: one file that anyone can verify offline, with the attestor's public key.

It reads the ledger, so it works after Temporal has forgotten the run. A run that has
not ended is exported as far as it has come.

With --since, --until or --graph in place of RUN, it fills a new folder with the capsules
of the runs that were sealed in that period, and with the proof that none is missing.`,
		Example: "  starter export refund-1 -o refund-1.json\n  starter key > attestor.pub\n  verify refund-1.json --key attestor.pub\n  starter export --since 2026-01-01 --until 2026-03-31 -o q1",
	}
	selection := selectFlags(cmd, "runs that were sealed")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		switch s, err := selection(); {
		case err != nil:
			return err
		case (len(args) == 0) == (s == runs.Selection{}):
			return exit.Usagef("export needs RUN, or else --since, --until or --graph")
		case len(args) == 0:
			return a.exportPeriod(s, file, reveal)
		}
		return a.export(args[0], file, reveal)
	}
	cmd.Flags().StringVarP(&file, "output", "o", "-", "the `FILE` to write, or - for standard output; for a period, the folder")
	cmd.Flags().BoolVar(&reveal, "reveal", false, "disclose the run's personal data and noLog values (never its secrets)")
	return cmd
}

func (a *app) export(run, file string, reveal bool) error {
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	capsule, err := l.Export(a.ctx, run, reveal)
	if err != nil {
		return err
	}
	erased := capsule.Records[len(capsule.Records)-1].Kind == attest.KindErased
	switch {
	case capsule.Head != nil:
		a.sayf("Run %s has not ended, so this capsule is not sealed.\n", escape.Line(run))
	case erased:
		a.sayf("Run %s was erased, so this capsule holds its chain and no contents.\n", escape.Line(run))
	case reveal:
		a.sayf("This capsule discloses the run's personal data and noLog values, but for any that were erased.\n")
	}
	if file == "-" {
		if a.stdout.terminal {
			var data bytes.Buffer
			_, err := capsule.WriteTo(&data)
			a.printf("%s\n", escape.JSON(data.Bytes()))
			return err
		}
		_, err := capsule.WriteTo(a.stdout)
		return err
	}
	out, err := textfile.Claim(file, func(old io.Reader) error {
		if err := runs.Supersedes(capsule, old); err != nil {
			return fmt.Errorf("%s stays as it is, since %w; give -o another name, or remove the file first", file, err)
		}
		return nil
	})
	if err == nil {
		err = out.Write(capsule, reveal)
	}
	if runs.Damaged(err) {
		return err
	} else if err != nil {
		return exit.Usagef("cannot write the capsule: %w", err)
	}
	if a.json {
		return a.printJSON(struct {
			Run     string `json:"run"`
			File    string `json:"file"`
			Records int    `json:"records"`
			Sealed  bool   `json:"sealed"`
			Erased  bool   `json:"erased"`
		}{run, file, len(capsule.Records), capsule.Head == nil, erased})
	}
	a.sayf("Wrote %d records to %s. To check them:\n  %s key --all > attestor.pub\n  %s %s --key attestor.pub\n",
		len(capsule.Records), escape.Line(file), a.self(), a.verifyProgram(), escape.Shell(file))
	return nil
}

// verifyProgram is the verify command, as someone who typed this program would type it.
func (a *app) verifyProgram() string {
	dir, _ := filepath.Split(a.program)
	return escape.Shell(dir + "verify")
}
