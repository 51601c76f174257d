package activities

import (
	"context"
	"strconv"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// chain writes a run's records to the ledger.
type chain struct {
	*Config
	runs     *opener
	servers  *servers
	notifier *notifier
}

// link salts, links and signs a batch. The salts are derived, so that every
// attempt, on any worker, makes the same records. It also starts the notices that they call for.
func (c *chain) link(ctx context.Context, r *run, b wire.Batch) (ledger.Batch, wire.Done, error) {
	out := ledger.Batch{Run: r.row.ID, Owner: r.row.Owner, Status: string(b.Status), Closed: b.Closed}
	head := attest.Head{Run: r.row.ID, Next: b.After.Next, Hash: b.After.Hash}
	for _, e := range b.Records {
		content := attest.Content{Salt: r.vault.Derive("salt", strconv.AppendInt(nil, head.Next, 10))[:32], Data: string(e.Data)}
		link := head.Append(e.Time, string(e.Kind), e.Labels, content)
		if link.NeedsSignature() {
			attestor, err := c.Attestor()
			if err == nil {
				err = attestor.Sign(&link)
			}
			if err != nil {
				return out, wire.Done{}, err
			}
		}
		out.Entries = append(out.Entries, ledger.Entry{Record: link, Content: content})
	}
	for _, q := range b.Open {
		out.Open = append(out.Open, ledger.Request{ID: q.ID, Opened: q.OpenedAt, Data: jsonv.Encode(q)})
	}
	return out, wire.Done{Head: wire.Head{Next: head.Next, Hash: head.Hash}, Notify: c.NotifyURL != ""}, c.notifier.foretell(ctx, r, out)
}

// write appends a batch to the run's chain.
func (c *chain) write(ctx context.Context, r *run, b wire.Batch) (wire.Done, error) {
	batch, done, err := c.link(ctx, r, b)
	if err != nil || len(batch.Entries) == 0 {
		return done, err
	}
	if batch.Entries[len(batch.Entries)-1].Record.Kind == attest.KindSeal {
		if batch.Index, err = c.index(ctx, batch); err != nil {
			return done, err
		}
	}
	if err = c.Store.Append(ctx, batch); err == nil {
		c.observe(r, batch)
	}
	return done, err
}

func (c *chain) observe(r *run, b ledger.Batch) {
	if c.Observe == nil {
		return
	}
	for _, e := range b.Entries {
		if e.Record.Seq >= r.row.Next {
			c.Observe(record.Of(e.Record, e.Content))
		}
	}
}

// record writes records that have no call to ride with.
func (c *chain) record(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, err := c.runs.own(ctx)
	if err != nil {
		return wire.Done{}, err
	}
	return c.write(ctx, r, job.Batch)
}

// seal writes the last records of a run, and its seal.
func (c *chain) seal(ctx context.Context, s wire.Sealing) (wire.Done, error) {
	r, err := c.runs.own(ctx)
	if err != nil || r.row.Sealed {
		return wire.Done{}, err
	}
	return c.close(ctx, r, s)
}

// close seals the chain, and frees what the worker held for the run.
func (c *chain) close(ctx context.Context, r *run, s wire.Sealing) (wire.Done, error) {
	c.runs.memories.Remove(r.row.ID)
	seal, err := r.vault.Commit(ctx, s.Status, s.Error)
	if err != nil {
		return wire.Done{}, err
	}
	s.Batch.Records = append(s.Batch.Records, record.Seal(seal, s.Code, s.Time))
	done, err := c.write(ctx, r, s.Batch)
	if err == nil {
		c.servers.pool.Release(r.row.ID)
	}
	return done, err
}
