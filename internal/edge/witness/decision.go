package witness

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/machine"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/label"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// Details masks a decision's reason, result and value in place.
func (w Witness) Details(ctx context.Context, q record.Opened, s machine.Setting, d *approval.Decision) (err error) {
	if err := cmp.Or(resultFits(q, s.Targets, d.Result), w.answerFits(ctx, q, s.Targets, d.Value)); err != nil {
		return err
	}
	// The approver saw these values, and may quote one with nothing to say what it is.
	if _, err := mask.Out(ctx, w.Boundary, q.Args, mask.Worker); err != nil {
		return err
	}
	prompts := append(slices.Clone(s.Asked), q.Subject)
	for i := range prompts {
		if prompts[i], err = mask.Out(ctx, w.Boundary, prompts[i], mask.Worker); err != nil {
			return err
		}
	}
	switch {
	case len(d.Value) > 0 && q.Hide: // the author has said where it may go
		d.Value, err = w.Hide(ctx, s.Output, d.Value)
	case len(d.Value) > 0:
		from := mask.Source{Hint: s.Output, Asked: label.Standing(prompts)}
		if len(s.Targets) > 0 { // it is that channel's whole value, as an input is
			from.Field, from.Hint = s.Output, ""
		}
		d.Value, err = mask.In(ctx, w.Boundary, d.Value, from)
	case len(d.Result) > 0 && q.Func:
		d.Result, err = w.Writes(ctx, d.Result, q.Hide, q.NoLog)
	case len(d.Result) > 0:
		d.Result, err = w.result(ctx, s.Output, d.Result, q.Hide, q.Text)
	}
	if err != nil || d.Reason == "" {
		return err
	}
	// It comes last, since it may repeat what has just been found.
	reason, err := w.result(ctx, "", jsonv.Encode(d.Reason), q.Hide && q.Tool == "", true)
	d.Reason = jsonv.Text(reason)
	return err
}

// answerFits refuses an answer that its question's schema or channel would.
func (w Witness) answerFits(ctx context.Context, q record.Opened, targets map[string]graph.Channel, value json.RawMessage) error {
	if len(value) > 0 && len(q.Schema) > 0 {
		source, err := mask.Out(ctx, w.Boundary, q.Schema, mask.Worker)
		if err != nil {
			return err
		}
		if misfit := schema.Check(source, value); misfit != nil && q.Hide { // its message names the answer's keys
			return record.Failf("the answer does not fit the question's schema")
		} else if misfit != nil {
			return record.Failf("the answer does not fit the question's schema: %v", misfit)
		}
	}
	return resultFits(q, targets, value)
}

// resultFits refuses a result that its channel would, while the request can still take another.
func resultFits(q record.Opened, targets map[string]graph.Channel, result json.RawMessage) error {
	result, err := jsonv.Canonical(result)
	if err != nil || q.Text && !file.In(result) {
		return nil // there is none, or it is taken as text
	}
	writes := record.Values{}
	if !q.Func {
		for name := range targets {
			writes[name] = result
		}
	} else if len(targets) > 0 && json.Unmarshal(result, &writes) != nil {
		return errNoWrites
	}
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		c, ok := targets[name]
		if !ok {
			return errNoChannel
		}
		if _, err := c.Reduce(c.Zero(), writes[name]); err != nil {
			return record.Failf("it goes to channel %s: %v", name, err)
		}
	}
	return nil
}
