package mask

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// maxRestoredDepth is how many containers may lie one inside another. A loop may wrap a channel's last value on every step.
const maxRestoredDepth = 10000

var errTooLarge = fmt.Errorf("%w: restored, it is larger than %d MiB; pass less at once", ErrValue, MaxRestored>>20)

var errTooDeep = fmt.Errorf("%w: restored, it nests more than %d levels deep; flatten it", ErrValue, maxRestoredDepth)

// An opener replaces placeholders by values that were read beforehand.
type opener struct {
	items map[string]Item
	opens func(Item) bool
	spent int  // bytes restored so far
	depth int  // containers that are open
	whole bool // files that stand alone become objects, and not text
	// left, if set, hears the base64 of each file that is restored, and whether a secret or a noLog value is in it.
	left func(base64 string, secret, noLog bool)
	// secrets and noLogs count such values as they are restored.
	secrets, noLogs int
}

// value appends a stored value, restored.
func (o *opener) value(out []byte, masked string) ([]byte, error) {
	if !placeholder.In(masked) {
		return append(out, masked...), nil
	}
	out, err := jsonv.Rewriter[struct{}]{
		Key: func(key string) (text string, _ struct{}, err error) {
			text, err = o.text(key)
			return text, struct{}{}, err
		},
		Leaf: func(out []byte, raw string, _ struct{}) ([]byte, error) {
			if raw[0] != '"' {
				return append(out, raw...), nil
			}
			if name := raw[1 : len(raw)-1]; isPlaceholder(name) {
				return o.open(out, name, true)
			}
			text, err := o.text(jsonv.Unquote(raw))
			return jsonv.AppendString(out, text), err
		},
	}.Append(out, masked, struct{}{})
	return out, unusable(err)
}

func (o *opener) text(masked string) (string, error) {
	var out strings.Builder
	for {
		start, end := placeholder.Next(masked)
		if start < 0 {
			break
		}
		value, err := o.open(nil, masked[start:end], false)
		if err != nil {
			return "", err
		}
		out.WriteString(masked[:start])
		out.WriteString(jsonv.Text(value))
		masked = masked[end:]
	}
	if out.Len() == 0 {
		return masked, nil
	}
	out.WriteString(masked)
	return out.String(), nil
}

// open appends the value of a placeholder, or its name if it stays shut.
// alone is set if the placeholder is a whole value, and no part of a text.
func (o *opener) open(out []byte, name string, alone bool) (_ []byte, err error) {
	item, ok := o.items[name]
	if !ok || !o.opens(item) {
		return jsonv.AppendString(out, name), nil
	}
	if err := o.spend(item); err != nil {
		return nil, err
	}
	o.depth++
	defer func() { o.depth-- }()
	switch value := item.Value; {
	case o.depth > maxRestoredDepth:
		return nil, errTooDeep
	case isFile(item):
		value, err = o.file(item, alone && o.whole)
		return append(out, value...), err
	case !isContainer(item.Kind):
		value, err = canonical(value)
		return append(out, value...), err
	case value[0] == '"' && !alone:
		text, err := o.text(jsonv.Text(value))
		return jsonv.AppendString(out, text), err
	case linkOf(item) != nil:
		return o.extended(out, item)
	}
	return o.value(out, string(item.Value))
}

func (o *opener) spend(item Item) error {
	if o.spent += len(item.Value); o.spent > MaxRestored {
		return errTooLarge
	}
	if item.Secret {
		o.secrets++
	} else if item.Kind == placeholder.Hidden || item.Kind == placeholder.NoLog {
		o.noLogs++
	}
	return nil
}

// extended appends the value that a chain of links makes.
func (o *opener) extended(out []byte, item Item) (_ []byte, err error) {
	var parts []string
	for l := linkOf(item); l != nil; {
		if _, held := o.items[l.to]; !held {
			return jsonv.AppendString(out, item.Name), nil // a part of it would pass for the whole
		}
		if parts = append(parts, l.added); linkOf(o.items[l.to]) == nil {
			parts = append(parts, `"`+l.to+`"`)
		} else if err := o.spend(o.items[l.to]); err != nil {
			return nil, err
		}
		l = linkOf(o.items[l.to])
	}
	brackets, start := linkOf(item).brackets(), len(out)
	out = append(out, brackets[0])
	for _, masked := range slices.Backward(parts) {
		part, err := o.value(nil, masked)
		switch {
		case err != nil:
			return nil, err
		case part[0] == brackets[0]:
			part = part[1 : len(part)-1]
		case brackets == "{}":
			return nil, fmt.Errorf("%w: only an object can be merged into", ErrValue)
		}
		if len(out) > start+1 && len(part) > 0 {
			out = append(out, ',')
		}
		out = append(out, part...)
	}
	if out = append(out, brackets[1]); brackets == "{}" {
		return jsonv.Rewriter[struct{}]{}.Append(out[:start], string(out[start:]), struct{}{})
	}
	return out, nil
}

// isPlaceholder reports whether text is one placeholder and nothing else.
func isPlaceholder(text string) bool {
	if !strings.HasPrefix(text, "[") {
		return false
	}
	start, end := placeholder.Next(text)
	return start == 0 && end == len(text)
}
