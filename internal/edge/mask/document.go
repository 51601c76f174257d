package mask

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

var errSameKey = fmt.Errorf("%w: two keys of one object stand for the same text; remove one", ErrValue)

// A leaf is a string, key or number of a document.
type leaf struct {
	text   string
	number bool
	key    *leaf // the nearest key above a string or number, which tells detectors what it may be

	masked string
	fields []string // of a key: the forms of it that detectors get
}

// A document is a JSON value with its leaves drawn out, so that each distinct one is masked once.
type document struct {
	root   any     // a *leaf, *fileNode, []any, map[*leaf]any, bool or nil
	leaves []*leaf // a key comes before the leaves under it
	byID   map[leafID]*leaf
	files  []*fileNode
}

type leafID struct {
	text   string
	number bool
	key    *leaf
}

// rootKey stands above a whole value, and is no part of it.
func rootKey(field string) *leaf {
	if field == "" {
		return nil
	}
	return &leaf{text: field, masked: field}
}

func parseDocument(field string, raw json.RawMessage) (*document, error) {
	if tooDeep(raw) {
		return nil, fmt.Errorf("%w: it nests more than %d levels deep; flatten it, or pass it as a string", ErrValue, MaxDepth)
	}
	v, err := decode(raw)
	if err != nil {
		return nil, err
	}
	d := &document{byID: map[leafID]*leaf{}}
	d.root = d.split(v, rootKey(field))
	return d, nil
}

func (d *document) split(v any, key *leaf) any {
	switch v := v.(type) {
	case string:
		return d.leaf(leafID{v, false, key})
	case json.Number:
		return d.leaf(leafID{string(v), true, key})
	case []any:
		for i := range v {
			v[i] = d.split(v[i], key)
		}
	case map[string]any:
		if f := d.file(v); f != nil {
			return f
		}
		object := make(map[*leaf]any, len(v))
		for name, member := range v {
			key := d.leaf(leafID{text: name})
			object[key] = d.split(member, key)
		}
		return object
	}
	return v
}

func (d *document) leaf(id leafID) *leaf {
	l := d.byID[id]
	if l == nil {
		l = &leaf{text: id.text, number: id.number, key: id.key}
		d.byID[id] = l
		d.leaves = append(d.leaves, l)
	}
	return l
}

// masked returns the document with each leaf in its masked form.
func (d *document) masked() (json.RawMessage, error) {
	v, err := join(d.root)
	if err != nil {
		return nil, err
	}
	return jsonv.Encode(v), nil
}

func join(v any) (_ any, err error) {
	switch v := v.(type) {
	case *leaf:
		if v.number && v.masked == v.text {
			return json.Number(v.text), nil
		}
		return v.masked, nil
	case *fileNode:
		return v.masked, nil
	case []any:
		for i := range v {
			if v[i], err = join(v[i]); err != nil {
				return nil, err
			}
		}
	case map[*leaf]any:
		object := make(map[string]any, len(v))
		for key, member := range v {
			// Only a model can cause this, by writing both a value and its placeholder.
			if _, taken := object[key.masked]; taken {
				return nil, errSameKey
			}
			if object[key.masked], err = join(member); err != nil {
				return nil, err
			}
		}
		return object, nil
	}
	return v, nil
}

// decode is jsonv.Decode with errors that quote nothing of the value.
func decode(raw json.RawMessage) (any, error) {
	v, err := jsonv.Decode(raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%w: it is not valid JSON at byte %d", ErrValue, syntax.Offset)
	} else if err != nil {
		return nil, fmt.Errorf("%w: it is not exactly one JSON value", ErrValue)
	}
	return v, nil
}

func tooDeep(raw json.RawMessage) bool {
	depth, quoted := 0, false
	for i := 0; i < len(raw) && depth <= MaxDepth; i++ {
		switch c := raw[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			depth++
		case c == ']' || c == '}':
			depth--
		}
	}
	return depth > MaxDepth
}

// scalars yields the text of each string and number in a decoded value, and the keys that are wanted.
func scalars(root any, wanted func(key string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for stack, more := []any{root}, true; more && len(stack) > 0; {
			v := stack[len(stack)-1]
			stack = stack[:len(stack)-1]
			switch v := v.(type) {
			case string:
				more = yield(v)
			case json.Number:
				more = yield(string(v))
			case []any:
				stack = append(stack, v...)
			case map[string]any:
				for key, member := range v {
					if stack = append(stack, member); wanted(key) {
						stack = append(stack, key)
					}
				}
			}
		}
	}
}
