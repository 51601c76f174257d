package activities

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/inspect"
)

// edit masks the arguments that an approver gave, and checks them as a new call.
func (r *run) edit(ctx context.Context, q record.Opened, d *record.Decided) (err error) {
	def, err := r.today(ctx, q.Node)
	if err != nil {
		return err
	}
	may, typed := def.PolicyOf(q.Tool).Edits(q.FromModel).And(q.Editable), d.Args
	if !may.Any() {
		return may.Refusal()
	}
	if d.Args, err = r.maskEdit(ctx, q.Args, typed); err != nil {
		return err
	}
	if err := r.mayEdit(ctx, may, q.Args, typed, d.Args); err != nil {
		return err
	}
	p, err := r.plan(ctx, record.ToolCall{Command: record.Command{Node: q.Node}, Tool: q.Tool, Args: d.Args, FromModel: q.FromModel, When: q.When})
	if err == nil && p.Refused != "" {
		return fmt.Errorf("%w: %s", approval.ErrMalformed, p.Refused)
	}
	// The editor approves the destination that they were shown, and not this process's.
	p.Binding, p.Destination = q.Binding, q.Destination
	d.Edit = &p.Verdict
	return err
}

// maskEdit lets an editor keep the placeholders of the request, and name no others:
// an edit must not send a value that the call never had.
func (r *run) maskEdit(ctx context.Context, asked, edited json.RawMessage) (json.RawMessage, error) {
	var fields record.Values
	edited, err := jsonv.Canonical(edited)
	if err != nil || jsonv.Type(edited) != "object" || json.Unmarshal(edited, &fields) != nil {
		return nil, failf("the edited arguments must be a JSON object")
	}
	inner, opaque, err := r.unwrap(ctx, asked)
	if err != nil {
		return nil, err
	}
	var before record.Values
	if opaque != "" || json.Unmarshal(inner, &before) != nil {
		return r.hide(ctx, "", edited)
	}
	kept := record.Values{}
	for key, value := range fields {
		if before[key] == nil {
			continue
		}
		if kept[key], err = r.keep(ctx, key, before[key], value); err != nil {
			return nil, err
		} else if kept[key] == nil {
			delete(kept, key)
			continue
		}
		delete(fields, key)
	}
	changed := jsonv.Encode(fields)
	shown, err := r.boundary.Restore(ctx, asked, mask.Reveal{})
	if err != nil {
		return nil, err
	}
	for _, name := range placeholder.All(string(changed)) {
		if placeholder.Kind(name) == placeholder.NoLog || !slices.Contains(placeholder.All(string(shown)), name) {
			return nil, failf("the edit uses a placeholder that it cannot: leave that argument as it is, or replace it whole")
		}
	}
	if changed, _, err = r.boundary.MaskModel(ctx, changed); err == nil {
		fields, err = members(ctx, r.boundary, changed)
	}
	if err != nil {
		return nil, err
	}
	for key, value := range kept {
		fields[key] = value
	}
	return r.boundary.Spill(ctx, jsonv.Encode(fields))
}

// keep returns the masked form of an argument that the editor left as it was shown,
// or that takes the place of a noLog one. For any other it returns nil.
func (r *run) keep(ctx context.Context, key string, before, after json.RawMessage) (json.RawMessage, error) {
	for _, audience := range []mask.Reveal{{}, inspect.Person, inspect.Revealing, inspect.Person.WithFiles(), inspect.Revealing.WithFiles()} {
		if shown, err := r.boundary.Restore(ctx, before, audience); err != nil || bytes.Equal(shown, after) {
			return before, err
		}
	}
	if name, whole := placeholder.Whole(before); whole && placeholder.Kind(name) == placeholder.NoLog && !placeholder.In(after) {
		return r.hide(ctx, key, after)
	}
	return nil, nil
}
