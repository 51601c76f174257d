package jsonv

import (
	"encoding/json"
	"errors"
	"iter"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// MaxDepth is how deeply arrays and objects may nest in a value that enters a run.
const MaxDepth = 200

// ErrSameKey means that two keys of one object were rewritten to the same text.
var ErrSameKey = errors.New("two keys of one object stand for the same text; remove one")

// Depth is how deeply the arrays and objects of a value nest.
func Depth[T ~string | ~[]byte](raw T) (deepest int) {
	depth, quoted := 0, false
	for i := 0; i < len(raw); i++ {
		switch c := raw[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
			deepest = max(deepest, depth)
		case c == ']' || c == '}':
			depth--
		}
	}
	return deepest
}

// Parts yields the elements of a valid array, or the members of an object with their keys. It copies no part.
func Parts(raw string) iter.Seq2[string, string] {
	return func(yield func(key, part string) bool) {
		gjson.Parse(raw).ForEach(func(key, part gjson.Result) bool {
			if key.Type != gjson.String {
				return yield("", part.Raw)
			}
			return yield(Unquote(key.Raw), part.Raw)
		})
	}
}

// Unquote returns the text of a valid JSON string.
func Unquote(raw string) string {
	if text := raw[1 : len(raw)-1]; !strings.Contains(text, `\`) && utf8.ValidString(text) {
		return text
	}
	text, _ := AsString(json.RawMessage(raw))
	return text
}

// AppendString appends text as a JSON string in stored form.
func AppendString(out []byte, text string) []byte {
	if strings.ContainsFunc(text, func(r rune) bool {
		return r < ' ' || r > '~' || r == '"' || r == '\\' || r == '<' || r == '>' || r == '&'
	}) {
		return append(out, Encode(text)...)
	}
	return append(append(append(out, '"'), text...), '"')
}

// A Rewriter copies a value, compact and with its keys sorted, and changes its parts on the way. It builds no tree,
// so it needs little more memory than the value takes. K is what a key tells the parts under it. Any function may be nil.
type Rewriter[K any] struct {
	// Key returns what a key becomes.
	Key func(key string) (string, K, error)
	// Leaf appends what a string or number becomes.
	Leaf func(out []byte, raw string, under K) ([]byte, error)
	// Object may append something in the place of a whole object, and then reports true.
	Object func(out []byte, raw string) ([]byte, bool, error)
	// Quote stands in for AppendString.
	Quote func(out []byte, text string) []byte
}

// Append appends a valid value, rewritten. Each level of nesting reads its contents once more.
func (w Rewriter[K]) Append(out []byte, raw string, under K) (_ []byte, err error) {
	if w.Quote == nil {
		w.Quote = AppendString
	}
	switch raw = strings.TrimSpace(raw); raw[0] {
	case '{':
		return w.object(out, raw)
	case '[':
		start := len(out)
		out = append(out, '[')
		for _, element := range Parts(raw) {
			if len(out) > start+1 {
				out = append(out, ',')
			}
			if out, err = w.Append(out, element, under); err != nil {
				return nil, err
			}
		}
		return append(out, ']'), nil
	case 't', 'f', 'n':
	default:
		if w.Leaf != nil {
			return w.Leaf(out, raw, under)
		} else if raw[0] == '"' {
			return w.Quote(out, Unquote(raw)), nil
		}
	}
	return append(out, raw...), nil
}

func (w Rewriter[K]) object(out []byte, raw string) (_ []byte, err error) {
	if w.Object != nil {
		if out, done, err := w.Object(out, raw); done || err != nil {
			return out, err
		}
	}
	type member struct {
		was, key, value string
		under           K
	}
	var members []member
	for key, value := range Parts(raw) {
		m := member{was: key, key: key, value: value}
		if w.Key != nil {
			if m.key, m.under, err = w.Key(key); err != nil {
				return nil, err
			}
		}
		members = append(members, m)
	}
	slices.SortStableFunc(members, func(a, b member) int { return strings.Compare(a.key, b.key) })
	start := len(out)
	out = append(out, '{')
	for i, m := range members {
		if i+1 < len(members) && members[i+1].key == m.key {
			if members[i+1].was != m.was {
				return nil, ErrSameKey
			}
			continue // of a repeated key, the last counts
		}
		if len(out) > start+1 {
			out = append(out, ',')
		}
		if out, err = w.Append(append(w.Quote(out, m.key), ':'), m.value, m.under); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

// shallow reports whether a Rewriter can take a value at little cost.
func shallow(raw []byte) bool { return Depth(raw) <= MaxDepth && json.Valid(raw) }
