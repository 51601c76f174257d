package activities

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// protection is what this process gives the runs that it admits.
func (a *Activities) protection() wire.Protection {
	c := a.config
	return wire.Protection{
		BlockSecrets: c.Home.BlockSecrets, Analyzer: c.Analyzer != nil, Rewriter: c.Rewriter != nil,
		FailClosed: !c.Home.FailOpen && (c.Analyzer != nil || c.Rewriter != nil),
	}
}

// The stricter of the run's settings and this process's applies.
func (r *run) blocksSecrets() bool { return r.scope.BlockSecrets || r.config.Home.BlockSecrets }
func (r *run) failsOpen() bool     { return !r.scope.FailClosed && r.config.Home.FailOpen }

// lacks names the redaction services that the run started with and this process does not have.
func (r *run) lacks() error {
	var lacking string
	switch analyzer, rewriter := r.scope.Analyzer && r.config.Analyzer == nil, r.scope.Rewriter && r.config.Rewriter == nil; {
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

// concealPatterns puts a graph's patterns and allow list in the vault.
func (r *run) concealPatterns(ctx context.Context, given graph.Redact) (concealed graph.Redact, err error) {
	for again := true; again && err == nil; again, err = r.vault.Flush(ctx) {
		concealed = mapPatterns(given, func(pattern string) string { return r.vault.Put("SECRET", true, jsonv.Encode(pattern)) })
	}
	return concealed, err
}

// scanner returns the detectors that the run started with.
func (r *run) scanner(ctx context.Context) (*redact.Scanner, error) {
	items, err := r.vault.Get(ctx, placeholder.All(string(jsonv.Encode(r.scope.Redact)))...)
	if err != nil {
		return nil, err
	}
	given := mapPatterns(r.scope.Redact, func(pattern string) string {
		if item, ok := items[pattern]; ok {
			return jsonv.Text(item.Value)
		}
		return pattern
	})
	return cached(r.scanners, jsonv.Encode(given), func() (*redact.Scanner, error) {
		return redact.NewScanner(redact.Options{Personal: given.Personal, Patterns: given.Patterns, Allow: given.Allow})
	})
}

func mapPatterns(r graph.Redact, change func(string) string) graph.Redact {
	r.Patterns, r.Allow = maps.Clone(r.Patterns), slices.Clone(r.Allow)
	update(r.Patterns, func(_, pattern string) string { return change(pattern) })
	for i, pattern := range r.Allow {
		r.Allow[i] = change(pattern)
	}
	return r
}
