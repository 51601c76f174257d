package mask

import (
	"context"
	"encoding/json"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// Cache is what a worker keeps of stored values from one step to the next. It only saves work.
type Cache struct {
	extents *lru.Cache[string, Extent]
	trees   *lru.Cache[string, *tree]
}

// NewCache returns one for all of a worker's runs.
func NewCache() *Cache {
	return &Cache{must(lru.New[string, Extent](1 << 16)), must(lru.New[string, *tree](64))}
}

// cacheKey differs between runs, and between ledgers.
func (b *Boundary) cacheKey(name string) string { return b.vault.Derive("cache", []byte(name))[:32] }

// Extent is about how many bytes a value takes once it is restored, and at most how deeply it nests.
type Extent struct{ Bytes, Depth int }

// Measure finds a masked value's Extent without restoring it. A value that it names twice is read once.
func (b *Boundary) Measure(ctx context.Context, masked json.RawMessage) (Extent, error) {
	e, inner := Extent{len(masked), jsonv.Depth(masked)}, 0
	text := string(masked)
	for _, s := range shapes(text) {
		part, err := b.measure(ctx, text[s.start:s.end])
		if err != nil {
			return e, err
		}
		e.Bytes, inner = min(e.Bytes+part.Bytes, 1<<50), max(inner, part.Depth)
	}
	e.Depth += inner
	return e, nil
}

func (b *Boundary) measure(ctx context.Context, name string) (e Extent, err error) {
	if kind := placeholder.Kind(name); !isContainer(kind) && kind != placeholder.File {
		return e, nil
	}
	key := b.cacheKey(name)
	if e, ok := b.config.Cache.extents.Get(key); ok {
		return e, nil
	}
	item, err := b.vault.peek(ctx, name)
	if err != nil {
		return e, err
	}
	if l := linkOf(item); l == nil {
		e, err = b.Measure(ctx, item.Value)
	} else if e, err = b.Measure(ctx, []byte(l.added)); err == nil {
		var before Extent
		before, err = b.measure(ctx, l.to)
		e = Extent{e.Bytes + before.Bytes, max(e.Depth, before.Depth)}
	}
	if err == nil {
		b.config.Cache.extents.Add(key, e)
	}
	return e, err
}
