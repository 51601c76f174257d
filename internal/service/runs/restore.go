package runs

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/ledger"
)

func (l Ledger) vault(row ledger.Run) (*mask.Vault, error) {
	if l.Home.Keys == nil {
		return nil, home.ErrNoDataKey
	}
	return l.Home.Keys.Vault(l.Home.Store, row)
}

// CanRestore reports whether the ledger and its data key are at hand.
func (l Ledger) CanRestore() bool { return l.Home != nil && l.Home.Keys != nil }

// Restorer puts one run's real values back for one destination. It keeps its first
// error for Err, and from then on leaves text masked.
type Restorer struct {
	// Shut lists the channels that View has left as they were, for their size.
	Shut []string

	ctx    context.Context
	ledger Ledger
	run    string
	to     mask.Destination
	// row is read when it is first needed, unless it is given.
	row *ledger.Run
	b   *mask.Boundary
	err error
}

// Restorer reads nothing until it meets a placeholder. With no home or no data
// key it leaves everything masked.
func (l Ledger) Restorer(ctx context.Context, run string, to mask.Destination) *Restorer {
	return &Restorer{ctx: ctx, ledger: l, run: run, to: to}
}

// Err returns the first error that the Restorer met.
func (r *Restorer) Err() error { return r.err }

func (r *Restorer) ready() bool {
	if r.err != nil || !r.ledger.CanRestore() {
		return false
	}
	if r.b == nil {
		var row ledger.Run
		var v *mask.Vault
		if r.row != nil {
			row = *r.row
		} else if row, r.err = r.ledger.row(r.ctx, r.run); r.err != nil {
			return false
		}
		if v, r.err = r.ledger.vault(row); r.err != nil {
			return false
		}
		r.b = mask.New(v, mask.Config{})
	}
	return true
}

// Value restores a JSON value.
func (r *Restorer) Value(masked json.RawMessage) json.RawMessage { return restore(r, masked, r.to) }

// Show is Value, and leaves masked the placeholders that shut names, if that is set.
func (r *Restorer) Show(masked json.RawMessage, shut func(name string) bool) json.RawMessage {
	if shut == nil || !placeholder.In(masked) || !r.ready() {
		return r.Value(masked)
	}
	value, err := r.b.OutBut(r.ctx, masked, r.to, shut)
	if r.err = err; err != nil {
		return masked
	}
	return value
}

// Text restores text, but for the files in it.
func (r *Restorer) Text(masked string) string { return restore(r, masked, r.to&^mask.Files) }

func restore[T mask.Value](r *Restorer, masked T, to mask.Destination) T {
	if !placeholder.In(masked) || !r.ready() {
		return masked
	}
	value, err := mask.Out(r.ctx, r.b, masked, to)
	if r.err = err; err != nil {
		return masked
	}
	return value
}

// Request restores what a request asks and what people have said of it.
func (r *Restorer) Request(q approval.Request) approval.Request {
	q.Subject, q.Args, q.Approvals = r.Text(q.Subject), r.Value(q.Args), r.votes(q.Approvals)
	q.Schema = r.Value(q.Schema)
	q.Destination, q.Said, q.Reasons = r.Text(q.Destination), r.Text(q.Said), slices.Clone(q.Reasons)
	for i, reason := range q.Reasons {
		q.Reasons[i].Why = r.Text(reason.Why)
	}
	return q
}

// RestoreRequests restores requests in place, opening a run's vault once for those that are adjacent.
// With an error it returns the request that met it.
func (l Ledger) RestoreRequests(ctx context.Context, requests []approval.Request, to mask.Destination) (failed approval.Request, err error) {
	var r *Restorer
	for i, q := range requests {
		if r == nil || r.run != q.Run {
			r = l.Restorer(ctx, q.Run, to)
		}
		if requests[i] = r.Request(q); r.err != nil {
			return q, r.err
		}
	}
	return failed, nil
}

func (r *Restorer) votes(votes []approval.Vote) []approval.Vote {
	votes = slices.Clone(votes)
	for i, v := range votes {
		votes[i].Reason, votes[i].Args, votes[i].Result = r.Text(v.Reason), r.Value(v.Args), r.Value(v.Result)
		votes[i].Value = r.Value(v.Value)
	}
	return votes
}

func (r *Restorer) tooLarge(masked json.RawMessage) bool {
	if !placeholder.In(masked) || !r.ready() {
		return false
	}
	var e mask.Extent
	e, r.err = r.b.Measure(r.ctx, masked)
	return e.Bytes > mask.MaxRestored
}

// View restores a run's channels, requests, decisions and error. A channel of more than mask.MaxRestored stays a placeholder.
func (r *Restorer) View(v runstate.View) runstate.View {
	v.Channels, v.Pending = maps.Clone(v.Channels), slices.Clone(v.Pending)
	for name, value := range v.Channels {
		if r.tooLarge(value) {
			r.Shut = append(r.Shut, name)
		} else {
			v.Channels[name] = r.Value(value)
		}
	}
	for i, q := range v.Pending {
		v.Pending[i] = r.Request(q)
	}
	v.Decisions, v.Error = r.votes(v.Decisions), r.Text(v.Error)
	return v
}
