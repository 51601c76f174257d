package redact

import (
	"context"
	"errors"
)

// Analyzer is a service that locates sensitive values.
type Analyzer interface {
	// Analyze returns byte ranges of text, in order and without overlaps.
	Analyze(ctx context.Context, text string) ([]Span, error)
}

// Rewriter is a service that returns text with the sensitive values taken out.
// What it removes cannot be restored.
type Rewriter interface {
	// Rewrite returns one text for each one given, in the same order.
	Rewrite(ctx context.Context, texts []string) ([]string, error)
}

var (
	// ErrBlocked means that a service forbade the text. Failing open never applies to it.
	ErrBlocked = errors.New("the redaction service blocked the text")

	// ErrServiceFailed means that a service gave no usable answer.
	ErrServiceFailed = errors.New("the redaction service failed")
)
