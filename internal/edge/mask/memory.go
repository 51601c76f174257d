package mask

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"sync"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/redact"
)

// maxRemembered is the longest value, in bytes, that later steps search for.
const maxRemembered = 8 << 10

// Memory is a worker's index of the values found in one run, and of its noLog values, so that each is masked
// wherever it turns up again. It only saves work: the zero value reads them all from the vault. The run's activities share it.
type Memory struct {
	mu   sync.Mutex
	next int
	recalled
	// noLog names the values in leaves and parts, which has all of the vault's once listed is set.
	noLog  map[string]bool
	listed bool
	// first names the first spelling in the log of each personal value, by its essence.
	first map[string]string
}

// recalled is a Memory at one moment. leaves and parts are as in noLogValues.
type recalled struct{ found, leaves, parts tiers }

// tiers are finished, and so safe to share. Each is over twice the size of the next,
// so a value is indexed again only a logarithmic number of times.
type tiers []*index

func (t tiers) with(fresh *index) tiers {
	n := len(t)
	if len(fresh.values) == 0 {
		return t
	}
	for ; n > 0 && len(t[n-1].values) <= 2*len(fresh.values); n-- {
		for value, l := range t[n-1].values {
			fresh.add(value, l)
		}
	}
	fresh.finish()
	return append(slices.Clone(t[:n]), fresh)
}

// recall reads what the run has found since it last did.
func (m *Memory) recall(ctx context.Context, b *Boundary) (recalled, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var n noLogValues
	// The log lacks the noLog values that the first release stored.
	if b.config.NoLog && !m.listed {
		if err := b.vault.Each(ctx, placeholder.NoLog, func(item Item) error { n.queue = append(n.queue, item.Name); return nil }); err != nil {
			return m.recalled, err
		}
	}
	items, next, err := b.vault.Found(ctx, m.next)
	if err != nil {
		return m.recalled, err
	}
	found := new(index)
	for _, item := range items {
		if item.Kind == placeholder.NoLog {
			n.queue = append(n.queue, item.Name)
		} else {
			found.addItem(item)
			m.meet(item)
		}
	}
	if err := n.learn(ctx, b, func(name string) bool { return m.noLog[name] }); err != nil {
		return m.recalled, err
	}
	if m.noLog == nil {
		m.noLog = map[string]bool{}
	}
	maps.Copy(m.noLog, n.done)
	m.listed = m.listed || b.config.NoLog
	m.recalled, m.next = recalled{m.found.with(found), m.leaves.with(&n.leaves), m.parts.with(&n.parts)}, next
	return m.recalled, nil
}

// recall brings b up to date with its run, if any of leaves could hold what was found there.
func (b *Boundary) recall(ctx context.Context, leaves []*leaf) (err error) {
	if b.config.NoLog || b.config.Memory != nil && slices.ContainsFunc(leaves, func(l *leaf) bool { return len(l.text) >= minInsideWord || b.mayBeName(l) }) {
		b.recalled, err = b.config.Memory.recall(ctx, b)
	}
	if !b.config.NoLog {
		b.recalled.leaves, b.recalled.parts = nil, nil
	}
	return err
}

// recalls reports whether a value is one that recall has indexed.
func (b *Boundary) recalls(name string) bool {
	if !b.config.NoLog {
		return false
	}
	m := b.config.Memory
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.noLog[name]
}

// put stores a value that masking has found, and tells the rest of the run if it is new.
// A short one, but for a name, is left out, since it turns up by chance, and masking that would give it away.
func (b *Boundary) put(kind string, secret bool, value json.RawMessage) string {
	name := b.vault.Put(kind, secret, value)
	if b.config.Memory == nil || placeholder.Reserved(kind) || len(value) > maxRemembered {
		return name
	}
	text := jsonv.Text(value)
	if (len(text) >= minInsideWord || kind == redact.Person) && !slices.ContainsFunc(b.recalled.found, func(x *index) bool {
		l, ok := x.values[text]
		return ok && (!secret || l.class > personal)
	}) {
		b.vault.Announce(name)
	}
	return name
}
