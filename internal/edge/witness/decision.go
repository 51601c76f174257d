package witness

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Details masks a decision's reason and result in place. targets are the channels that a result is bound for.
func (w Witness) Details(ctx context.Context, q record.Opened, targets map[string]graph.Channel, d *approval.Decision) (err error) {
	if err := resultFits(q, targets, d.Result); err != nil {
		return err
	}
	// The approver saw these values, and may quote one with nothing to say what it is.
	if _, err := mask.Out(ctx, w.Boundary, jsonv.Encode([]json.RawMessage{q.Args, jsonv.Encode(q.Subject)}), mask.Worker); err != nil {
		return err
	}
	if d.Reason != "" {
		reason, err := w.Result(ctx, jsonv.Encode(d.Reason), q.Hide && q.Kind == approval.KindGate, true)
		if err != nil {
			return err
		}
		d.Reason = jsonv.Text(reason)
	}
	switch {
	case len(d.Result) > 0 && q.Func:
		d.Result, err = w.Writes(ctx, d.Result, q.Hide, q.NoLog)
	case len(d.Result) > 0:
		d.Result, err = w.Result(ctx, d.Result, q.Hide, q.Text)
	}
	return err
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
			return record.Failf("the result goes to channel %s: %v", name, err)
		}
	}
	return nil
}
