package activities

import (
	"context"
	"encoding/json"
	"errors"
	"regexp"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

var (
	// endsLine matches what may follow a value that is given, and not just mentioned in passing.
	endsLine = regexp.MustCompile(`^[ \t.]*(\r?\n|$)`)
	// fenced matches a text that has one Markdown code block.
	fenced = regexp.MustCompile("(?s)^[^`]*```(?:[a-zA-Z]+\\s|json)?(.*)```[^`]*$")
)

// findJSON reads the one JSON value in an answer, which may have lines of words around it. Where
// the words hold JSON too it finds none, since a guess could be taken for the answer.
func findJSON(text string) (json.RawMessage, bool) {
	if value, err := jsonv.Canonical([]byte(text)); err == nil {
		return value, true
	}
	// Some chat templates open the reasoning in the prompt, so the reply has only its end.
	if _, after, ok := strings.Cut(text, "</think>"); ok {
		text = after
	}
	candidates := []string{text}
	if m := fenced.FindStringSubmatch(text); m != nil {
		candidates = append(candidates, m[1])
	}
	plain := withoutBrackets(text)
	if start, end := strings.IndexAny(plain, "{["), strings.LastIndexAny(plain, "}]"); start >= 0 && start < end && endsLine.MatchString(text[end+1:]) {
		candidates = append(candidates, text[start:end+1])
	}
	for _, candidate := range candidates {
		if value, err := jsonv.Canonical([]byte(candidate)); err == nil {
			return value, true
		}
	}
	return nil, false
}

// withoutBrackets blanks the brackets of the placeholders in text, and keeps its length.
func withoutBrackets(text string) string {
	plain := []byte(text)
	for at := 0; ; {
		start, end := placeholder.Next(text[at:])
		if start < 0 {
			return string(plain)
		}
		plain[at+start], plain[at+end-1] = ' ', ' '
		at += end
	}
}

// structured sets e.Value if an answer fits its schema, and e.Misfit if not.
func (r listener) structured(ctx context.Context, talk conversation, text string, hide bool, e *record.ModelReplied) error {
	value, ok := findJSON(text)
	if !ok {
		e.Misfit = "it is not one JSON value"
		return nil
	}
	masked, unknown, err := r.Written(ctx, value, hide)
	switch {
	case errors.Is(err, mask.ErrValue):
		e.Misfit = err.Error()
		return nil
	case err != nil:
		return err
	case len(unknown) > 0:
		e.Misfit = madeUp(unknown)
		return nil
	}
	source, err := mask.Out(ctx, r.Boundary, talk.schema, mask.Worker)
	if err == nil {
		value, err = mask.Out(ctx, r.Boundary, masked, mask.Worker)
	}
	if err != nil {
		return err
	}
	switch misfit := schema.Check(source, value); {
	case misfit == nil:
		e.Value = masked
	case hide:
		// The message names the answer's keys.
		e.Misfit, err = mask.In(ctx, r.Boundary, misfit.Error(), mask.Source{Hide: placeholder.NoLog, Cited: true})
	default:
		e.Misfit, err = r.Message(ctx, misfit.Error())
	}
	return err
}
