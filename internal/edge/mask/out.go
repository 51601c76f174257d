package mask

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// A Destination is where a value goes, given as the classes of value that may go there. LARGE values always open.
type Destination uint16

// The classes of value.
const (
	NoLog Destination = 1 << iota
	Hidden
	Personal
	Secrets
	// Cited adds to Secrets those that a model named.
	Cited
	Literal
	// Files adds files to Personal, as {name, type, base64}. Inside a text, or with
	// FilesAsText, a file is its text, or its base64 if it is not text.
	Files
	FilesAsText
	// rescan looks over what has been opened once more.
	rescan
)

// The destinations. docs/redaction.md has them as a table.
const (
	Evidence Destination = 0
	// Model gets text only, and with NoLog the values that the graph's author put in a prompt.
	Model = rescan
	// Stranger is someone in the inbox with no part in the run.
	Stranger = Literal
	// Person is an approver, or the reader of the CLI's result. Revealing is one who passed --reveal.
	Person    = Personal | Literal
	Revealing = Person | NoLog | Hidden
	// Program is a Go function, or the Go client's caller. Neither gets a secret because a model named it.
	Program = Revealing | Secrets | Files
	// Worker is for a worker's own use.
	Worker = Program | Cited
)

// Tool is the destination that a tool's reveal gives. Only one that lists secrets gets those that a model named.
func Tool(reveal []string, fromModel bool) Destination {
	to := Literal | Files
	if reveal == nil || len(reveal) > 0 {
		if to |= NoLog | Hidden; !fromModel {
			to |= Secrets
		}
	}
	if reveal == nil || slices.Contains(reveal, "personal") {
		to |= Personal
	}
	if slices.Contains(reveal, "secrets") {
		to |= Secrets | Cited
	}
	return to
}

// Gets reports whether the destination gets all of these classes.
func (to Destination) Gets(classes Destination) bool { return to&classes == classes }

func (to Destination) opens(item Item) bool {
	switch item.Kind {
	case placeholder.Large:
		return true
	case placeholder.Provider:
		return false
	case placeholder.NoLog:
		return to.Gets(NoLog)
	case placeholder.Hidden:
		return to.Gets(Hidden)
	case placeholder.Literal:
		return to.Gets(Literal)
	}
	if item.Secret {
		return to.Gets(Secrets) && (to.Gets(Cited) || !item.Cited)
	}
	return to.Gets(Personal) && (to.Gets(Files) || !isFile(item))
}

// Out is the way out of a run. It puts back the values that a destination may have. A JSON string
// that is exactly one placeholder becomes the stored value, of any type; in a key or inside text it
// reads as jsonv.Text. Placeholders that the vault does not know stay as they are.
// From then on b masks the restored values wherever they turn up.
func Out[T Value](ctx context.Context, b *Boundary, masked T, to Destination) (restored T, err error) {
	o, err := b.opener(ctx, string(masked), to)
	if err != nil {
		return restored, err
	}
	if _, isText := any(masked).(string); isText || to.Gets(rescan) {
		text, err := o.text(string(masked))
		if err == nil && to.Gets(rescan) {
			text, err = b.forModel(ctx, validText(text))
		}
		return T(text), err
	}
	if len(o.items) == 0 {
		return masked, nil
	}
	value, err := canonical(json.RawMessage(masked))
	if err == nil {
		value, err = o.value(nil, string(value))
	}
	return T(value), err
}

// opener reads what restoring masked needs, and notes what is about to leave.
func (b *Boundary) opener(ctx context.Context, masked string, to Destination) (*opener, error) {
	items, err := b.reach(ctx, placeholder.All(masked), to.opens)
	if err != nil {
		return nil, err
	}
	for name, item := range items {
		switch {
		case !to.opens(item), isFile(item):
		case item.Kind == placeholder.NoLog || item.Kind == placeholder.Hidden:
			b.noLog.queue = append(b.noLog.queue, name)
		case !placeholder.Reserved(item.Kind):
			b.known.addItem(item)
		}
	}
	return &opener{items: items, opens: to.opens, whole: !to.Gets(FilesAsText), left: b.fileLeft}, nil
}

// fileLeft makes b mask a file's base64 as strictly as what is in it.
func (b *Boundary) fileLeft(base64 string, holdsSecret, holdsNoLog bool) {
	if b.known.add(base64, label{placeholder.File, personal}); holdsSecret {
		b.known.add(base64, label{anySecret, secret})
	}
	if holdsNoLog {
		b.noLog.add(base64)
	}
}

// Holds says which classes of value a masked value names.
type Holds struct {
	NoLog, Hidden, Personal, Cited bool
	// Secrets are kinds, sorted. Bare are those of them that are in no container.
	Secrets, Bare []string
}

// Inspect reports what masked holds, looking through containers.
func (b *Boundary) Inspect(ctx context.Context, masked json.RawMessage) (Holds, error) {
	items, err := b.reach(ctx, placeholder.All(string(masked)), Worker.opens)
	h, bare := holds(items), map[string]Item{}
	for _, name := range placeholder.All(string(masked)) {
		bare[name] = items[name]
	}
	h.Bare = holds(bare).Secrets
	return h, err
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
