package mask

import (
	"fmt"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// maxRestoredDepth counts containers as well as arrays and objects. It is far
// above MaxDepth because a loop may wrap a channel's last value on every step.
const maxRestoredDepth = 10000

var errTooDeep = fmt.Errorf("%w: restored, it nests more than %d levels deep; flatten it", ErrValue, maxRestoredDepth)

// An opener replaces placeholders by values that were read beforehand.
type opener struct {
	items map[string]Item
	opens func(Item) bool
	spent int  // bytes restored so far
	whole bool // files that stand alone become objects, and not text
	// left, if set, hears the base64 of each file that is restored, and whether a secret or a noLog value is in it.
	left func(base64 string, secret, noLog bool)
	// secrets and noLogs count such values as they are restored.
	secrets, noLogs int
}

// value restores a decoded value.
func (o *opener) value(v any, depth int) (any, error) {
	if depth > maxRestoredDepth {
		return nil, errTooDeep
	}
	var err error
	switch v := v.(type) {
	case string:
		if isPlaceholder(v) {
			return o.open(v, true, depth)
		}
		return o.text(v, depth)
	case []any:
		for i := range v {
			if v[i], err = o.value(v[i], depth+1); err != nil {
				return nil, err
			}
		}
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			if key, err = o.text(key, depth); err != nil {
				return nil, err
			}
			if _, taken := object[key]; taken {
				return nil, errSameKey
			}
			if object[key], err = o.value(member, depth+1); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

func (o *opener) text(masked string, depth int) (string, error) {
	if depth > maxRestoredDepth {
		return "", errTooDeep
	}
	var out strings.Builder
	for {
		start, end := placeholder.Next(masked)
		if start < 0 {
			break
		}
		v, err := o.open(masked[start:end], false, depth)
		if err != nil {
			return "", err
		}
		text, ok := v.(string)
		if !ok {
			text = jsonv.Text(jsonv.Encode(v))
		}
		out.WriteString(masked[:start])
		out.WriteString(text)
		masked = masked[end:]
	}
	if out.Len() == 0 {
		return masked, nil
	}
	out.WriteString(masked)
	return out.String(), nil
}

// open returns the decoded value of a placeholder, or its name if it stays shut.
// alone is set if the placeholder is a whole value, and no part of a text.
func (o *opener) open(name string, alone bool, depth int) (any, error) {
	item, ok := o.items[name]
	if !ok || !o.opens(item) {
		return name, nil
	}
	if o.spent += len(item.Value); o.spent > MaxRestored {
		return nil, fmt.Errorf("%w: restored, it is larger than %d MiB; pass less at once", ErrValue, MaxRestored>>20)
	}
	if item.Secret {
		o.secrets++
	} else if item.Kind == placeholder.Hidden || item.Kind == placeholder.NoLog {
		o.noLogs++
	}
	if isFile(item) {
		return o.file(item, alone && o.whole, depth)
	}
	v, err := decode(item.Value)
	if err != nil || !isContainer(item.Kind) {
		return v, err
	}
	if text, ok := v.(string); ok && !alone {
		return o.text(text, depth+1)
	}
	return o.value(v, depth+1)
}

// isPlaceholder reports whether text is one placeholder and nothing else.
func isPlaceholder(text string) bool {
	if !strings.HasPrefix(text, "[") {
		return false
	}
	start, end := placeholder.Next(text)
	return start == 0 && end == len(text)
}
