package activities

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/redact"
)

// rewrite passes what a call adds to a conversation through the rewriting service.
// It returns what the model is to see instead, or nil if that is no different.
func (r *run) rewrite(ctx context.Context, said record.Said) (_ *record.Said, err error) {
	if r.config.Rewriter == nil {
		return nil, nil
	}
	if said, _, err = r.withFiles(ctx, said); err != nil {
		return nil, err
	}
	said.Tools = slices.Clone(said.Tools)
	places := []*string{&said.System}
	for i := range said.Tools {
		places = append(places, &said.Tools[i].Description)
	}
	for i := range said.Messages {
		places = append(places, &said.Messages[i].Text)
	}
	if places = slices.DeleteFunc(places, func(text *string) bool { return *text == "" }); len(places) == 0 {
		return nil, nil
	}
	texts := make([]string, len(places))
	for i, masked := range places {
		if texts[i], _, err = r.boundary.ForModel(ctx, *masked, false); err != nil {
			return nil, err
		}
	}
	rewritten, err := r.config.Rewriter.Rewrite(ctx, slices.Clone(texts))
	if err == nil && len(rewritten) != len(texts) {
		err = fmt.Errorf("it gave %d texts for %d", len(rewritten), len(texts))
	}
	if err != nil && r.failsOpen() && ctx.Err() == nil && !errors.Is(err, redact.ErrBlocked) {
		r.unfiltered = true
		return nil, nil
	}
	if err != nil || slices.Equal(rewritten, texts) {
		return nil, serviceError(err)
	}
	for i, place := range places {
		// The service's answer is outside text too, so it is scanned before it is recorded.
		if rewritten[i] != texts[i] {
			if *place, _, err = r.boundary.ForModel(ctx, rewritten[i], false); err != nil {
				return nil, err
			}
		}
		spilled, err := r.boundary.Spill(ctx, jsonv.Encode(*place))
		if err != nil {
			return nil, err
		}
		*place = jsonv.Text(spilled)
	}
	return &said, nil
}
