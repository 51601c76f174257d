package activities

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/catalog"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/redact"
)

// protection is what this process gives the runs that it admits.
func (c *Config) protection() record.Protection {
	return record.Protection{
		BlockSecrets: c.BlockSecrets, Analyzer: c.Analyzer != nil, Rewriter: c.Rewriter != nil,
		FailClosed: !c.FailOpen && (c.Analyzer != nil || c.Rewriter != nil),
	}
}

// lacks names the redaction services that a run started with and this process does not have.
func (c *Config) lacks(owed record.Protection) error {
	var lacking string
	switch analyzer, rewriter := owed.Analyzer && c.Analyzer == nil, owed.Rewriter && c.Rewriter == nil; {
	case analyzer && rewriter:
		lacking = "PARAPH_PRESIDIO_URL and PARAPH_PII_REDACTOR_URL (in Go, App.Analyzer and App.Rewriter)"
	case analyzer:
		lacking = "PARAPH_PRESIDIO_URL (in Go, App.Analyzer)"
	case rewriter:
		lacking = "PARAPH_PII_REDACTOR_URL (in Go, App.Rewriter)"
	default:
		return nil
	}
	return fmt.Errorf("the run started with a redaction service that this process lacks: set %s, as it was then", lacking)
}

// analyzer is the run's analyzer. If this process lacks it, that is a service which has
// failed, so even a result that is recorded as the run is cancelled does not go unchecked.
type analyzer struct{ redact.Analyzer }

func (a analyzer) Analyze(ctx context.Context, text string) ([]redact.Span, error) {
	if a.Analyzer == nil {
		return nil, serviceError(errors.New("this process has none"))
	}
	spans, err := a.Analyzer.Analyze(ctx, text)
	return spans, serviceError(err)
}

// A graph's patterns spell out what they are to hide, so a run holds them as secrets.

// conceal puts a graph's patterns and allow list in the vault.
func conceal(ctx context.Context, v *mask.Vault, given graph.Redact) (graph.Redact, error) {
	var errs error
	b := mask.New(v, mask.Config{})
	secret := func(_, pattern string) string {
		name, err := mask.In(ctx, b, pattern, mask.Source{Secret: true})
		errs = cmp.Or(errs, err)
		return name
	}
	given.Patterns, given.Allow = maps.Clone(given.Patterns), slices.Clone(given.Allow)
	update(given.Patterns, secret)
	for i, pattern := range given.Allow {
		given.Allow[i] = secret("", pattern)
	}
	return given, errs
}

// firstKinds were the defaults while runs did not yet list theirs.
var firstKinds = []string{"email", "phone", "card", "iban", "ssn"}

// withKinds spells out the default kinds, so that a run keeps them when the defaults change.
func withKinds(given graph.Redact) graph.Redact {
	if given.Personal == nil {
		given.Personal = redact.Defaults()
	}
	return given
}

// authored reports what a graph's author wrote for models to read: prompts, descriptions and schemas.
func authored(g *catalog.Graph) func(string) bool {
	if g == nil {
		return nil
	}
	return mask.Phrases(func() (texts []string) {
		for _, def := range g.Graphs() {
			for _, t := range def.Tools {
				texts = append(texts, t.Description, string(t.Input))
			}
			for _, n := range def.Nodes {
				if a := n.Agent; a != nil {
					texts = append(texts, a.System, a.Prompt, string(a.Schema))
				} else if n.Ask != nil {
					texts = append(texts, n.Ask.Prompt)
				}
			}
		}
		return texts
	})
}

// scanner returns the detectors that the run started with.
func (o *opener) scanner(ctx context.Context, r *run) (*redact.Scanner, error) {
	revealed, err := mask.Out(ctx, mask.New(r.vault, mask.Config{}), jsonv.Encode(r.scope.Redact), mask.Secrets)
	if err != nil {
		return nil, err
	}
	return cached(o.scanners, revealed, func() (*redact.Scanner, error) {
		var given graph.Redact
		if err := json.Unmarshal(revealed, &given); err != nil {
			return nil, err
		}
		if given.Personal == nil {
			given.Personal = firstKinds
		}
		return redact.NewScanner(redact.Options{Personal: given.Personal, Patterns: given.Patterns, Allow: given.Allow})
	})
}
