package activities

import (
	"context"
	"encoding/json"
	"strconv"

	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

// chain salts, links and signs a batch. The salts are derived, so that every
// attempt, on any worker, makes the same records.
func (r *run) chain(b wire.Batch) (ledger.Batch, wire.Done, error) {
	out := ledger.Batch{Run: r.row.ID, Owner: r.row.Owner, Status: b.Status, Closed: b.Closed}
	head := attest.Head{Run: r.row.ID, Next: b.After.Next, Hash: b.After.Hash}
	for _, e := range b.Records {
		content := attest.Content{Salt: r.vault.Derive("salt", strconv.AppendInt(nil, head.Next, 10))[:32], Data: string(e.Data)}
		record := head.Append(e.Time, e.Kind, e.Labels, content)
		if record.NeedsSignature() {
			attestor, err := r.config.Home.Attestor()
			if err == nil {
				err = attestor.Sign(&record)
			}
			if err != nil {
				return out, wire.Done{}, err
			}
		}
		out.Entries = append(out.Entries, ledger.Entry{Record: record, Content: content})
	}
	for _, q := range b.Open {
		out.Open = append(out.Open, ledger.Request{ID: q.ID, Opened: q.OpenedAt, Data: jsonv.Encode(q)})
	}
	return out, wire.Done{Head: wire.Head{Next: head.Next, Hash: head.Hash}, Notify: r.config.Home.NotifyURL != ""}, nil
}

// write appends a batch to the run's chain.
func (r *run) write(ctx context.Context, b wire.Batch) (wire.Done, error) {
	batch, done, err := r.chain(b)
	if err != nil || len(batch.Entries) == 0 {
		return done, err
	}
	if err = r.store().Append(ctx, batch); err == nil {
		r.observe(batch)
	}
	return done, err
}

func (r *run) observe(b ledger.Batch) {
	if r.config.Observe == nil {
		return
	}
	for _, e := range b.Entries {
		if e.Record.Seq >= r.row.Next {
			r.config.Observe(e.Record, json.RawMessage(e.Content.Data))
		}
	}
}

// record writes records that have no call to ride with.
func (a *Activities) record(ctx context.Context, job wire.Job) (wire.Done, error) {
	r, err := a.own(ctx)
	if err != nil {
		return wire.Done{}, err
	}
	return r.write(ctx, job.Batch)
}

// seal writes the last records of a run, and its seal.
func (a *Activities) seal(ctx context.Context, s wire.Sealing) (wire.Done, error) {
	r, err := a.own(ctx)
	if err != nil || r.row.Sealed {
		return wire.Done{}, err
	}
	return r.close(ctx, s)
}

// close seals the chain, committing to every value in the vault. Values that
// travelled by reference are part of what the run did, so capsules must carry them.
func (r *run) close(ctx context.Context, s wire.Sealing) (wire.Done, error) {
	r.memories.Remove(r.row.ID)
	items, err := r.vault.List(ctx, "")
	if err != nil {
		return wire.Done{}, err
	}
	seal := attest.Seal{Status: s.Status, Error: s.Error, Values: map[string]string{}}
	for _, item := range items {
		seal.Values[item.Name] = r.vault.Opening(item).Digest()
		if item.Kind == placeholder.Large {
			seal.Attached = append(seal.Attached, item.Name)
		}
	}
	last := graph.Record{Kind: attest.KindSeal, Labels: map[string]string{record.LabelStatus: s.Status}, Data: jsonv.Encode(seal)}
	if s.Code != "" {
		last.Labels[record.LabelCode] = s.Code
	}
	s.Batch.Records = append(s.Batch.Records, wire.Entry{Record: last, Time: s.Time})
	done, err := r.write(ctx, s.Batch)
	if err == nil {
		r.mcp.Release(r.row.ID)
	}
	return done, err
}
