package witness

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Hide makes a value noLog. field is the name that it stands under, or "".
func (w Witness) Hide(ctx context.Context, field string, value json.RawMessage) (json.RawMessage, error) {
	return mask.In(ctx, w.Boundary, value, mask.Source{Field: field, Hide: placeholder.NoLog})
}

// Channels masks values that are bound for channels. The noLog ones go first,
// so that the others are searched for them.
func (w Witness) Channels(ctx context.Context, values record.Values, noLog []string) (_ record.Values, err error) {
	if len(values) > 1 {
		w.Learn(jsonv.Encode(values))
	}
	masked := record.Values{}
	for _, name := range noLog {
		if value, ok := values[name]; ok {
			if masked[name], err = w.Hide(ctx, name, value); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if masked[name] == nil {
			if masked[name], err = mask.In(ctx, w.Boundary, values[name], mask.Source{Field: name}); err != nil {
				return nil, err
			}
		}
	}
	return masked, nil
}

var (
	errNoWrites  = record.Failf("a function's result must be an object of channels")
	errNoChannel = record.Failf("a function's result has a key that names no channel")
)

// Writes masks what a Go function returned, or what a person says that it did.
func (w Witness) Writes(ctx context.Context, writes json.RawMessage, hide bool, noLog []string) (json.RawMessage, error) {
	var values record.Values
	writes, err := jsonv.Canonical(writes)
	if err != nil || json.Unmarshal(writes, &values) != nil {
		return nil, errNoWrites
	}
	for name := range values {
		if mask.Scrub(name) != name {
			return nil, errNoChannel
		}
	}
	if hide {
		noLog = slices.Collect(maps.Keys(values))
	}
	if values, err = w.Channels(ctx, values, noLog); err != nil {
		return nil, err
	}
	masked := jsonv.Encode(values)
	if len(masked) > record.MaxRecord/2 {
		return nil, record.Limitf("a function writes %d KiB to small channels at once, and the limit is %d KiB", len(masked)>>10, record.MaxRecord>>11)
	}
	return masked, nil
}

// Result masks what a tool returned for cmd, or said as it failed. output is the channel that a result is bound for, if any.
func (w Witness) Result(ctx context.Context, cmd record.ToolCall, output string, value json.RawMessage, failed bool) (json.RawMessage, error) {
	if failed {
		return w.result(ctx, "", value, cmd.Hide, false)
	}
	return w.result(ctx, output, value, cmd.Hide, cmd.Text)
}

// result masks a value with a mask.Source's hint. With text, it becomes a string.
func (w Witness) result(ctx context.Context, hint string, value json.RawMessage, hide, text bool) (json.RawMessage, error) {
	if text && file.In(value) {
		return w.textAroundFiles(ctx, hint, value, hide)
	} else if text {
		value = jsonv.Encode(jsonv.Text(value))
	}
	masked, err := mask.In(ctx, w.Boundary, value, mask.Source{Hint: hint, Hide: opaqueKind(hide, false)})
	if errors.Is(err, mask.ErrValue) && !text && !file.In(value) {
		// The call has been made, so a result that is too deep to keep as JSON is kept as text.
		return w.result(ctx, hint, value, hide, true)
	}
	return masked, err
}

// textAroundFiles masks a result before it becomes text, or its files would be base64 that
// anyone may read. One that is only a file stays a file, which a string channel then refuses.
func (w Witness) textAroundFiles(ctx context.Context, hint string, value json.RawMessage, hide bool) (json.RawMessage, error) {
	masked, err := w.result(ctx, hint, value, hide, false)
	if err == nil {
		masked, _, err = w.Unwrap(ctx, masked)
	}
	if err != nil {
		return nil, err
	}
	if masked = jsonv.Encode(jsonv.Text(masked)); hide {
		return w.Wrap(ctx, placeholder.NoLog, masked)
	}
	return w.Spill(ctx, masked)
}

// Written masks what a model wrote, as text or as its answer. invented lists the placeholders that it made up.
func (w Witness) Written(ctx context.Context, value json.RawMessage, hide bool) (masked json.RawMessage, invented []string, err error) {
	masked, err = mask.In(ctx, w.Boundary, value, mask.Source{Model: true, Invented: &invented, Cited: true, Hide: opaqueKind(hide, false)})
	return masked, invented, err
}
