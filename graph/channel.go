package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var zeros = map[Type]string{String: `""`, Number: `0`, Integer: `0`, Boolean: `false`, Array: `[]`, Object: `{}`}

// Zero is the channel's value before any write: its default, or its type's zero.
func (c Channel) Zero() json.RawMessage {
	if len(c.Default) > 0 {
		return c.Default
	}
	return json.RawMessage(cmp.Or(zeros[c.Type], `null`))
}

// Check reports whether the compact JSON value v has the channel's type. The
// error never repeats v, and leaves it to the caller to name the channel.
func (c Channel) Check(v json.RawMessage) error {
	got := jsonv.Type(v)
	switch {
	case c.Type == Any, got == string(c.Type), c.Type == File && got == "null":
		return nil
	case c.Type == File && got == "object":
		if _, ok := file.Parse(v); ok {
			return nil
		}
		return errors.New("expected a file: {name, type, base64} and no other key, in standard, padded base64")
	case c.Type == Integer && got == "number":
		if isWholeNumber(string(v)) {
			return nil
		}
		return errors.New("expected an integer, got a number with a fraction")
	}
	if _, ok := file.Parse(v); ok {
		got = "file, which needs a channel of type file"
	}
	return fmt.Errorf("expected %s, got %s", withArticle(string(c.Type)), withArticle(got))
}

// isWholeNumber reads the digits, so that 2.0 and 1e3 count and no size is too large.
func isWholeNumber(number string) bool {
	mantissa, exponent, _ := strings.Cut(strings.ToLower(number), "e")
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(mantissa, "-"), ".")
	power, _ := strconv.Atoi(exponent) // none gives 0, and too large gives the nearest int
	significant := strings.TrimRight(whole+fraction, "0")
	return significant == "" || power >= len(significant)-len(whole)
}

func withArticle(kind string) string {
	switch kind {
	case "null":
		return kind
	case "integer", "array", "object":
		return "an " + kind
	}
	return "a " + kind
}

// Reduce returns the channel's value after a write, or an error if the write
// has the wrong type. All three values are compact JSON with sorted keys.
func (c Channel) Reduce(current, written json.RawMessage) (json.RawMessage, error) {
	if len(written) == 0 {
		written = json.RawMessage(`null`)
	}
	switch c.Reducer {
	case Append:
		return appendElements(current, written)
	case Merge:
		return mergeFields(current, written)
	}
	if err := c.Check(written); err != nil {
		return nil, err
	}
	return written, nil
}

// appendElements splices bytes, so that a long list is not parsed at every write.
func appendElements(current, written json.RawMessage) (json.RawMessage, error) {
	if err := (Channel{Type: Array}).Check(current); err != nil {
		return nil, fmt.Errorf("cannot append to the channel's value: %w", err)
	}
	if jsonv.Type(written) == "array" {
		written = written[1 : len(written)-1]
	}
	held, comma := current[:len(current)-1], ""
	if len(held) > len("[") && len(written) > 0 {
		comma = ","
	}
	return slices.Concat(held, json.RawMessage(comma), written, json.RawMessage("]")), nil
}

func mergeFields(current, written json.RawMessage) (json.RawMessage, error) {
	fields := map[string]json.RawMessage{}
	for _, object := range []json.RawMessage{current, written} {
		if err := (Channel{Type: Object}).Check(object); err != nil {
			return nil, err
		}
		if json.Unmarshal(object, &fields) != nil {
			return nil, errors.New("expected an object, got text that is not JSON")
		}
	}
	return jsonv.Encode(fields), nil
}

// CheckInput reports every unknown channel, wrong type and missing required
// channel in a run's input, on one line. The values are compact JSON.
func (d *Definition) CheckInput(input map[string]json.RawMessage) error {
	var faults []string
	channels := sortedNames(d.Channels)
	for _, name := range sortedNames(input) {
		if c, ok := d.Channels[name]; !ok {
			faults = append(faults, unknownName("channel", name, channels))
		} else if err := c.Check(input[name]); err != nil {
			faults = append(faults, fmt.Sprintf("channel %q: %v", name, err))
		}
	}
	for _, name := range channels {
		if c, value := d.Channels[name], input[name]; c.Required && (value == nil || c.Type == File && string(value) == "null") {
			faults = append(faults, fmt.Sprintf("channel %q is required; give it a value", name))
		}
	}
	const most = 10
	if more := len(faults) - most; more > 0 {
		faults = append(faults[:most], fmt.Sprintf("and %d more", more))
	}
	if faults != nil {
		return fmt.Errorf("input of graph %q: %s", d.Name, strings.Join(faults, "; "))
	}
	return nil
}

func sortedNames[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
