package mask

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/sync/errgroup"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// maxAnalyses is how many texts an Analyzer is asked about at once.
const maxAnalyses = 4

// analyze shows each distinct masked text to a, and masks what it finds. The
// first failure stops the questions; the answers before it are still applied.
func (m *masker) analyze(ctx context.Context, a redact.Analyzer, leaves []*leaf) error {
	answers := map[string]*[]span{}
	group, asking := errgroup.WithContext(ctx)
	group.SetLimit(maxAnalyses)
	for _, l := range leaves {
		text := l.masked
		if l.number || answers[text] != nil || !strings.ContainsFunc(withoutPlaceholders(text), unicode.IsLetter) {
			continue
		}
		answer := new([]span)
		answers[text] = answer
		group.Go(func() error {
			if err := asking.Err(); err != nil {
				return err
			}
			found, err := a.Analyze(asking, text)
			if err == nil {
				*answer, err = m.accept(text, found)
			}
			return err
		})
	}
	err := group.Wait()
	for _, l := range leaves {
		if answer := answers[l.masked]; !l.number && answer != nil && len(*answer) > 0 {
			l.masked = m.settle(m.replace(l.masked, *answer, nil), under(l))
		}
	}
	if err != nil {
		return fmt.Errorf("analyzing text for personal data: %w", err)
	}
	return nil
}

// accept turns an Analyzer's claims on masked text into spans that can be replaced.
func (m *masker) accept(text string, found []redact.Span) ([]span, error) {
	var spans []span
	own := shapes(text)
	for _, s := range found {
		if s.Start < 0 || s.End > len(text) || s.Start > s.End {
			return nil, errors.New("the analyzer answered with a span outside the text; check that it counts bytes")
		}
		claim := newSpan(s.Start, s.End, labelOf(usableKind(s.Kind)))
		for _, part := range appendOutside(nil, text, claim, own) {
			// No allow list lets a secret through.
			value := text[part.start:part.end]
			if strings.TrimSpace(value) != "" && (part.class == secret || !m.scanner.Allowed(value)) {
				spans = append(spans, part)
			}
		}
	}
	return merge(text, spans), nil
}

// usableKind replaces a kind that no placeholder can spell, or that would make
// the value pass for a container.
func usableKind(kind string) string {
	kind = strings.ToUpper(kind)
	if placeholder.Reserved(kind) || !isPlaceholder(placeholder.Name(kind, "00000000")) {
		return anyPersonal
	}
	return kind
}
