package activities

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"errors"
	"slices"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// allowed is the last check before an effect. It trusts nothing that the workflow
// concluded: the grant must be for exactly this call and binding, and its
// approvals must still add up under today's rule and roster.
func (r *run) allowed(ctx context.Context, cmd record.ToolCall, p plan) (bool, error) {
	if p.Refused != "" || cmd.Grant == nil {
		return p.Refused == "" && p.Rule == nil, nil
	}
	g := *cmd.Grant
	if g.Kind != approval.KindTool || g.Run != r.row.ID || g.Call != cmd.Call || g.Node != cmd.Node || g.Tool != cmd.Tool ||
		!bytes.Equal(g.Args, cmd.Args) || !r.leadsTo(p, g.Binding) || g.ID != g.Identify(r.nonce()) {
		return false, nil
	}
	trust, err := r.trust(ctx)
	if err != nil {
		return false, err
	}
	if g.Approvals = r.standing(g, trust); p.Rule != nil {
		g.Tighten(*p.Rule)
	}
	return g.Granted() && !lapsed(g, time.Now()), nil
}

// grace is the time that a call has to be made in, when it was approved just before its deadline.
const grace = 30 * time.Second

// lapsed reports whether a grant is too old to use, as when the workers were down past its deadline.
func lapsed(g approval.Request, now time.Time) bool {
	return g.Overdue(now) && !slices.ContainsFunc(g.Approvals, func(v approval.Vote) bool { return now.Sub(v.At) < grace })
}

// stillAllowed is allowed for a further try at a call: it reads the graph and the roster again.
// If the call must stop, it returns what a request for it would now say.
func (r *run) stillAllowed(ctx context.Context, cmd record.ToolCall, p plan) (ok bool, now plan, err error) {
	served, err := r.config.Catalog.Graph(r.scope.Source)
	if err != nil {
		return false, p, err
	}
	r.served, now = served, p
	def, err := r.today(ctx, cmd.Node)
	if err == nil {
		err = now.locate(def, cmd.Tool)
	}
	if err == nil {
		now.Rule, err = r.rule(ctx, now.policy.Approval, cmd.Args)
	}
	if err == nil {
		err = r.bind(ctx, &now)
	}
	if err == nil {
		ok, err = r.allowed(ctx, cmd, now)
	}
	same := bytes.Equal(jsonv.Encode(now.target), jsonv.Encode(p.target)) && (p.Binding == "" || r.leadsTo(now, p.Binding))
	return ok && same && now.policy.Idempotent == p.policy.Idempotent, now, err
}

// trust is what earlier decisions are judged against now. Any key that has served
// the ledger may have vouched for one.
func (r *run) trust(ctx context.Context) (sign.Trust, error) {
	roster, err := r.config.Catalog.Roster()
	if err != nil {
		return sign.Trust{}, err
	}
	if roster == nil && r.scope.Roster {
		return sign.Trust{}, errors.New("the run started under a roster, and this worker has none; set PARAPH_APPROVERS")
	}
	keys, err := r.config.Home.AttestorKeys(ctx)
	if err != nil {
		return sign.Trust{}, err
	}
	workers, err := sshKeys(keys...)
	return sign.Trust{Roster: roster, Workers: workers, StartKey: r.scope.StartKey, Open: r.config.Home.Keys.Unseal}, err
}

func sshKeys(keys ...ed25519.PublicKey) (converted []ssh.PublicKey, err error) {
	converted = make([]ssh.PublicKey, len(keys))
	for i, key := range keys {
		if converted[i], err = ssh.NewPublicKey(key); err != nil {
			return nil, err
		}
	}
	return converted, nil
}

// standing returns the approvals of a request that still count.
func (r *run) standing(q approval.Request, trust sign.Trust) []approval.Vote {
	var votes []approval.Vote
	for _, v := range q.Approvals {
		// An editor's approval was given to the request that the edit replaced.
		edit := q.Replaces != "" && v.Request == q.Replaces && bytes.Equal(v.Args, q.Args)
		if v, err := sign.Standing(v, trust); err == nil && (v.Request == q.ID || edit) {
			votes = append(votes, v)
		}
	}
	return votes
}
