package mask

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	fields "github.com/paraph-go/paraph/internal/ground/label"
)

// A leaf is a string, key or number of a document.
type leaf struct {
	text   string
	number bool
	key    *leaf // the nearest key above a string or number, which tells detectors what it may be

	isKey  bool
	labels []string // what the document's structure calls it, if that is more than its key
	hints  []string // what its Source calls it besides
	names  []span   // of people

	masked string
	fields []string // of a key: the forms of it that detectors get
}

// A document is a JSON value with its leaves drawn out, so that each distinct one is masked once.
type document struct {
	raw    string
	root   *leaf
	leaves []*leaf // a key comes before the leaves under it
	byID   map[leafID]*leaf
	files  map[string]*fileNode // by their JSON
}

type leafID struct {
	text   string
	number bool
	key    *leaf
	isKey  bool
}

// rootKey stands above a whole value, and is no part of it.
func rootKey(field string) *leaf {
	if field == "" {
		return nil
	}
	return &leaf{text: field, masked: field}
}

func parseDocument(field string, raw json.RawMessage) (*document, error) {
	if jsonv.Depth(raw) > jsonv.MaxDepth {
		return nil, fmt.Errorf("%w: it nests more than %d levels deep; flatten it, or pass it as a string", ErrValue, jsonv.MaxDepth)
	}
	raw, err := canonical(raw)
	if err != nil {
		return nil, err
	}
	d := &document{raw: string(raw), root: rootKey(field), byID: map[leafID]*leaf{}, files: map[string]*fileNode{}}
	// Nothing is masked yet, so this only meets each leaf and file.
	if _, err = d.rewrite(func(l *leaf) string { return l.text }); err == nil && len(d.leaves) > 1 {
		d.label(field)
	}
	return d, err
}

// maxLabels bounds the scans of a value that stands in many places.
const maxLabels = 8

// label gives each leaf the labels that its key alone does not.
func (d *document) label(root string) {
	d.labelled(root, func(l *leaf, name string) {
		if len(l.labels) < maxLabels && !slices.Contains(l.labels, name) {
			l.labels = append(l.labels, name)
		}
	})
}

// maxHinted spares a page of text a second scan.
const maxHinted = 8 << 10

// hint gives each leaf the further labels that it would have if the document stood under root.
func (d *document) hint(root string) {
	add := func(l *leaf, name string) {
		if len(l.text) <= maxHinted && len(l.hints) < maxLabels && !slices.Contains(l.labels, name) && !slices.Contains(l.hints, name) {
			l.hints = append(l.hints, name)
		}
	}
	switch {
	case root == "":
	case len(d.leaves) > 1:
		d.labelled(root, add)
	case len(d.leaves) == 1 && !d.leaves[0].isKey:
		add(d.leaves[0], root)
	}
}

// answer gives a question to each value of the document. A dot marks the name of a part of it.
func (d *document) answer(question string) {
	if question == "" {
		return
	}
	for _, l := range d.leaves {
		if l.isKey {
			continue
		}
		name := l.key.name()
		if l.key != d.root {
			name = "." + name
		}
		l.hints = append(l.hints, fields.Answering(question, cmp.Or(append(slices.Clip(l.labels), name)...)))
	}
}

// name is a key as detectors get it, or "" for none.
func (key *leaf) name() string {
	if key == nil {
		return ""
	}
	return asField(key.text)
}

// labelled visits the leaves whose label, under root, is more than their key.
func (d *document) labelled(root string, visit func(l *leaf, label string)) {
	fields.JSON(d.raw, asField(root), func(f fields.Field) {
		if f.Label == f.Key {
			return
		}
		id := leafID{text: d.raw[f.Start:f.End], number: d.raw[f.Start-1] != '"', key: d.byID[leafID{text: unquote(f.Key), isKey: true}]}
		if !id.number {
			id.text = jsonv.Unquote(d.raw[f.Start-1 : f.End+1])
		}
		if id.key == nil {
			id.key = d.root
		}
		if l := d.byID[id]; l != nil {
			visit(l, asField(f.Label))
		}
	})
}

// unquote undoes the escapes of a key that comes without its quotes.
func unquote(key string) string {
	if !strings.Contains(key, `\`) {
		return key
	}
	return jsonv.Unquote(`"` + key + `"`)
}

// masked returns the document with each leaf in its masked form.
func (d *document) masked() (json.RawMessage, error) {
	if len(d.files) == 0 && !slices.ContainsFunc(d.leaves, func(l *leaf) bool { return l.masked != l.text }) {
		return json.RawMessage(d.raw), nil
	}
	return d.rewrite(func(l *leaf) string { return l.masked })
}

func (d *document) rewrite(form func(*leaf) string) (json.RawMessage, error) {
	out, err := jsonv.Rewriter[*leaf]{
		Key: func(text string) (string, *leaf, error) {
			key := d.leaf(leafID{text: text, isKey: true})
			return form(key), key, nil
		},
		Leaf: func(out []byte, raw string, key *leaf) ([]byte, error) {
			if raw[0] == '"' {
				return jsonv.AppendString(out, form(d.leaf(leafID{text: jsonv.Unquote(raw), key: key}))), nil
			}
			if text := form(d.leaf(leafID{text: raw, number: true, key: key})); text != raw {
				return jsonv.AppendString(out, text), nil
			}
			return append(out, raw...), nil
		},
		Object: func(out []byte, raw string) ([]byte, bool, error) {
			if f := d.file(raw); f != nil {
				return jsonv.AppendString(out, f.masked), true, nil
			}
			return nil, false, nil
		},
	}.Append(make([]byte, 0, len(d.raw)), d.raw, d.root)
	return out, unusable(err)
}

// unusable marks two keys that have become one, which only a model can cause, by writing both a value and its placeholder.
func unusable(err error) error {
	if errors.Is(err, jsonv.ErrSameKey) && !errors.Is(err, ErrValue) {
		return fmt.Errorf("%w: %w", ErrValue, err)
	}
	return err
}

func (d *document) leaf(id leafID) *leaf {
	l := d.byID[id]
	if l == nil {
		l = &leaf{text: id.text, number: id.number, key: id.key, isKey: id.isKey}
		d.byID[id] = l
		d.leaves = append(d.leaves, l)
	}
	return l
}

// canonical is jsonv.Canonical with errors that quote nothing of the value.
func canonical(raw json.RawMessage) (json.RawMessage, error) {
	stored, err := jsonv.Canonical(raw)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("%w: it is not valid JSON at byte %d", ErrValue, syntax.Offset)
	} else if err != nil {
		return nil, fmt.Errorf("%w: it is not exactly one JSON value", ErrValue)
	}
	return stored, nil
}

// scalars visits the text of each string and number in a stored value, and the keys that are wanted.
func scalars(raw string, wanted func(key string) bool, each func(string)) {
	switch {
	case raw == "" || raw[0] == 't' || raw[0] == 'f' || raw[0] == 'n':
	case raw[0] == '"':
		each(jsonv.Unquote(raw))
	case raw[0] == '[' || raw[0] == '{':
		for key, part := range jsonv.Parts(raw) {
			if raw[0] == '{' && wanted(key) {
				each(key)
			}
			scalars(part, wanted, each)
		}
	default:
		each(raw)
	}
}
