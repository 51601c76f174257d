package main

import (
	"cmp"
	"context"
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

func init() { register(groupLook, fileCommand) }

func fileCommand(a *app) *cobra.Command {
	var output string
	var reveal bool
	cmd := &cobra.Command{
		Use:               "file RUN [FILE_ID]",
		Short:             "List a run's files, or save one",
		Long:              "List a run's files, or save one under its own name. Nothing is overwritten.",
		Example:           "  starter file invoice-1\n  starter file invoice-1 FILE_7f3a9c21",
		Args:              operands,
		ValidArgsFunction: a.completeRuns,
		RunE: func(_ *cobra.Command, args []string) error {
			return a.file(args[0], strings.Trim(optional(args[1:]), "[]"), output, reveal)
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "", "the `PATH` to write, or - for standard output")
	revealFlag(cmd, &reveal)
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

func (a *app) file(run, id, output string, reveal bool) error {
	r, summary, err := a.readRun(run)
	if err != nil {
		return err
	}
	defer r.Close()
	l := lens{ledger: r.Ledger, reveal: reveal}
	switch {
	case summary.Erased:
		return fmt.Errorf("%w, and its files with it", ledger.ErrErased)
	case !l.hasKey():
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
		return exit.Usage(fmt.Errorf("run %s has no file %.80q, or it is noLog and needs --reveal; to list them: %s file %s", run, id, a.self(), run))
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
	pageOf(a.stdout).table("", rows)
	return nil
}

func (a *app) saveFile(f runs.File, path string) error {
	if path == "-" {
		if _, terminal := terminalOf(a.stdout); terminal {
			return exit.Usage(errors.New("a file's bytes could upset the terminal; redirect them, or give -o a path"))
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
	_, err = out.Write(f.Data)
	if err = errors.Join(err, out.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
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

// fileList is a run's files, as a request or a result lists them.
type fileList struct {
	files []runs.File
	more  int
	// command, with an ID, saves one.
	command string
}

// files lists a run's files, beginning with those that the text about names.
func (l lens) files(r *runs.Restorer, run, about string) fileList {
	list := fileList{command: l.self + " file " + run}
	if list.files, list.more = r.Files(about); l.reveal {
		list.command += " --reveal"
	}
	return list
}

func (p page) files(list fileList) {
	for _, f := range list.files {
		p.printf("  %s [%s] is %s. To open it: %s %s\n", p.paint(bold, "File:"), f.ID, escape.Brief(f.String(), 200), list.command, f.ID)
	}
	if list.more > 0 {
		p.printf("  The run has %s more: %s\n", narrate.Counted(list.more, "file"), list.command)
	}
}

// listFiles follows the channels of a run with its files.
func (l lens) listFiles(ctx context.Context, p page, v runstate.View, channels record.Values) error {
	if v.Erased {
		return nil
	}
	r := l.ledger.Restorer(ctx, v.ID, l.audience())
	p.files(l.files(r, v.ID, string(jsonv.Encode(channels))))
	return r.Err()
}
