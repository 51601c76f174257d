package audit

import (
	"encoding/json"
	"strings"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Values are the values that a capsule discloses, by placeholder.
type Values map[string]attest.Content

// Values can hold each other, so restoring one text stops after this many bytes or levels.
const (
	maxRestored = 8 << 20
	maxNesting  = 64
)

// Text puts the disclosed values back into text, for display.
func (v Values) Text(masked string) string { return (&restorer{Values: v}).text(masked, 0) }

// Value puts them back into a JSON value.
func (v Values) Value(masked json.RawMessage) json.RawMessage {
	if len(v) == 0 || !placeholder.In(masked) {
		return masked
	}
	value, err := jsonv.Decode(masked)
	if err != nil {
		return masked
	}
	return jsonv.Encode((&restorer{Values: v}).value(value, 0))
}

type restorer struct {
	Values
	spent int
}

func (r *restorer) value(value any, depth int) any {
	switch value := value.(type) {
	case string:
		if start, end := placeholder.Next(value); start == 0 && end == len(value) {
			return r.open(value, depth)
		}
		return r.text(value, depth)
	case []any:
		for i := range value {
			value[i] = r.value(value[i], depth)
		}
	case map[string]any:
		object := make(map[string]any, len(value))
		for key, member := range value {
			// A key stays masked sooner than hide another.
			restored := r.text(key, depth)
			if _, taken := value[restored]; !taken {
				key = restored
			}
			object[key] = r.value(member, depth)
		}
		return object
	}
	return value
}

func (r *restorer) text(masked string, depth int) string {
	var out strings.Builder
	for {
		start, end := placeholder.Next(masked)
		if start < 0 {
			return out.String() + masked
		}
		out.WriteString(masked[:start])
		out.WriteString(jsonv.Text(jsonv.Encode(r.open(masked[start:end], depth))))
		masked = masked[end:]
	}
}

// open returns a placeholder's value, or its name if it stays shut.
func (r *restorer) open(name string, depth int) any {
	content, ok := r.Values[name]
	if r.spent += len(content.Data); !ok || r.spent > maxRestored || depth > maxNesting {
		return name
	}
	value, err := jsonv.Decode([]byte(content.Data))
	// A file's bytes are not for reading on a page. Facts.Disclosed has them.
	if _, object := value.(map[string]any); err != nil || object && placeholder.Kind(name) == placeholder.File {
		return name
	}
	// Only these kinds hold masked values. In any other, what looks like a placeholder is just text.
	if kind := placeholder.Kind(name); kind == placeholder.Large || kind == placeholder.NoLog || kind == placeholder.Hidden {
		return r.value(value, depth+1)
	}
	return value
}
