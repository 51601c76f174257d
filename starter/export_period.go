package main

import (
	"errors"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/service/runs"
)

func (a *app) exportPeriod(s runs.Selection, dir string, reveal bool) error {
	if dir == "-" {
		return exit.Usagef("a period is written to a folder; name one with -o")
	}
	l, err := a.site.Ledger(a.ctx)
	if err != nil {
		return err
	}
	out, err := l.ExportPeriod(a.ctx, s, dir, reveal)
	if errors.Is(err, runs.ErrFolder) {
		return exit.Usage(err)
	} else if err != nil {
		return err
	}
	if reveal {
		a.sayf("These capsules disclose the runs' personal data and noLog values.\n")
	}
	if s.Graph != "" {
		a.sayf("Only one graph's runs are exported, so the folder cannot show that none is missing.\n")
	}
	if out.Open > 0 {
		a.sayf("Left out: %s not ended. A run belongs to the period of its seal.\n", narrate.Counted(out.Open, "run"))
	}
	if a.json {
		return a.printJSON(struct {
			runs.Exported
			Folder string `json:"folder"`
		}{out, dir})
	}
	a.sayf("Wrote %s, a checkpoint and a manifest to %s. To check them:\n  %s key --all > attestor.pub\n  %s %s --key attestor.pub\n",
		narrate.Counted(out.Runs, "capsule"), escape.Line(dir), a.self(), a.verifyProgram(), escape.Line(escape.Shell(dir)))
	return nil
}
