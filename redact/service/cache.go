package service

import (
	"crypto/sha256"
	"sync"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	cacheEntries = 1 << 16
	cacheBytes   = 64 << 20
)

// cache holds recent answers under the hash of their text, so it keeps no original.
type cache[V any] struct {
	mu    sync.Mutex
	lru   *simplelru.LRU[[sha256.Size]byte, V]
	size  func(V) int
	bytes int
}

func newCache[V any](size func(V) int) *cache[V] {
	c := &cache[V]{size: size}
	// NewLRU fails only on a capacity below one.
	c.lru, _ = simplelru.NewLRU(cacheEntries, func(_ [sha256.Size]byte, v V) { c.bytes -= size(v) })
	return c
}

func (c *cache[V]) get(text string) (V, bool) {
	key := sha256.Sum256([]byte(text))
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.lru.Get(key)
}

func (c *cache[V]) put(text string, v V) {
	key := sha256.Sum256([]byte(text))
	c.mu.Lock()
	defer c.mu.Unlock()
	c.lru.Remove(key)
	c.lru.Add(key, v)
	for c.bytes += c.size(v); c.bytes > cacheBytes; {
		c.lru.RemoveOldest()
	}
}
