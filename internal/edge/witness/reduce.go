package witness

import (
	"context"
	"encoding/json"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// reduce writes to a channel where the value, or the channel, is opaque to the
// Machine. The real value decides only whether the type fits: the rest is done on
// masked values, so whatever was masked stays so.
func (w Witness) reduce(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	c := graph.Channel{Type: graph.Type(cmd.Channel.Type), Reducer: graph.Reducer(cmd.Channel.Reducer)}
	written, err := mask.Out(ctx, w.Boundary, cmd.Value, mask.Worker)
	if err != nil {
		return nil, err
	}
	if _, err := c.Reduce(c.Zero(), written); err != nil {
		return nil, record.Failf("channel %s: %v", cmd.Channel.Name, err)
	}
	value, kind, err := w.Open(ctx, cmd.Value)
	if err != nil {
		return nil, err
	}
	if c.Type == graph.File && jsonv.Type(value) == "object" {
		if value, err = w.assemble(ctx, value, written); err != nil {
			return nil, err
		}
	}
	if len(cmd.Channel.Current) > 0 {
		spread := c.Reducer == graph.Merge || jsonv.Type(written) == "array"
		if spread && jsonv.Type(value) != jsonv.Type(written) {
			return nil, record.Failf("channel %s: a value that was made from a secret can only replace a channel's value", cmd.Channel.Name)
		}
		if !spread && !cmd.Hide {
			value, kind = cmd.Value, "" // one element, which can stay as it is
		}
		current, currentKind, err := w.Open(ctx, cmd.Channel.Current)
		if err != nil {
			return nil, err
		}
		if value, err = c.Reduce(current, value); err != nil {
			return nil, record.Failf("channel %s: %v", cmd.Channel.Name, err)
		}
		kind = stricter(kind, currentKind)
	}
	if kind = opaqueKind(cmd.Hide || kind == placeholder.NoLog, kind != ""); kind != "" {
		return w.Wrap(ctx, kind, value)
	}
	return w.Spill(ctx, value)
}

// assemble masks a file that a template has put together from its parts.
func (w Witness) assemble(ctx context.Context, parts, written json.RawMessage) (json.RawMessage, error) {
	holds, err := w.Inspect(ctx, parts)
	if err != nil {
		return nil, err
	}
	if len(holds.Secrets) > 0 {
		return nil, record.Failf("a file cannot be made from a secret")
	}
	masked, err := mask.In(ctx, w.Boundary, written, mask.Source{})
	if kind := opaqueKind(holds.NoLog, holds.Hidden); kind != "" && err == nil {
		return w.Wrap(ctx, kind, masked)
	}
	return masked, err
}

// Open takes off every container around a value, and says how opaque they made it.
func (w Witness) Open(ctx context.Context, masked json.RawMessage) (inner json.RawMessage, opaque string, err error) {
	for {
		inner, kind, err := w.Unwrap(ctx, masked)
		if err != nil || kind == "" {
			return inner, opaque, err
		}
		masked, opaque = inner, stricter(opaque, kind)
	}
}

func stricter(a, b string) string {
	return opaqueKind(a == placeholder.NoLog || b == placeholder.NoLog, a != "" || b != "")
}
