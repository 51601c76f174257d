package paraph

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
)

// Func is the Go code of a func node. Most are made with [NewFunc] or [NewPureFunc].
type Func struct {
	// Pure promises that Call has no effects. It may then run more than once,
	// and runs sooner. Any other Func runs at most once, as a tool does.
	Pure bool
	// Call gets an object of the graph's channels, with real values, and returns
	// an object of the channels to write. Its error fails the node.
	Call func(ctx context.Context, channels json.RawMessage) (json.RawMessage, error)
}

// NewFunc makes a func node's code. In takes the channels that it has fields for,
// and item inside an each. Every key in Out's JSON is a write to that channel, so
// give its fields json tags, with omitzero on those that are not always written.
// Numbers keep their digits, as in [NewTool].
func NewFunc[In, Out any](call func(context.Context, In) (Out, error)) Func {
	return Func{Call: typed(call)}
}

// NewPureFunc is [NewFunc] for code with no effects.
func NewPureFunc[In, Out any](call func(context.Context, In) (Out, error)) Func {
	return Func{Pure: true, Call: typed(call)}
}

func typed[In, Out any](call func(context.Context, In) (Out, error)) func(context.Context, json.RawMessage) (json.RawMessage, error) {
	return func(ctx context.Context, raw json.RawMessage) (json.RawMessage, error) {
		var in In
		if err := decode(raw, &in); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrNotSent, err)
		}
		out, err := call(ctx, in)
		if err != nil {
			return nil, err
		}
		// Through a pointer, so that a field's own MarshalJSON is found whatever its receiver.
		result, err := json.Marshal(&out)
		if err != nil {
			// The call was made. Reporting a failure would invite a second one.
			return nil, fmt.Errorf("%w: it returned a %T that cannot be JSON: %w", ErrUnknownOutcome, out, err)
		}
		return result, nil
	}
}

// decode keeps numbers exact, and values out of its errors.
func decode(raw json.RawMessage, into any) error {
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	err := dec.Decode(into)
	if _, misuse := errors.AsType[*json.InvalidUnmarshalError](err); err == nil || misuse {
		return err
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("the value of %s does not fit the Go type %v", wrong.Field, wrong.Type)
	}
	return fmt.Errorf("a value does not fit the Go type %T", into)
}
