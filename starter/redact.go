package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/engine"
	"github.com/paraph-go/paraph/redact"
)

const maxRedacted = 64 << 20

func redactCommand(a *app) *cobra.Command {
	var graphFile string
	cmd := &cobra.Command{
		Use:   "redact [FILE]",
		Short: "Show a text as a model would see it",
		Long: `Show a file, or standard input, with its secrets and personal data masked as in a run.
The redaction services that are set are used too. Nothing is stored.`,
		Args: filled("graph"),
		RunE: func(_ *cobra.Command, args []string) error { return a.redact(cmp.Or(optional(args), "-"), graphFile) },
	}
	cmd.Flags().StringVar(&graphFile, "graph", "", "apply the redact section of this graph `FILE`")
	return cmd
}

func (a *app) redact(file, graphFile string) error {
	s, err := a.site.Settings()
	if err != nil {
		return err
	}
	scanner, err := scannerOf(graphFile)
	if err != nil {
		return exit.Usage(err)
	}
	raw, err := a.readBytes(file, maxRedacted, fmt.Errorf("%s is larger than the limit of %d MiB", sourceName(file), maxRedacted>>20))
	if err != nil {
		return exit.Usage(err)
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return exit.Usage(err)
	}
	analyzer, rewriter, err := engine.Services(s)
	if err != nil {
		return exit.Usage(err)
	}
	var r engine.Preview
	if err := r.Mask(a.ctx, string(text), scanner, analyzer, rewriter, s.FailOpen); err != nil {
		return err
	}
	for _, err := range r.Skipped {
		a.sayf("Going on without a service, as PARAPH_PII_REDACTOR_FAIL_CLOSED=0 allows: %s\n", escape.Line(err.Error()))
	}
	if r.Rewritten {
		a.sayf("The redaction service rewrote the text. Its changes are not counted as spans.\n")
	}
	if a.json {
		// Offsets are into the input, so they count a UTF-8 byte order mark.
		if mark := len(raw) - len(text); mark > 0 && bytes.HasSuffix(raw, text) {
			for i := range r.Spans {
				r.Spans[i].Start += mark
				r.Spans[i].End += mark
			}
		}
		return a.printJSON(r)
	}
	if a.stdout.terminal {
		r.Text = escape.Block(strings.TrimSuffix(strings.ReplaceAll(r.Text, "\r\n", "\n"), "\n")) + "\n"
	}
	a.printf("%s", r.Text)
	a.sayf("%s\n", tally(r.Spans))
	if s.BlockSecrets && slices.ContainsFunc(r.Spans, func(s redact.Span) bool { return redact.IsSecret(s.Kind) }) {
		a.sayf("The secrets policy is block, so a model call with this text would fail.\n")
	}
	return nil
}

func scannerOf(graphFile string) (*redact.Scanner, error) {
	var r graph.Redact
	if graphFile != "" {
		def, err := graph.Load(graphFile)
		if err != nil {
			return nil, err
		}
		r = def.Redact
	}
	return redact.NewScanner(redact.Options{Personal: r.Personal, Patterns: r.Patterns, Allow: r.Allow})
}

func tally(spans []redact.Span) string {
	if len(spans) == 0 {
		return "Found nothing to mask."
	}
	counts := map[string]int{}
	for _, s := range spans {
		counts[s.Kind]++
	}
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%d %s", counts[kind], kind))
	}
	return "Masked " + strings.Join(parts, ", ") + "."
}
