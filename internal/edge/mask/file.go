package mask

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// File is what a FILE placeholder holds. Its name and type are masked. So is a file of
// text, which therefore never gives a reader a value that the same text would not.
type File struct {
	Name *string `json:"name,omitempty"`
	Type *string `json:"type,omitempty"`
	// Text is set for a file of text, and Base64 for any other.
	Text *string `json:"text,omitempty"`
	file.Spelling
	Base64 string `json:"base64,omitempty"`
}

// isFile is false for the FILE values that are only text: a file's base64 that turned
// up elsewhere, or a match of a graph's pattern of that name.
func isFile(item Item) bool {
	return item.Kind == placeholder.File && jsonv.Type(item.Value) == "object"
}

func readFile(item Item) (f File, err error) {
	if json.Unmarshal(item.Value, &f) != nil {
		err = fmt.Errorf("%w: %s is not a file that this build can read", ErrValue, item.Name)
	}
	return f, err
}

// texts lists the members that are masked.
func (f *File) texts() []*string {
	return slices.DeleteFunc([]*string{f.Name, f.Type, f.Text}, func(text *string) bool { return text == nil })
}

// fileNode is a file in a document. Its leaves are those of its texts.
type fileNode struct {
	File
	leaves []*leaf
	masked string
}

// file takes an object as a file, if it has that shape. A model may have put placeholders
// in the name, which stay the run's own as in any other leaf.
func (d *document) file(raw string) *fileNode {
	if !strings.HasPrefix(raw, `{"base64":"`) {
		return nil
	}
	n, seen := d.files[raw]
	if seen {
		return n
	}
	f, ok := file.Parse(json.RawMessage(raw))
	if !ok {
		return nil
	}
	n = new(fileNode)
	for key := range jsonv.Parts(raw) {
		switch key {
		case "name":
			n.Name = &f.Name
		case "type":
			n.Type = &f.Type
		}
	}
	if text, spelling, ok := f.Text(); ok {
		n.Text, n.Spelling = &text, spelling
	} else {
		n.Base64 = base64.StdEncoding.EncodeToString(f.Data)
	}
	for _, text := range n.texts() {
		n.leaves = append(n.leaves, d.leaf(leafID{text: *text}))
	}
	d.files[raw] = n
	return n
}

// storeFiles names a document's files, once their leaves are masked.
func (b *Boundary) storeFiles(ctx context.Context, files map[string]*fileNode, from Source) error {
	return b.commit(ctx, func() error {
		for _, n := range files {
			for i, text := range n.texts() {
				*text = n.leaves[i].masked
			}
			n.masked = b.vault.Put(placeholder.File, false, jsonv.Encode(n.File))
			if from.Hide == "" && slices.ContainsFunc(b.noLogLeaves(), func(x *index) bool { _, ok := x.values[n.Base64]; return ok }) {
				n.masked = b.vault.Put(placeholder.Hidden, false, jsonv.Encode(n.masked))
			}
		}
		return nil
	})
}

// signatures are how a PDF, PNG, JPEG, GIF, WebP and ZIP file start in base64.
var signatures = []string{"JVBERi0", "iVBORw0KGgo", "/9j/", "R0lGOD", "UklGR", "UEsDB"}

// encodedFiles finds the files that a text holds as base64, which no detector could look inside.
func encodedFiles(text string) (spans []span) {
	const shortest = 200
	for _, signature := range signatures {
		for at := 0; len(text)-at >= shortest; {
			i := strings.Index(text[at:], signature)
			if i < 0 {
				break
			}
			start := at + i
			at = len(text) - len(strings.TrimLeft(strings.TrimLeft(text[start:], base64Digits), "="))
			if at-start >= shortest && (start == 0 || !isAlphanumeric(rune(text[start-1]))) {
				spans = append(spans, newSpan(start, at, label{placeholder.File, personal}))
			}
		}
	}
	return spans
}

const base64Digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/-_"

// file restores a file's texts, and returns it whole or as text.
func (o *opener) file(item Item, whole bool) (json.RawMessage, error) {
	f, err := readFile(item)
	secrets, noLogs := o.secrets, o.noLogs
	for _, text := range f.texts() {
		if err == nil {
			*text, err = o.text(*text)
		}
	}
	switch {
	case err != nil:
		return nil, err
	case f.Text != nil && !whole:
		return jsonv.Encode(*f.Text), nil
	case f.Text != nil:
		f.Base64 = base64.StdEncoding.EncodeToString(f.Bytes(*f.Text))
	}
	if o.left != nil && len(f.Base64) >= minPersonalInsideWord {
		o.left(f.Base64, o.secrets > secrets, o.noLogs > noLogs)
	}
	if !whole {
		return jsonv.Encode(f.Base64), nil
	}
	return jsonv.Encode(struct {
		Base64 string  `json:"base64"`
		Name   *string `json:"name,omitempty"`
		Type   *string `json:"type,omitempty"`
	}{f.Base64, f.Name, f.Type}), nil
}

// Files lists the placeholders of the files in masked text, each once and in order. It
// looks inside the containers that the destination opens.
func (b *Boundary) Files(ctx context.Context, masked string, to Destination) (files []string, err error) {
	seen := map[string]bool{}
	var search func(string) error
	search = func(text string) error {
		names := slices.DeleteFunc(placeholder.All(text), func(name string) bool {
			kind := placeholder.Kind(name)
			return kind != placeholder.File && !isContainer(kind)
		})
		items, err := b.get(ctx, names)
		for _, name := range names {
			item, ok := items[name]
			if !ok || seen[name] || err != nil {
				continue
			}
			if seen[name] = true; isFile(item) {
				files = append(files, name)
			} else if isContainer(item.Kind) && to.opens(item) {
				err = search(string(item.Value))
			}
		}
		return err
	}
	err = search(masked)
	return files, err
}

// File reads one of the files that Files listed.
func (b *Boundary) File(ctx context.Context, name string) (File, error) {
	items, err := b.get(ctx, []string{name})
	if err != nil {
		return File{}, err
	}
	return readFile(items[name])
}
