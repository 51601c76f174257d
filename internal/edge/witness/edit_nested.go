package witness

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

var errPlaceholder = record.Failf("the edit uses a placeholder that it cannot: leave a masked value where it is, or replace it whole")

// fill puts each argument that an editor gave as approval.Unchanged back as it was asked for.
func (w Witness) fill(ctx context.Context, asked, typed json.RawMessage) (json.RawMessage, error) {
	given := jsonv.Members(typed)
	if given == nil || !strings.Contains(string(typed), approval.Unchanged) {
		return typed, nil
	}
	shown, err := mask.Out(ctx, w.Boundary, asked, mask.Evidence)
	for name, before := range jsonv.Members(shown) {
		if text, _ := jsonv.AsString(given[name]); text == approval.Unchanged {
			given[name] = before
		}
	}
	return jsonv.Encode(given), err
}

// checkNames lets through the placeholders of the request but for NOLOG ones, and text that only has their shape, as [INV_20260001] does.
func (w Witness) checkNames(ctx context.Context, asked, changed json.RawMessage) error {
	opened, err := mask.Out(ctx, w.Boundary, asked, mask.Evidence)
	if err != nil {
		return err
	}
	shown := placeholder.All(string(opened))
	for _, name := range placeholder.All(string(changed)) {
		kind := placeholder.Kind(name)
		if kind != placeholder.NoLog && slices.Contains(shown, name) {
			continue
		}
		// With the kind of one that was shown it is a slip, and would send a tool that text in place of a value.
		slip := placeholder.Reserved(kind) || name == approval.Unchanged || slices.ContainsFunc(shown, func(s string) bool { return placeholder.Kind(s) == kind })
		if value, err := mask.Out(ctx, w.Boundary, name, mask.Worker); err != nil {
			return err
		} else if slip || value != name {
			return errPlaceholder
		}
	}
	return nil
}

// spared is a noLog value that an edit left in its place, inside an argument that it changed.
type spared struct {
	path  []string
	value json.RawMessage
}

// spare takes such values out of what was typed, since masking would take their placeholders for outside text.
func (w Witness) spare(ctx context.Context, path []string, before, typed json.RawMessage, found *[]spared) (_ json.RawMessage, err error) {
	if !strings.Contains(string(typed), "["+placeholder.NoLog+"_") || len(path) > jsonv.MaxDepth {
		return typed, nil
	}
	if jsonv.Type(typed) == "string" {
		if kept, err := w.keep(ctx, "", before, typed); err != nil || kept == nil {
			return typed, err
		}
		*found = append(*found, spared{path, before})
		return json.RawMessage("null"), nil
	}
	return beside(before, typed, func(key string, was, part json.RawMessage) (json.RawMessage, error) {
		return w.spare(ctx, append(slices.Clip(path), key), was, part, found)
	})
}

// alike masks each string or number that stands where a masked value did, as a corrected account number does.
func (w Witness) alike(ctx context.Context, before, edited json.RawMessage) (json.RawMessage, error) {
	kind := jsonv.Type(edited)
	if !placeholder.In(before) || kind == "array" && length(before) != length(edited) { // its elements may have moved
		return edited, nil
	}
	if name, whole := placeholder.Whole(before); whole && (kind == "number" || kind == "string" && len(edited) > len(`""`)) && !placeholder.In(edited) {
		return w.Like(ctx, name, edited)
	}
	return beside(before, edited, func(_ string, was, part json.RawMessage) (json.RawMessage, error) { return w.alike(ctx, was, part) })
}

func length(array json.RawMessage) (n int) {
	for range jsonv.Parts(string(array)) {
		n++
	}
	return n
}

// beside replaces each part of after that has one in the same place of before.
func beside(before, after json.RawMessage, with func(key string, was, part json.RawMessage) (json.RawMessage, error)) (_ json.RawMessage, err error) {
	was := map[string]json.RawMessage{}
	rebuild(before, func(key string, part json.RawMessage) json.RawMessage { was[key] = part; return part })
	after = rebuild(after, func(key string, part json.RawMessage) json.RawMessage {
		if was[key] != nil && err == nil {
			part, err = with(key, was[key], part)
		}
		return part
	})
	return after, err
}

// into puts the value back, and reports whether its place is still there.
func (s spared) into(masked json.RawMessage) (_ json.RawMessage, ok bool) {
	if len(s.path) == 0 {
		return s.value, true
	}
	masked = rebuild(masked, func(key string, part json.RawMessage) json.RawMessage {
		if key == s.path[0] {
			part, ok = spared{s.path[1:], s.value}.into(part)
		}
		return part
	})
	return masked, ok
}

// rebuild replaces an object's members, or an array's elements by their indexes.
func rebuild(value json.RawMessage, with func(key string, part json.RawMessage) json.RawMessage) json.RawMessage {
	var list []json.RawMessage
	if members := jsonv.Members(value); members != nil {
		for key, part := range members {
			members[key] = with(key, part)
		}
		return jsonv.Encode(members)
	} else if jsonv.Type(value) != "array" || json.Unmarshal(value, &list) != nil {
		return value
	}
	for i, part := range list {
		list[i] = with(strconv.Itoa(i), part)
	}
	return jsonv.Encode(list)
}
