package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

func fileCommand(a *app) *cobra.Command {
	var output string
	cmd := &cobra.Command{
		Use:     "file RUN [FILE_ID]",
		Short:   "List a run's files, or save one",
		Long:    "List a run's files, or save one under its own name. Nothing is overwritten.",
		Example: "  starter file invoice-1\n  starter file invoice-1 FILE_7f3a9c21",
		RunE: func(_ *cobra.Command, args []string) error {
			return a.file(args[0], strings.Trim(optional(args[1:]), "[]"), output)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `PATH` to write, or - for standard output")
	a.revealFlag(cmd)
	return cmd
}

// fileEntry is a file in this command's JSON.
type fileEntry struct {
	ID    string `json:"id"`
	Name  string `json:"name"`
	Type  string `json:"type"`
	Size  int    `json:"size"`
	Saved string `json:"saved,omitempty"`
}

func (a *app) file(run, id, output string) error {
	l, summary, err := a.readRun(run)
	if err != nil {
		return err
	}
	switch {
	case summary.Erased:
		return fmt.Errorf("%w, and its files with it", ledger.ErrErased)
	case !l.ledger.CanRestore():
		return home.ErrNoDataKey
	}
	restorer := l.ledger.Restorer(a.ctx, run, l.audience())
	ids := restorer.FileIDs()
	switch {
	case restorer.Err() != nil:
		return restorer.Err()
	case id == "":
		return a.listFiles(restorer, ids)
	case !slices.Contains(ids, id):
		return exit.Usagef("run %s has no file %.80q, or it is noLog and needs --reveal; to list them: %s file %s", run, id, a.self(), run)
	}
	f := restorer.File(id)
	if err := restorer.Err(); err != nil {
		return err
	}
	return a.saveFile(f, cmp.Or(output, f.SafeName()))
}

func (a *app) listFiles(restorer *runs.Restorer, ids []string) error {
	if len(ids) == 0 {
		return a.nothing("The run has no files.")
	}
	var entries []fileEntry
	var rows [][]string
	for _, id := range ids {
		f := restorer.File(id)
		entries, rows = append(entries, fileEntry{ID: id, Name: f.Name, Type: f.Type, Size: len(f.Data)}), append(rows, []string{id, f.String()})
	}
	if err := restorer.Err(); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(entries)
	}
	a.stdout.table("", rows)
	return nil
}

func (a *app) saveFile(f runs.File, path string) error {
	if path == "-" {
		if a.stdout.terminal {
			return exit.Usagef("a file's bytes could upset the terminal; redirect them, or give -o a path")
		}
		_, err := a.stdout.Write(f.Data)
		return err
	}
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		err = fmt.Errorf("%s exists; choose another path with -o", path)
	}
	if err != nil {
		return exit.Usage(err)
	}
	if err := fill(out, f.Data); err != nil {
		return err
	}
	if a.json {
		return a.printJSON(fileEntry{f.ID, f.Name, f.Type, len(f.Data), path})
	}
	a.sayf("Saved %s as %s.\n", escape.Line(f.String()), escape.Line(path))
	if text, _, _ := f.Text(); placeholder.In(text) {
		a.sayf("Secrets and noLog values in it stay masked, as placeholders.\n")
	}
	return nil
}

// files lists some of a run's files, and counts the rest.
func (l lens) files(p page, run string, files []runs.File, more int) {
	command := l.self() + " file " + run
	if l.reveal {
		command += " --reveal"
	}
	for _, f := range files {
		p.printf("  %s [%s] is %s. To open it: %s %s\n", p.paint(bold, "File:"), f.ID, escape.Brief(f.String(), 200), command, f.ID)
	}
	if more > 0 {
		p.printf("  The run has %s more: %s\n", narrate.Counted(more, "file"), command)
	}
}

// filesAfter follows the channels of a run with its files.
func (l lens) filesAfter(p page, v runstate.View, channels record.Values) error {
	if v.Erased {
		return nil
	}
	r := l.ledger.Restorer(l.ctx, v.ID, l.audience())
	files, more := r.Files(string(jsonv.Encode(channels)))
	l.files(p, v.ID, files, more)
	return r.Err()
}
