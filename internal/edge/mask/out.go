package mask

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Reveal names the classes of value to restore. LARGE values always open.
type Reveal struct {
	NoLog, Hidden, Personal, Secrets, Literal bool
	// Cited adds the secrets that a model named.
	Cited bool
	// Files applies with Personal, as which a file counts.
	Files FileForm
}

// WithFiles is r with files restored whole.
func (r Reveal) WithFiles() Reveal {
	r.Files = FilesWhole
	return r
}

var everything = Reveal{NoLog: true, Hidden: true, Personal: true, Secrets: true, Literal: true, Cited: true, Files: FilesWhole}

func (r Reveal) opens(item Item) bool {
	switch item.Kind {
	case placeholder.Large:
		return true
	case placeholder.Provider:
		return false
	case placeholder.NoLog:
		return r.NoLog
	case placeholder.Hidden:
		return r.Hidden
	case placeholder.Literal:
		return r.Literal
	}
	if item.Secret {
		return r.Secrets && (r.Cited || !item.Cited)
	}
	return r.Personal && (r.Files != FilesShut || !isFile(item))
}

// Restore puts back the values that r names. A string that is exactly one
// placeholder becomes the stored value, of any type; in a key or inside text it
// reads as jsonv.Text. Placeholders that the vault does not know stay as they are.
// From then on this Boundary masks the restored values wherever they turn up.
func (b *Boundary) Restore(ctx context.Context, masked json.RawMessage, r Reveal) (json.RawMessage, error) {
	o, err := b.opener(ctx, string(masked), r)
	if err != nil {
		return nil, err
	}
	if len(o.items) == 0 {
		return masked, nil
	}
	v, err := decode(masked)
	if err != nil {
		return nil, err
	}
	if v, err = o.value(v, 0); err != nil {
		return nil, err
	}
	return jsonv.Encode(v), nil
}

// RestoreText is Restore for text.
func (b *Boundary) RestoreText(ctx context.Context, masked string, r Reveal) (string, error) {
	o, err := b.opener(ctx, masked, r)
	if err != nil {
		return "", err
	}
	return o.text(masked, 0)
}

// opener reads what restoring masked needs, and notes what is about to leave.
func (b *Boundary) opener(ctx context.Context, masked string, r Reveal) (*opener, error) {
	items, err := b.reach(ctx, placeholder.All(masked), r.opens)
	if err != nil {
		return nil, err
	}
	for name, item := range items {
		switch {
		case !r.opens(item), isFile(item):
		case item.Kind == placeholder.NoLog || item.Kind == placeholder.Hidden:
			b.noLog.queue = append(b.noLog.queue, name)
		case !placeholder.Reserved(item.Kind):
			b.known.addItem(item)
		}
	}
	return &opener{items: items, opens: r.opens, files: r.Files, left: b.fileLeft}, nil
}

// fileLeft makes b mask a file's base64 as strictly as what is in it.
func (b *Boundary) fileLeft(base64 string, holdsSecret, holdsNoLog bool) {
	if b.known.add(base64, label{placeholder.File, personal}); holdsSecret {
		b.known.add(base64, label{"SECRET", secret})
	}
	if holdsNoLog {
		b.noLog.add(base64)
	}
}

// Holds says which classes of value a masked value names.
type Holds struct {
	NoLog, Hidden, Personal, Cited bool
	Secrets                        []string // kinds, sorted
}

// Inspect reports what masked holds, looking through containers.
func (b *Boundary) Inspect(ctx context.Context, masked json.RawMessage) (Holds, error) {
	items, err := b.reach(ctx, placeholder.All(string(masked)), everything.opens)
	return holds(items), err
}

func holds(items map[string]Item) Holds {
	var h Holds
	for _, item := range items {
		switch {
		case item.Kind == placeholder.NoLog:
			h.NoLog = true
		case item.Kind == placeholder.Hidden:
			h.Hidden = true
		case placeholder.Reserved(item.Kind):
		case item.Secret:
			h.Secrets, h.Cited = append(h.Secrets, item.Kind), h.Cited || item.Cited
		default:
			h.Personal = true
		}
	}
	slices.Sort(h.Secrets)
	h.Secrets = slices.Compact(h.Secrets)
	return h
}
