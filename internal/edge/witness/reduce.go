package witness

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// reduce writes to a channel where the value, or the channel, is opaque to the
// Machine. The real value decides only whether the type fits: the rest is done on
// masked values, so whatever was masked stays so.
func (w Witness) reduce(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	c := graph.Channel{Type: graph.Type(cmd.Channel.Type), Reducer: graph.Reducer(cmd.Channel.Reducer)}
	// A value that is stored as additions is taken as it is, with no need to put it together.
	if shape, err := w.Shape(ctx, cmd.Value); err != nil {
		return nil, err
	} else if name, _ := placeholder.Whole(cmd.Value); shape != nil && len(cmd.Channel.Current) == 0 && c.Type != graph.File && c.Check(shape) == nil &&
		(!cmd.Hide || placeholder.Kind(name) == placeholder.NoLog) {
		return cmd.Value, nil
	}
	value, kind, err := w.Open(ctx, cmd.Value)
	if err != nil {
		return nil, err
	}
	// Masking changes no type but that of a whole placeholder, and a file's contents say whether it is one.
	written := value
	if _, whole := placeholder.Whole(value); whole || c.Type == graph.File {
		if written, err = mask.Out(ctx, w.Boundary, cmd.Value, mask.Worker); err != nil {
			return nil, err
		}
	}
	if _, err := c.Reduce(c.Zero(), written); err != nil {
		return nil, record.Failf("channel %s: %v", cmd.Channel.Name, err)
	}
	if c.Type == graph.File && jsonv.Type(value) == "object" {
		if value, err = w.assemble(ctx, value, written); err != nil {
			return nil, err
		}
	}
	if cmd.Hide {
		kind = placeholder.NoLog
	}
	if len(cmd.Channel.Current) > 0 {
		if c.Reducer == graph.Append && jsonv.Type(written) != "array" {
			if !cmd.Hide {
				value, kind = cmd.Value, "" // one element, which can stay as it is
			}
			value = slices.Concat([]byte("["), value, []byte("]"))
		} else if jsonv.Type(value) != jsonv.Type(written) {
			return nil, record.Failf("channel %s: a value that was made from a secret can only replace a channel's value", cmd.Channel.Name)
		}
		return w.extend(ctx, c, cmd.Channel, value, kind)
	}
	return w.hold(ctx, value, kind)
}

// extend adds to a channel. If that is held by reference, and need not become more opaque, only what is added is stored.
func (w Witness) extend(ctx context.Context, c graph.Channel, to *record.Channel, added json.RawMessage, kind string) (json.RawMessage, error) {
	if name, ok := placeholder.Whole(to.Current); ok {
		held := placeholder.Kind(name)
		if held == placeholder.Large {
			held = cmp.Or(kind, held)
		} else if held != placeholder.NoLog && (held != placeholder.Hidden || kind == placeholder.NoLog) {
			held = ""
		}
		if held != "" && c.Reducer == graph.Merge {
			if outworn, err := w.Outworn(ctx, name, added); err != nil {
				return nil, err
			} else if outworn {
				held = ""
			}
		}
		if held != "" {
			return w.Extend(ctx, held, name, added)
		}
	}
	current, currentKind, err := w.Open(ctx, to.Current)
	if err != nil {
		return nil, err
	}
	if current, err = c.Reduce(current, added); err != nil {
		return nil, record.Failf("channel %s: %v", to.Name, err)
	}
	return w.hold(ctx, current, stricter(kind, currentKind))
}

func (w Witness) hold(ctx context.Context, value json.RawMessage, opaque string) (json.RawMessage, error) {
	if opaque != "" {
		return w.Wrap(ctx, opaque, value)
	}
	return w.Spill(ctx, value)
}

// write is reduce, held to the limits on a channel. A few references can stand for a value of any size.
func (w Witness) write(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	value, err := w.reduce(ctx, cmd)
	if err != nil {
		return nil, err
	}
	switch e, err := w.Measure(ctx, value); {
	case e.Bytes > record.MaxChannel:
		return nil, record.Limitf("channel %s would hold %d MiB, and the limit is %d MiB", cmd.Channel.Name, e.Bytes>>20, record.MaxChannel>>20)
	case e.Depth > record.MaxNesting:
		return nil, record.TooDeep(cmd.Channel.Name)
	default:
		return value, err
	}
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

// lengthen computes "list + more" as an append, where the list is held by reference. For anything else it gives nil.
func (w Witness) lengthen(ctx context.Context, cmd record.Evaluate) (json.RawMessage, error) {
	name, _, _ := strings.Cut(cmd.Source, "+")
	name = strings.TrimSpace(name)
	list := cmd.Vars[name]
	if _, held := placeholder.Whole(list); !held || cmd.Op != record.OpValue {
		return nil, nil
	}
	variable, more := expr.Sum(cmd.Source)
	if variable != name {
		return nil, nil
	}
	r := w.Reader()
	elements, _, err := r.Open(ctx, mask.NewPart(list))
	if r.Close(); elements == nil || err != nil {
		return nil, err
	}
	cmd.Source = more
	added, err := w.compute(ctx, cmd)
	if err != nil {
		return nil, err
	}
	added, kind, err := w.Open(ctx, added)
	if jsonv.Type(added) != "array" || err != nil {
		return nil, err
	}
	return w.extend(ctx, graph.Channel{Type: graph.Array, Reducer: graph.Append}, &record.Channel{Name: name, Current: list}, added, kind)
}
