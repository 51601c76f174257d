package activities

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

// everything restores a value whole, for this worker's own use.
var everything = mask.Reveal{NoLog: true, Hidden: true, Personal: true, Secrets: true, Literal: true, Cited: true, Files: mask.FilesWhole}

// members splits a masked object, which may have gone by reference.
func members(ctx context.Context, b *mask.Boundary, masked json.RawMessage) (fields record.Values, err error) {
	if masked, _, err = b.Unwrap(ctx, masked); err == nil {
		err = json.Unmarshal(masked, &fields)
	}
	return fields, err
}

// hide makes a value noLog. field is the name that it stands under, or "".
func (r *run) hide(ctx context.Context, field string, value json.RawMessage) (json.RawMessage, error) {
	masked, _, err := r.boundary.Hide(ctx, placeholder.NoLog, field, value, mask.Outside)
	return masked, err
}

// maskChannels masks values that are bound for channels. The noLog ones go first,
// so that the others are searched for them.
func (r *run) maskChannels(ctx context.Context, values record.Values, noLog []string) (_ record.Values, err error) {
	if len(values) > 1 {
		r.boundary.Learn(jsonv.Encode(values))
	}
	masked := record.Values{}
	for _, name := range noLog {
		if value, ok := values[name]; ok {
			if masked[name], err = r.hide(ctx, name, value); err != nil {
				return nil, err
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if masked[name] == nil {
			if masked[name], err = r.boundary.MaskField(ctx, name, values[name]); err != nil {
				return nil, err
			}
		}
	}
	return masked, nil
}

var (
	errNoWrites  = failf("a function's result must be an object of channels")
	errNoChannel = failf("a function's result has a key that names no channel")
)

// maskWrites masks what a Go function returned, or what a person says that it did.
func (r *run) maskWrites(ctx context.Context, writes json.RawMessage, hide bool, noLog []string) (json.RawMessage, error) {
	var values record.Values
	writes, err := jsonv.Canonical(writes)
	if err != nil || json.Unmarshal(writes, &values) != nil {
		return nil, errNoWrites
	}
	for name := range values {
		if scrub(name) != name {
			return nil, errNoChannel
		}
	}
	if hide {
		noLog = slices.Collect(maps.Keys(values))
	}
	if values, err = r.maskChannels(ctx, values, noLog); err != nil {
		return nil, err
	}
	masked := jsonv.Encode(values)
	if len(masked) > record.MaxRecord/2 {
		return nil, limitf("a function writes %d KiB to small channels at once, and the limit is %d KiB", len(masked)>>10, record.MaxRecord>>11)
	}
	return masked, nil
}

// maskResult masks what a tool returned. With text, it becomes a string.
func (r *run) maskResult(ctx context.Context, value json.RawMessage, hide, text bool) (json.RawMessage, error) {
	take := r.boundary.MaskField
	if hide {
		take = r.hide
	}
	if text && file.In(value) {
		return r.textAroundFiles(ctx, value, hide)
	} else if text {
		value = jsonv.Encode(jsonv.Text(value))
	}
	masked, err := take(ctx, "", value)
	if errors.Is(err, mask.ErrValue) && !text && !file.In(value) {
		// The call has been made, so a result that is too deep to keep as JSON is kept as text.
		return r.maskResult(ctx, value, hide, true)
	}
	return masked, err
}

// textAroundFiles masks a result before it becomes text, or its files would be base64 that
// anyone may read. One that is only a file stays a file, which a string channel then refuses.
func (r *run) textAroundFiles(ctx context.Context, value json.RawMessage, hide bool) (json.RawMessage, error) {
	masked, err := r.maskResult(ctx, value, hide, false)
	if err == nil {
		masked, _, err = r.boundary.Unwrap(ctx, masked)
	}
	if err != nil {
		return nil, err
	}
	if masked = jsonv.Encode(jsonv.Text(masked)); hide {
		return r.boundary.Wrap(ctx, placeholder.NoLog, masked)
	}
	return r.boundary.Spill(ctx, masked)
}
