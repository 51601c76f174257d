package activities

import (
	"bytes"
	"context"
	"time"

	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// allowed is the last check before an effect. It trusts nothing that the workflow
// concluded: the grant must be for exactly this call and binding, and its
// approvals must still add up under today's rule and roster.
func (pl *planner) allowed(ctx context.Context, r *run, cmd record.ToolCall, p plan) (bool, error) {
	if barred := p.Refused != "" || p.Denied != ""; barred || cmd.Grant == nil {
		return !barred && p.Rule == nil, nil
	}
	g := *cmd.Grant
	if !policy.Covers(cmd, r.row.ID, r.nonce()) || !r.locator().leadsTo(p, g.Binding) {
		return false, nil
	}
	trust, err := pl.voters.trust(ctx, r)
	if err != nil {
		return false, err
	}
	g.Approvals = sign.StandingIn(g, trust)
	return policy.Stands(g, p.Rules(), time.Now()), nil
}

// stillAllowed is allowed for a further try at a call: it reads the graph and the roster again.
// If the call must stop, it returns what a request for it would now say.
func (pl *planner) stillAllowed(ctx context.Context, r *run, cmd record.ToolCall, p plan) (ok bool, now plan, err error) {
	served, err := pl.Catalog.Graph(r.scope.Source)
	if err != nil {
		return false, p, err
	}
	r.served, now = served, p
	def, err := pl.graphs.today(ctx, r, cmd.Node)
	if err == nil {
		err = now.locate(def, cmd.Tool)
	}
	if err == nil {
		// The call has been claimed, so it is in the totals already.
		now.Verdict, err = r.Weigh(ctx, cmd, r.terms(cmd, now, nil))
		now.Adds = p.Adds
	}
	if err == nil {
		err = r.present(ctx, cmd, &now)
	}
	if err == nil {
		ok, err = pl.allowed(ctx, r, cmd, now)
	}
	same := bytes.Equal(jsonv.Encode(now.target), jsonv.Encode(p.target)) && (p.Binding == "" || r.locator().leadsTo(now, p.Binding))
	return ok && same && now.policy.Idempotent == p.policy.Idempotent, now, err
}
