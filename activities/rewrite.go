package activities

import (
	"context"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// rewrite passes what a call adds to a conversation through the rewriting service.
// It returns what the model is to see instead, or nil if that is no different.
func (m *models) rewrite(ctx context.Context, r *run, said record.Said) (_ *record.Said, err error) {
	if m.Rewriter == nil {
		return nil, nil
	}
	if said, _, err = m.prompter(r).withFiles(ctx, said); err != nil {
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
		if texts[i], err = mask.Out(ctx, r.Boundary, *masked, mask.Model); err != nil {
			return nil, err
		}
	}
	rewritten, err := m.Rewriter.Rewrite(ctx, slices.Clone(texts))
	if err == nil && len(rewritten) != len(texts) {
		err = fmt.Errorf("it gave %d texts for %d", len(rewritten), len(texts))
	}
	if err != nil || slices.Equal(rewritten, texts) {
		return nil, r.Tolerate(ctx, serviceError(err))
	}
	for i, place := range places {
		// The service's answer is outside text too, so it is scanned before it is recorded.
		if rewritten[i] != texts[i] {
			if *place, err = mask.Out(ctx, r.Boundary, rewritten[i], mask.Model); err != nil {
				return nil, err
			}
		}
		spilled, err := r.Spill(ctx, jsonv.Encode(*place))
		if err != nil {
			return nil, err
		}
		*place = jsonv.Text(spilled)
	}
	return &said, nil
}
