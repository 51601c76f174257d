package witness

import (
	"context"
	"slices"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Sent returns what a call says as a model is to get it, or nil if that is as it was recorded. It differs where
// it holds a value that has been found since, or a second spelling of one, or where rewrite, if set, gives another text.
func (w Witness) Sent(ctx context.Context, said record.Said, rewrite func(texts []string) ([]string, error)) (_ *record.Said, err error) {
	said.Tools, said.Messages = slices.Clone(said.Tools), slices.Clone(said.Messages)
	places := []*string{&said.System}
	for i := range said.Tools {
		places = append(places, &said.Tools[i].Description)
	}
	for i := range said.Messages {
		places = append(places, &said.Messages[i].Text)
	}
	places = slices.DeleteFunc(places, func(text *string) bool { return *text == "" })
	texts := make([]string, len(places))
	for i, masked := range places {
		if texts[i], err = mask.Out(ctx, w.Boundary, *masked, mask.Model); err != nil {
			return nil, err
		}
	}
	rewritten := texts
	if rewrite != nil && len(texts) > 0 {
		if rewritten, err = rewrite(texts); err != nil {
			return nil, err
		}
	}
	altered := false
	for i, place := range places {
		// A service's answer is outside text too, so it is scanned before it is recorded.
		if rewritten[i] != texts[i] {
			if texts[i], err = mask.Out(ctx, w.Boundary, rewritten[i], mask.Model); err != nil {
				return nil, err
			}
		}
		if same, err := w.AsRecorded(ctx, *place, mask.Model, texts[i]); err != nil {
			return nil, err
		} else if !same {
			*place, altered = texts[i], true
		}
	}
	if !altered {
		return nil, nil
	}
	for _, place := range places {
		spilled, err := w.Spill(ctx, jsonv.Encode(*place))
		if err != nil {
			return nil, err
		}
		*place = jsonv.Text(spilled)
	}
	return &said, nil
}

// AsRecorded reports whether text, which is masked on its way to a model, says what the record does.
func (w Witness) AsRecorded(ctx context.Context, masked string, to mask.Destination, text string) (bool, error) {
	if masked == text {
		return true, nil
	}
	plain, err := mask.Out(ctx, w.Boundary, masked, to&^mask.Model|mask.Literal)
	return plain == text, err
}
