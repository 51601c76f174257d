package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/command/exit"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/textfile"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/redact"
	"github.com/paraph-go/paraph/redact/service"
)

const maxRedacted = 64 << 20

func init() { register(groupAuthor, redactCommand) }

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

type redaction struct {
	Text  string        `json:"text"`
	Spans []redact.Span `json:"spans"`
}

func (a *app) redact(file, graphFile string) error {
	s, err := a.settings()
	if err != nil {
		return err
	}
	scanner, err := scannerOf(graphFile)
	if err != nil {
		return exit.Usage(err)
	}
	raw, err := a.readBytes(file, maxRedacted)
	if err != nil {
		return exit.Usage(err)
	}
	text, err := textfile.Decode(raw)
	if err != nil {
		return exit.Usage(err)
	}
	r, err := a.mask(s, scanner, string(text))
	if err != nil {
		return err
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
	if _, shown := terminalOf(a.stdout); shown {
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

// mask applies the detectors and services in the order that a run does.
func (a *app) mask(s home.Settings, scanner *redact.Scanner, text string) (r redaction, err error) {
	var analyzer redact.Analyzer
	if s.PresidioURL != "" {
		if analyzer, err = service.Presidio(s.PresidioURL); err != nil {
			return r, exit.Usage(err)
		}
	}
	r.Text, r.Spans, err = mask.Preview(a.ctx, scanner, analyzer, text)
	if a.failsOpen(s, err) {
		r.Text, r.Spans, err = mask.Preview(a.ctx, scanner, nil, text)
	}
	if errors.Is(err, mask.ErrValue) {
		return r, exit.Usage(err)
	}
	if r.Spans == nil {
		r.Spans = []redact.Span{}
	}
	if err != nil || s.RedactorURL == "" || r.Text == "" {
		return r, err
	}
	rewriter, err := service.Texts(s.RedactorURL, s.RedactorToken)
	if err != nil {
		return r, exit.Usage(err)
	}
	rewritten, err := rewriter.Rewrite(a.ctx, []string{r.Text})
	if a.failsOpen(s, err) {
		return r, nil
	}
	if err == nil && rewritten[0] != r.Text {
		r.Text = rewritten[0]
		a.sayf("The redaction service rewrote the text. Its changes are not counted as spans.\n")
	}
	return r, err
}

func (a *app) failsOpen(s home.Settings, err error) bool {
	if !s.FailOpen || !errors.Is(err, redact.ErrServiceFailed) {
		return false
	}
	a.sayf("Going on without a service, as PARAPH_PII_REDACTOR_FAIL_CLOSED=0 allows: %s\n", escape.Line(err.Error()))
	return true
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
