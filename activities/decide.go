package activities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/ground/file"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// decide establishes who sent a signal, masks what it says, and reads today's policy
// for its request. Whether the request takes the decision is for the Machine to say.
//
// Whatever goes wrong is a refusal, so the sender hears of it and can try again,
// and a broken roster or graph file never leaves a run deaf to its other signals.
func (a *Activities) decide(ctx context.Context, in wire.Deciding) (judged wire.Judged, err error) {
	r, err := open(ctx, a.own, in.Scope)
	if err != nil {
		return judged, err
	}
	if err := r.judge(ctx, in, &judged); err != nil {
		judged.Decided, judged.Refusal = nil, new(approval.Refuse(in.Opened.ID, "", time.Time{}, err))
		// The rules' own messages hold only people's names, which stay readable.
		if errors.Unwrap(judged.Refusal.Err()) == nil {
			judged.Refusal.Message = "the decision cannot be judged now: " + scrub(err.Error())
			a.config.Logger.Warn("a decision was refused", "run", r.row.ID, "request", in.Opened.ID, "error", judged.Refusal.Message)
		}
	}
	return judged, nil
}

func (r *run) judge(ctx context.Context, in wire.Deciding, judged *wire.Judged) error {
	trust, err := r.trust(ctx)
	if err != nil {
		return err
	}
	vote, err := r.author(in.Signal, trust)
	if err != nil {
		return err
	}
	policy := &record.PolicyRead{Request: in.Opened.ID, Standing: []record.Standing{}, Adds: true}
	if policy.Rule, err = r.ruleToday(ctx, in.Opened); err != nil {
		return err
	}
	for _, v := range r.standing(in.Opened.Request, trust) {
		policy.Standing = append(policy.Standing, record.Standing{By: v.By, Person: v.Person, Roles: v.Roles})
	}
	judged.Policy, judged.Decided = policy, &record.Decided{Vote: vote}
	// Masked details go into history, where they confirm a guess at a value. So only someone who may decide gets that far.
	q := policy.Apply(in.Opened.Request)
	vote.At, q.Editable = time.Now(), nil // an edit is compared once it is masked
	if err := q.Admit(vote); err != nil {
		return err
	}
	if placeholder.In(vote.By) {
		return fmt.Errorf("%w: a name cannot look like a placeholder", approval.ErrMalformed)
	}
	if vote.Answer == approval.NotHappened {
		if err := r.stillUnknown(ctx, in.Opened.Interrupted); err != nil {
			return err
		}
	}
	if err = resultFits(in, vote.Result); err == nil {
		err = r.maskDetails(ctx, in.Opened, judged.Decided)
	}
	f, err := r.failure(ctx, err)
	if f != nil && f.Code == "" {
		return fmt.Errorf("%w: %w", approval.ErrMalformed, f)
	} else if f != nil {
		return f
	}
	judged.Decided.FailedOpen = r.failedOpen()
	return err
}

// author verifies a signal. Only the attestor key in use vouches for a new sign-in,
// so rotating a key that leaked takes that power from it.
func (r *run) author(payload []byte, trust sign.Trust) (approval.Vote, error) {
	attestor, err := r.config.Home.Attestor()
	if err != nil {
		return approval.Vote{}, err
	}
	if trust.Workers, err = sshKeys(attestor.PublicKey()); err != nil {
		return approval.Vote{}, err
	}
	s, err := sign.Parse(payload)
	if err != nil {
		return approval.Vote{}, err
	}
	return s.Verify(trust)
}

// ruleToday is what the worker's graph now asks of a request. It can only tighten it.
func (r *run) ruleToday(ctx context.Context, q record.Opened) (approval.Rule, error) {
	if err := r.heldAt(ctx, q.Node); err != nil {
		return approval.Rule{}, err
	}
	def := r.served.GraphAt(q.Node)
	switch {
	case def == nil || q.Func:
	case q.Kind == approval.KindGate:
		if g := def.Nodes[q.Node[strings.LastIndex(q.Node, "/")+1:]].Gate; g != nil {
			return approval.Rule{Role: g.Role, Quorum: g.Quorum, Expires: time.Duration(g.Expires)}, nil
		}
	default:
		if rule, err := r.rule(ctx, def.PolicyOf(q.Tool).Approval, q.Args); err != nil {
			return approval.Rule{}, err
		} else if rule != nil {
			return *rule, nil
		}
	}
	return approval.Rule{}, nil
}

// stillUnknown refuses to hear that a call did not happen once its answer has come after all.
func (r *run) stillUnknown(ctx context.Context, call int) error {
	claim, _, err := r.store().Claimed(ctx, r.row.ID, call)
	if err != nil || claim.Result == nil {
		return err
	}
	o, err := r.stored(call, claim.Result)
	if err == nil && o.Value != nil && o.Status == "" {
		err = fmt.Errorf("%w: the call has since returned, so it did happen", approval.ErrNotAllowed)
	}
	return err
}

// maskDetails masks a decision's reason, result and edited arguments in place.
func (r *run) maskDetails(ctx context.Context, q record.Opened, d *record.Decided) (err error) {
	// The approver saw these values, and may quote one with nothing to say what it is.
	if _, err := r.boundary.Restore(ctx, jsonv.Encode([]json.RawMessage{q.Args, jsonv.Encode(q.Subject)}), everything); err != nil {
		return err
	}
	if d.Reason != "" {
		reason, err := r.maskResult(ctx, jsonv.Encode(d.Reason), q.Hide && q.Kind == approval.KindGate, true)
		if err != nil {
			return err
		}
		d.Reason = jsonv.Text(reason)
	}
	switch {
	case len(d.Result) > 0 && q.Func:
		d.Result, err = r.maskWrites(ctx, d.Result, q.Hide, q.NoLog)
	case len(d.Result) > 0:
		d.Result, err = r.maskResult(ctx, d.Result, q.Hide, q.Text)
	}
	if err != nil || len(d.Args) == 0 {
		return err
	}
	if q.Kind != approval.KindTool || q.Func || d.Answer != approval.Approve {
		return failf("only the approval of a tool call can carry arguments")
	}
	return r.edit(ctx, q, d)
}

// resultFits refuses a result that its channel would, while the request can still take another.
func resultFits(in wire.Deciding, result json.RawMessage) error {
	result, err := jsonv.Canonical(result)
	if err != nil || in.Opened.Text && !file.In(result) {
		return nil // there is none, or it is taken as text
	}
	writes := record.Values{}
	if !in.Opened.Func {
		for name := range in.Targets {
			writes[name] = result
		}
	} else if len(in.Targets) > 0 && json.Unmarshal(result, &writes) != nil {
		return errNoWrites
	}
	for _, name := range slices.Sorted(maps.Keys(writes)) {
		c, ok := in.Targets[name]
		if !ok {
			return errNoChannel
		}
		if _, err := c.Reduce(c.Zero(), writes[name]); err != nil {
			return failf("the result goes to channel %s: %v", name, err)
		}
	}
	return nil
}
