package mask

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// A Part is a masked value, or a part of one, that a Reader can open further.
type Part struct {
	masked string
	inside *tree
}

// NewPart starts from a masked value in stored form.
func NewPart(masked json.RawMessage) *Part { return &Part{masked: string(masked)} }

// A tree is the parts of an array or an object. It has neither if the value can only be read whole.
type tree struct {
	elements []*Part
	members  map[string]*Part
	// maskedKeys is set on an object that can only be read whole after all.
	maskedKeys bool
	// size counts the bytes of all members that were ever set, and dead those of the ones that have been replaced.
	size, dead int
	// within names the NOLOG and HIDDEN containers that were opened to come here, one of each kind.
	within map[string]string
}

const (
	// smallPart is the size in bytes up to which a part is read whole.
	smallPart = 1 << 10
	// manyParts is how many parts are read one by one, before all that they name is fetched at once.
	manyParts = 32
)

// A Reader restores only the parts of values that are asked for, and notes which those were.
type Reader struct {
	b *Boundary
	// Read holds the parts that were restored, still masked.
	Read []json.RawMessage
	// NoLog and Hidden are set if a container of that kind was opened.
	NoLog, Hidden bool

	opened []*tree
	// held has the trees that were taken out of the cache, so that nobody else has them.
	held map[string]*tree
}

// Reader returns one that must be closed.
func (b *Boundary) Reader() *Reader { return &Reader{b: b, held: map[string]*tree{}} }

// Close leaves what was opened to later steps.
func (r *Reader) Close() {
	for name, t := range r.held {
		r.b.config.Cache.trees.Add(r.b.cacheKey(name), t)
	}
}

// HasKey reports whether an object that was opened has this key.
func (r *Reader) HasKey(key string) bool {
	return slices.ContainsFunc(r.opened, func(t *tree) bool { return t.members[key] != nil })
}

// Whole restores a part.
func (r *Reader) Whole(ctx context.Context, p *Part, to Destination) (json.RawMessage, error) {
	if r.Read = append(r.Read, json.RawMessage(p.masked)); len(r.Read) == manyParts {
		var names []string
		for _, t := range r.opened {
			for _, part := range slices.AppendSeq(slices.Clone(t.elements), maps.Values(t.members)) {
				names = append(names, placeholder.All(part.masked)...)
			}
		}
		names = slices.DeleteFunc(names, func(name string) bool { return placeholder.Reserved(placeholder.Kind(name)) })
		if _, err := r.b.get(ctx, names); err != nil {
			return nil, err
		}
	}
	return Out(ctx, r.b, json.RawMessage(p.masked), to)
}

// Open returns the parts of a large array or object, in any container. For another value it returns neither.
func (r *Reader) Open(ctx context.Context, p *Part) (elements []*Part, members map[string]*Part, err error) {
	t := p.inside
	if name, ok := container(p.masked); ok {
		if t, err = r.stored(ctx, name); err != nil {
			return nil, nil, err
		}
	} else if t == nil {
		if t = new(tree); len(p.masked) > smallPart {
			t.add(p.masked)
		}
		p.inside = t
	}
	if t.elements == nil && t.members == nil || t.maskedKeys {
		return nil, nil, nil
	}
	for kind, name := range t.within {
		r.NoLog, r.Hidden = r.NoLog || kind == placeholder.NoLog, r.Hidden || kind == placeholder.Hidden
		r.b.noLog.queue = append(r.b.noLog.queue, name)
	}
	r.opened = append(r.opened, t)
	return t.elements, t.members, nil
}

func container(masked string) (name string, ok bool) {
	name = strings.Trim(masked, `"`)
	return name, strings.HasPrefix(masked, `"`) && isPlaceholder(name) && isContainer(placeholder.Kind(name))
}

// stored returns the tree of a container. That of a link is made from the one before it, at the cost of what it adds.
func (r *Reader) stored(ctx context.Context, name string) (t *tree, err error) {
	if t = r.held[name]; t == nil {
		if t, err = r.take(ctx, name); err == nil {
			r.held[name] = t
		}
	}
	return t, err
}

func (r *Reader) take(ctx context.Context, name string) (t *tree, err error) {
	trees, key := r.b.config.Cache.trees, r.b.cacheKey(name)
	if t, ok := trees.Peek(key); ok && trees.Remove(key) {
		return t, nil
	}
	item, err := r.b.vault.peek(ctx, name)
	if err != nil || item.Name == "" {
		return new(tree), err
	}
	inner, wraps := container(string(item.Value))
	switch l := linkOf(item); {
	case l != nil:
		if t, err = r.take(ctx, l.to); err == nil && (t.elements != nil || t.members != nil) {
			t.add(l.added)
		}
	case wraps:
		t, err = r.take(ctx, inner)
	default:
		t = &tree{within: map[string]string{}}
		t.add(string(item.Value))
	}
	if err == nil && t.within != nil && item.Kind != placeholder.Large {
		t.within[item.Kind] = name
	}
	return t, err
}

// add takes in an array's elements or an object's members.
func (t *tree) add(masked string) {
	switch {
	case masked[0] == '[' && t.members == nil:
		if t.elements == nil {
			t.elements = []*Part{}
		}
		for _, element := range jsonv.Parts(masked) {
			t.elements = append(t.elements, &Part{masked: element})
		}
	case masked[0] == '{' && t.elements == nil:
		if t.members == nil {
			t.members = map[string]*Part{}
		}
		for key, member := range jsonv.Parts(masked) {
			if old := t.members[key]; old != nil {
				t.dead += len(key) + len(old.masked)
			}
			t.members[key], t.size, t.maskedKeys = &Part{masked: member}, t.size+len(key)+len(member), t.maskedKeys || placeholder.In(key)
		}
	default:
		t.elements, t.members = nil, nil
	}
}
