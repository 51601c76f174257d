package witness

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/schema"
)

// Fit respells the masked values in a model's arguments where that makes them fit a schema, as when a masked number
// is given for a string. It is done before the call is recorded, so that rules, approvers and the tool get the same value.
func (w Witness) Fit(ctx context.Context, args, input json.RawMessage) (json.RawMessage, error) {
	if !placeholder.In(args) {
		return args, nil
	}
	args, err := w.Mend(ctx, args)
	if err != nil || len(input) == 0 {
		return args, err
	}
	s, err := schema.Compile(input)
	if err != nil {
		return args, nil // the check of the call says so
	}
	misfits := func(masked json.RawMessage) ([]string, error) {
		restored, err := mask.Out(ctx, w.Boundary, masked, mask.Worker)
		if err != nil {
			return nil, err
		}
		return s.Misfits(restored), nil
	}
	fitted, opaque, err := w.Unwrap(ctx, args)
	if err != nil || opaque != "" {
		return args, err
	}
	places, err := misfits(fitted)
	if errors.Is(err, mask.ErrValue) || len(places) == 0 && err == nil {
		return args, nil
	}
	// Each round tries the next spelling in every place that is still wrong.
	others := map[string][]string{}
	for err == nil && len(places) > 0 {
		changed := false
		fitted = replaceAt(fitted, "", places, func(place, name string) string {
			if _, asked := others[place]; !asked && err == nil {
				others[place], err = w.Respellings(ctx, name)
			}
			if len(others[place]) > 0 {
				name, others[place], changed = others[place][0], others[place][1:], true
			}
			return name
		})
		if !changed || err != nil {
			return args, err
		}
		places, err = misfits(fitted)
	}
	if err != nil {
		return nil, err
	}
	return w.Spill(ctx, fitted)
}

// replaceAt changes the placeholders that are whole values at the sorted places.
func replaceAt(value json.RawMessage, here string, places []string, change func(place, name string) string) json.RawMessage {
	i, exact := slices.BinarySearch(places, here)
	if name, whole := placeholder.Whole(value); whole && exact {
		return jsonv.Encode(change(here, name))
	}
	if i == len(places) || !strings.HasPrefix(places[i], here) {
		return value
	}
	var elements []json.RawMessage
	var members map[string]json.RawMessage
	switch {
	case value[0] == '[' && json.Unmarshal(value, &elements) == nil:
		for n := range elements {
			elements[n] = replaceAt(elements[n], schema.Place(here, strconv.Itoa(n)), places, change)
		}
		return jsonv.Encode(elements)
	case value[0] == '{' && json.Unmarshal(value, &members) == nil:
		for key := range members {
			members[key] = replaceAt(members[key], schema.Place(here, key), places, change)
		}
		return jsonv.Encode(members)
	}
	return value
}
