package mask

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

// maxRemembered is the longest value, in bytes, that later steps search for.
const maxRemembered = 8 << 10

// Memory is a worker's index of the values found in one run, so that each is masked
// wherever it turns up again. It only saves work: the zero value reads them all from
// the vault. The run's activities share it.
type Memory struct {
	mu   sync.Mutex
	next int
	// tiers are finished, and so safe to share. Each is over twice the size of the next,
	// so a value is indexed again only a logarithmic number of times.
	tiers []*index
}

// recall returns indexes of all that has been found in the run.
func (m *Memory) recall(ctx context.Context, v *Vault) ([]*index, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	items, next, err := v.Found(ctx, m.next)
	if err != nil || len(items) == 0 {
		return m.tiers, err
	}
	fresh, n := new(index), len(m.tiers)
	for _, item := range items {
		fresh.addItem(item)
	}
	for ; n > 0 && len(m.tiers[n-1].values) <= 2*len(fresh.values); n-- {
		for value, l := range m.tiers[n-1].values {
			fresh.add(value, l)
		}
	}
	fresh.finish()
	m.tiers, m.next = append(slices.Clone(m.tiers[:n]), fresh), next
	return m.tiers, nil
}

// recall brings b up to date with its run, if any of leaves could hold what was found there.
func (b *Boundary) recall(ctx context.Context, leaves []*leaf) (err error) {
	if b.config.Memory != nil && slices.ContainsFunc(leaves, func(l *leaf) bool { return len(l.text) >= minInsideWord }) {
		b.found, err = b.config.Memory.recall(ctx, b.vault)
	}
	return err
}

// put stores a value that masking has found, and tells the rest of the run if it is new.
// A short one is left out, since it turns up by chance, and masking that would give it away.
func (b *Boundary) put(kind string, secret bool, value json.RawMessage) string {
	name := b.vault.Put(kind, secret, value)
	if b.config.Memory == nil || placeholder.Reserved(kind) || len(value) > maxRemembered {
		return name
	}
	text := jsonv.Text(value)
	if len(text) >= minInsideWord && !slices.ContainsFunc(b.found, func(x *index) bool {
		l, ok := x.values[text]
		return ok && (!secret || l.class > personal)
	}) {
		b.vault.Announce(name)
	}
	return name
}
