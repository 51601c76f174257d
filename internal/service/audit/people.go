package audit

import (
	"encoding/json"
	"errors"
	"fmt"

	"golang.org/x/crypto/ssh"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// people checks who started a run and who decided in it. Replay holds each decision to
// the roster that the worker said it read; this holds it to its proof and the auditor's roster.
type people struct {
	Trust
	facts   *Facts
	values  Values
	signers sign.Trust
	// open holds the open requests, with approvals as the auditor's roster has them.
	open map[string]*approval.Request
	// last is the latest decision, which carries over to the request that its edit opens.
	last approval.Vote
}

func newPeople(f *Facts, t Trust, values Values) *people {
	p := &people{Trust: t, facts: f, values: values, signers: sign.Trust{Roster: t.Roster}, open: map[string]*approval.Request{}}
	for _, key := range t.Keys {
		if worker, err := ssh.NewPublicKey(key); err == nil {
			p.signers.Workers = append(p.signers.Workers, worker)
		}
	}
	return p
}

func (p *people) take(r attest.Record, data string) error {
	switch r.Kind {
	case record.KindStarted:
		return check(r, data, p.started)
	case record.KindRequestOpened:
		return check(r, data, p.opened)
	case record.KindPolicyRead:
		return check(r, data, p.tightened)
	case record.KindDecision:
		return check(r, data, p.decided)
	case record.KindRequestClosed:
		return check(r, data, p.closed)
	}
	return nil
}

func check[T any](r attest.Record, data string, f func(attest.Record, T) error) error {
	var content T
	if err := json.Unmarshal([]byte(data), &content); err != nil {
		return fmt.Errorf("its contents are not those of a %s record", r.Kind)
	}
	return f(r, content)
}

func (p *people) started(r attest.Record, s record.Started) error {
	act := &Act{Seq: r.Seq, By: s.StartedBy, Assurance: s.Assurance, At: r.At()}
	p.facts.Started = act
	if s.Signature == nil {
		if s.Assurance != approval.Asserted {
			return fmt.Errorf("the start is recorded as %s, and carries no signature", s.Assurance)
		}
		return nil
	}
	start := sign.Start{Run: s.Run, Graph: s.Source, By: s.StartedBy, Input: s.Signature.Input}
	key, err := sign.VerifyStart(s.Signature.Proof, start, p.Roster)
	if err == nil && key != s.Signature.Key {
		err = errors.New("the signature is by another key than the record names")
	}
	if err != nil {
		return fmt.Errorf("the start by %s does not hold: %w", s.StartedBy, err)
	}
	act.Key, act.RosterChecked, p.signers.StartKey = key, p.Roster != nil, key
	return nil
}

func (p *people) opened(_ attest.Record, r approval.Request) error {
	if r.Approvals = nil; r.Replaces != "" {
		r.Approvals = []approval.Vote{p.last}
	}
	if r.Tool == "" {
		r.Args = nil
	}
	p.open[r.ID] = &r
	return nil
}

func (p *people) tightened(_ attest.Record, read record.PolicyRead) error {
	if r := p.open[read.Request]; r != nil {
		// Whose approvals stand is for the auditor's roster to say.
		approvals := r.Approvals
		*r = read.Apply(*r)
		r.Approvals = approvals
	}
	return nil
}

func (p *people) decided(r attest.Record, v approval.Vote) error {
	request := p.open[v.Request]
	if request == nil {
		return errors.New("it decides no open request")
	}
	judged, err := p.judge(v, *request)
	p.facts.Decisions = append(p.facts.Decisions, Decision{
		Request: v.Request, Subject: p.values.Text(request.Subject), Answer: v.Answer, Reason: p.values.Text(v.Reason),
		Args: p.values.Value(request.Args), NewArgs: p.values.Value(v.Args),
		Act: Act{
			Seq: r.Seq, By: v.By, Assurance: v.Assurance, At: r.At(), Key: v.Key, Issuer: v.Issuer,
			RosterChecked: err == nil && p.Roster != nil && v.Proof != "",
		},
	})
	if err != nil {
		// The vote counts as recorded, so that one fault is not reported again as a missing quorum.
		judged, err = v, fmt.Errorf("the decision by %s does not hold: %w", v.By, err)
	}
	p.last = judged
	request.Count(judged)
	return err
}

// judge returns a vote with the assurance, roles and person that the auditor's trust gives it.
func (p *people) judge(v approval.Vote, request approval.Request) (_ approval.Vote, err error) {
	unsigned := v.Proof == "" && v.Assurance == approval.Asserted
	switch m, listed := p.Roster.Lookup(v.By); {
	case unsigned && p.Roster == nil:
	case unsigned && !listed:
		err = errors.New("that name is not on the roster")
	case unsigned:
		v.Person, v.Roles = m.Person, m.Roles
	case p.Roster == nil:
		err = sign.CheckProof(v, p.signers)
	default:
		v, err = sign.Standing(v, p.signers)
	}
	if err != nil {
		return v, err
	}
	if p.RequireSigned && v.Assurance != approval.Signed {
		return v, fmt.Errorf("it is %s, and --require-signed takes only a decision signed with the approver's own key", v.Assurance)
	}
	// Whether approvals add up is judged when the request closes.
	request.Approvals = nil
	return v, request.Admit(v)
}

func (p *people) closed(_ attest.Record, c record.Closed) error {
	request := p.open[c.Request]
	delete(p.open, c.Request)
	if p.Roster != nil && request != nil && (c.Outcome == record.Approved || c.Outcome == record.Settled) && !request.Granted() {
		return fmt.Errorf("by the given roster, the approvals do not come from different people who may decide: it needs %s", narrate.Who(*request))
	}
	return nil
}
