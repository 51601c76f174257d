package service

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/paraph-go/paraph/redact"
)

const (
	// threshold drops Presidio's weak patterns, such as any nine digits for a
	// passport, unless a word nearby has raised their score.
	threshold = 0.35

	// Long text goes in pieces, so that each is analysed within the time-out. They
	// overlap, so that a value on a cut is whole in one of them.
	pieceBytes   = 32 << 10
	overlapBytes = 512
)

type presidio struct {
	*client
	cache *cache[[]redact.Span]
}

// Presidio returns a client of the Presidio analyzer at url, which is its base
// address or ends in /analyze. Text is analysed as English. Dates, URLs and
// organisations are not reported, since ordinary text is full of them.
func Presidio(url string) (redact.Analyzer, error) {
	c, err := newClient(url, "")
	if err != nil {
		return nil, err
	}
	c.url.Path = strings.TrimSuffix(strings.TrimRight(c.url.Path, "/"), "/analyze") + "/analyze"
	const spanBytes = 48
	return &presidio{c, newCache(func(s []redact.Span) int { return len(s) * spanBytes })}, nil
}

func (p *presidio) Analyze(ctx context.Context, text string) ([]redact.Span, error) {
	var all []redact.Span
	for from := 0; ; {
		to := len(text)
		if to-from > pieceBytes {
			to = cutBefore(text, from+pieceBytes)
		}
		spans, err := p.analyzePiece(ctx, text[from:to])
		if err != nil {
			return nil, err
		}
		for _, s := range spans {
			all = append(all, redact.Span{Start: from + s.Start, End: from + s.End, Kind: s.Kind})
		}
		if to == len(text) {
			return aroundPlaceholders(text, redact.Merge(all)), nil
		}
		from = cutBefore(text, to-overlapBytes)
	}
}

// cutBefore returns a place at or shortly before i that splits no word, or failing that no character.
func cutBefore(text string, i int) int {
	if n := strings.LastIndexAny(text[i-overlapBytes:i], " \n"); n >= 0 {
		return i - overlapBytes + n + 1
	}
	for floor := i - utf8.UTFMax; i > floor && !utf8.RuneStart(text[i]); {
		i--
	}
	return i
}

func (p *presidio) analyzePiece(ctx context.Context, text string) ([]redact.Span, error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil // Presidio answers empty text with a 500
	}
	spans, ok := p.cache.get(text)
	if ok {
		return spans, nil
	}
	request := struct {
		Text      string  `json:"text"`
		Language  string  `json:"language"`
		Threshold float64 `json:"score_threshold"`
	}{text, "en", threshold}
	err := p.post(ctx, request, func(status int, body []byte) (err error) {
		if err = checkStatus(status); err == nil {
			spans, err = readEntities(body, text)
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	p.cache.put(text, spans)
	return spans, nil
}

type entity struct {
	Type  string   `json:"entity_type"`
	Start *int     `json:"start"` // in code points
	End   *int     `json:"end"`
	Score *float64 `json:"score"`
}

func readEntities(body []byte, text string) ([]redact.Span, error) {
	var entities []entity
	incomplete := func(e entity) bool { return e.Type == "" || e.Start == nil || e.End == nil || e.Score == nil }
	if err := json.Unmarshal(body, &entities); err != nil || entities == nil || slices.ContainsFunc(entities, incomplete) {
		return nil, errors.New("the answer is not a JSON list of entity_type, start, end and score: check that the URL is a Presidio analyzer's")
	}
	// An invalid byte is sent as one U+FFFD, and range counts it as one too.
	offsets := make([]int, 0, len(text)+1)
	for i := range text {
		offsets = append(offsets, i)
	}
	offsets = append(offsets, len(text))
	var spans []redact.Span
	for _, e := range entities {
		if *e.Start < 0 || *e.End < *e.Start || *e.End >= len(offsets) {
			return nil, errors.New("the answer has offsets outside the text")
		}
		if kind := kindOf(e.Type); kind != "" && *e.Score >= threshold {
			spans = append(spans, redact.Span{Start: offsets[*e.Start], End: offsets[*e.End], Kind: kind})
		}
	}
	return spans, nil
}
