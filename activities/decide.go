package activities

import (
	"context"
	"errors"
	"fmt"
	"path"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/edge/tally"
	"github.com/paraph-go/paraph/internal/edge/witness"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// judge weighs signals.
type judge struct {
	*Config
	runs    *opener
	claims  *claims
	graphs  *graphs
	planner *planner
	voters  *voters
}

// decide establishes who sent a signal, masks what it says, and reads today's policy
// for its request. Whether the request takes the decision is for the Machine to say.
//
// Whatever goes wrong is a refusal, so the sender hears of it and can try again,
// and a broken roster or graph file never leaves a run deaf to its other signals.
func (j *judge) decide(ctx context.Context, in wire.Deciding) (judged wire.Judged, err error) {
	r, err := j.runs.own(ctx)
	if err == nil {
		err = j.runs.enter(ctx, r, in.Scope)
	}
	if err != nil {
		return judged, err
	}
	if err := j.weigh(ctx, r, in, &judged); err != nil {
		judged.Decided, judged.Refusal = nil, new(approval.Refuse(in.Opened.ID, "", time.Time{}, err))
		// The rules' own messages hold only people's names, which stay readable.
		if errors.Unwrap(judged.Refusal.Err()) == nil {
			judged.Refusal.Message = "the decision cannot be judged now: " + mask.Scrub(err.Error())
			j.Logger.Warn("a decision was refused", "run", r.row.ID, "request", in.Opened.ID, "error", judged.Refusal.Message)
		}
	}
	return judged, nil
}

func (j *judge) weigh(ctx context.Context, r *run, in wire.Deciding, judged *wire.Judged) error {
	trust, err := j.voters.trust(ctx, r)
	if err != nil {
		return err
	}
	vote, err := j.voters.author(in.Signal, trust)
	if err != nil {
		return err
	}
	read := &record.PolicyRead{Request: in.Opened.ID, Standing: []record.Standing{}, Adds: true}
	if rules, err := j.rulesToday(ctx, r, in); err != nil {
		return err
	} else if len(rules) > 0 {
		read.Rule, read.More = rules[0], rules[1:]
	}
	for _, v := range sign.StandingIn(in.Opened.Request, trust) {
		read.Standing = append(read.Standing, record.Standing{By: v.By, Person: v.Person, Roles: v.Roles})
	}
	judged.Policy, judged.Decided = read, &record.Decided{Vote: vote}
	// Masked details go into history, where they confirm a guess at a value. So only someone who may decide gets that far.
	q := read.Apply(in.Opened.Request)
	vote.At, q.Editable = time.Now(), nil // an edit is compared once it is masked
	if err := q.Admit(vote); err != nil {
		return err
	}
	if placeholder.In(vote.By) {
		return fmt.Errorf("%w: a name cannot look like a placeholder", approval.ErrMalformed)
	}
	if vote.Answer == approval.NotHappened {
		if err := j.claims.stillUnknown(ctx, r, in.Opened.Interrupted); err != nil {
			return err
		}
	}
	if err = r.Details(ctx, in.Opened, in.Setting, &judged.Decided.Decision); err == nil && len(vote.Args) > 0 {
		err = j.edit(ctx, r, in, judged.Decided)
	}
	f, err := r.Failure(ctx, err)
	if f != nil && f.Code == "" {
		return fmt.Errorf("%w: %w", approval.ErrMalformed, f)
	} else if f != nil {
		return f
	}
	judged.Decided.FailedOpen = r.FailedOpen()
	return err
}

// rulesToday is what the worker's graph now asks of a request. It can only tighten it. Totals and denials wait for the call.
func (j *judge) rulesToday(ctx context.Context, r *run, in wire.Deciding) ([]approval.Rule, error) {
	q := in.Opened
	if err := j.graphs.heldAt(ctx, r, q.Node); err != nil {
		return nil, err
	}
	def := r.served.GraphAt(q.Node)
	if def == nil || q.Func {
		return nil, nil
	}
	today := witness.Terms{Policy: def.PolicyOf(q.Tool), Run: tally.RunVar(r.row)}
	if g := def.Nodes[path.Base(q.Node)].Gate; q.Tool == "" && g != nil {
		today.Approval = g.Approval()
	}
	if a := def.Nodes[path.Base(q.Node)].Ask; q.Kind == approval.KindQuestion {
		// A role that is added later would pass the question to someone else, which is no tightening.
		if a == nil || q.Role == "" {
			return nil, nil
		}
		today.Approval = a.Approval()
	}
	v, err := r.Weigh(ctx, record.ToolCall{Args: q.Args, Rules: in.Rules, Run: in.Run}, today)
	rules := v.Rules()
	if r.scope.Names == "" { // the first release's requests gave no reasons, and gaining one is no change of rule
		for i := range rules {
			rules[i].Why = ""
		}
	}
	return rules, err
}

// edit masks the arguments that an approver gave, and checks them as a new call.
func (j *judge) edit(ctx context.Context, r *run, in wire.Deciding, d *record.Decided) error {
	q := in.Opened
	if q.Func {
		return record.Failf("only the approval of a tool call can carry arguments")
	}
	def, err := j.graphs.today(ctx, r, q.Node)
	if err == nil {
		d.Args, err = r.Edit(ctx, def.PolicyOf(q.Tool).Edits(q.FromModel).And(q.Editable), q.Args, d.Args)
	}
	if err != nil {
		return err
	}
	cmd := record.ToolCall{Command: record.Command{Node: q.Node}, Tool: q.Tool, Args: d.Args, FromModel: q.FromModel, When: q.When, Rules: in.Rules, Run: in.Run}
	p, err := j.planner.plan(ctx, r, cmd, j.planner.book(r, cmd))
	switch {
	case err != nil:
	case p.Refused != "":
		return fmt.Errorf("%w: %s", approval.ErrMalformed, p.Refused)
	case p.Denied != "":
		return fmt.Errorf("%w: a rule denies the edited call: %s", approval.ErrNotAllowed, p.Denied)
	default:
		err = r.present(ctx, cmd, &p)
	}
	// The editor approves the destination that they were shown, and not this process's.
	p.Binding, p.Destination = q.Binding, q.Destination
	d.Edit = &p.Verdict
	return err
}
