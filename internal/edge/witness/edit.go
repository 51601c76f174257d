package witness

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Edit masks the arguments that an approver typed in place of those asked for, and holds them to what may be changed.
func (w Witness) Edit(ctx context.Context, may approval.Editable, asked, typed json.RawMessage) (json.RawMessage, error) {
	if !may.Any() {
		return nil, may.Refusal()
	}
	typed, err := w.fill(ctx, asked, typed)
	if err != nil {
		return nil, err
	}
	edited, err := w.maskEdit(ctx, asked, typed)
	if err != nil {
		return nil, err
	}
	return edited, w.mayEdit(ctx, may, asked, typed, edited)
}

// maskEdit lets an editor keep the placeholders of the request, and name no others:
// an edit must not send a value that the call never had.
func (w Witness) maskEdit(ctx context.Context, asked, edited json.RawMessage) (json.RawMessage, error) {
	var fields record.Values
	edited, err := jsonv.Canonical(edited)
	if err != nil || jsonv.Type(edited) != "object" || json.Unmarshal(edited, &fields) != nil {
		return nil, record.Failf("the edited arguments must be a JSON object")
	}
	inner, opaque, err := w.Open(ctx, asked)
	if err != nil {
		return nil, err
	}
	var before record.Values
	if opaque != "" || json.Unmarshal(inner, &before) != nil {
		return w.Hide(ctx, "", edited)
	}
	kept := record.Values{}
	for key, value := range fields {
		if before[key] == nil {
			continue
		}
		if kept[key], err = w.keep(ctx, key, before[key], value); err != nil {
			return nil, err
		} else if kept[key] == nil {
			delete(kept, key)
			continue
		}
		delete(fields, key)
	}
	var held []spared
	changed, err := w.spare(ctx, nil, inner, jsonv.Encode(fields), &held)
	if err == nil {
		err = w.checkNames(ctx, asked, changed)
	}
	if err == nil {
		changed, err = mask.In(ctx, w.Boundary, changed, mask.Source{Model: true, Whole: true})
	}
	if err == nil {
		changed, err = w.alike(ctx, inner, changed)
	}
	if err != nil {
		return nil, err
	}
	for _, s := range held {
		var ok bool
		if changed, ok = s.into(changed); !ok {
			return nil, errPlaceholder
		}
	}
	fields = jsonv.Members(changed)
	for key, value := range kept {
		fields[key] = value
	}
	return w.Spill(ctx, jsonv.Encode(fields))
}

// keep returns the masked form of an argument that the editor left as it was shown,
// or that takes the place of a noLog one. For any other it returns nil.
func (w Witness) keep(ctx context.Context, key string, before, after json.RawMessage) (json.RawMessage, error) {
	for _, audience := range []mask.Destination{mask.Evidence, mask.Person, mask.Revealing, mask.Person | mask.Files, mask.Revealing | mask.Files} {
		if shown, err := mask.Out(ctx, w.Boundary, before, audience); err != nil || bytes.Equal(shown, after) {
			return before, err
		}
	}
	if name, whole := placeholder.Whole(before); whole && placeholder.Kind(name) == placeholder.NoLog && !placeholder.In(after) {
		return w.Hide(ctx, key, after)
	}
	return nil, nil
}

// mayEdit holds an edit, as typed and as masked, to what may be changed.
func (w Witness) mayEdit(ctx context.Context, may approval.Editable, asked, typed, edited json.RawMessage) error {
	before, err := mask.Out(ctx, w.Boundary, asked, mask.Personal)
	if err != nil {
		return err
	}
	after, err := mask.Out(ctx, w.Boundary, edited, mask.Personal)
	if err != nil {
		return err
	}
	unseen := slices.DeleteFunc(placeholder.All(string(before)), func(name string) bool {
		return placeholder.Kind(name) == placeholder.File || placeholder.Kind(name) == placeholder.Literal
	})
	if typed, err = jsonv.Canonical(typed); err != nil {
		return err
	}
	return policy.CheckEdit(may, before, after, unseen, typed)
}
