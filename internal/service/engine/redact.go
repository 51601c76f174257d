package engine

import (
	"context"
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/redact"
	"github.com/paraph-go/paraph/redact/service"
)

// Services returns the redaction services that the settings name. Either may be nil.
func Services(s home.Settings) (a redact.Analyzer, r redact.Rewriter, err error) {
	if s.PresidioURL != "" {
		if a, err = service.Presidio(s.PresidioURL); err != nil {
			return nil, nil, fmt.Errorf("PARAPH_PRESIDIO_URL: %w", err)
		}
	}
	if s.RedactorURL != "" {
		if r, err = service.Texts(s.RedactorURL, s.RedactorToken); err != nil {
			return nil, nil, fmt.Errorf("PARAPH_PII_REDACTOR_URL: %w", err)
		}
	}
	return a, r, nil
}

// Preview is a text as a model would see it.
type Preview struct {
	Text  string        `json:"text"`
	Spans []redact.Span `json:"spans"`
	// Rewritten is set if a service changed the text, and Skipped holds the failures that were let pass.
	Rewritten bool    `json:"-"`
	Skipped   []error `json:"-"`
}

// Mask applies detectors and services in the order that a run does, and stores nothing.
func (p *Preview) Mask(ctx context.Context, text string, scanner *redact.Scanner, a redact.Analyzer, r redact.Rewriter, failOpen bool) (err error) {
	skipped := func() bool {
		if failOpen && errors.Is(err, redact.ErrServiceFailed) {
			p.Skipped, err = append(p.Skipped, err), nil
			return true
		}
		return false
	}
	if p.Text, p.Spans, err = mask.Preview(ctx, scanner, a, text); skipped() {
		p.Text, p.Spans, err = mask.Preview(ctx, scanner, nil, text)
	}
	if p.Spans = append([]redact.Span{}, p.Spans...); err != nil || r == nil || p.Text == "" {
		return err
	}
	rewritten, err := r.Rewrite(ctx, []string{p.Text})
	if !skipped() && err == nil {
		p.Text, p.Rewritten = rewritten[0], rewritten[0] != p.Text
	}
	return err
}
