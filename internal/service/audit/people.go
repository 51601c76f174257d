package audit

import (
	"errors"
	"fmt"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// people checks who started a run and who decided in it. Replay holds each decision to
// the roster that the worker said it read; this holds it to its proof and the auditor's roster.
type people struct {
	Trust
	facts   *Facts
	values  mask.Disclosed
	signers sign.Trust
	// counted holds each open request's approvals as the auditor's roster has them.
	counted map[string][]approval.Vote
	// last is the latest decision, which carries over to the request that its edit opens.
	last approval.Vote
}

func (p *people) take(s runstate.Seen) error {
	switch c := s.Content.(type) {
	case record.Started:
		return p.started(s.Record, c)
	case record.Opened:
		if c.Replaces != "" {
			p.counted[c.ID] = []approval.Vote{p.last}
		}
	case record.Decided:
		if s.Asked == nil || s.Asked.Outcome != "" || s.Asked.ID != c.Request {
			return errors.New("it decides no open request")
		}
		return p.decided(s.Record, c.Vote, p.request(s))
	case record.Closed:
		defer delete(p.counted, c.Request)
		if p.Roster != nil && s.Asked != nil && (c.Outcome == record.Approved || c.Outcome == record.Settled) && !p.request(s).Granted() {
			return fmt.Errorf("by the given roster, the approvals do not come from different people who may decide: it needs %s", narrate.Who(s.Asked.Request))
		}
	}
	return nil
}

// request has the recorded terms, and the approvals that the auditor counts.
func (p *people) request(s runstate.Seen) *approval.Request {
	q := s.Asked.Request
	if q.Approvals = p.counted[q.ID]; q.Tool == "" {
		q.Args = nil
	}
	return &q
}

func (p *people) started(r record.Record, s record.Started) error {
	act := &Act{Seq: r.Seq, By: s.StartedBy, Assurance: s.Assurance, At: r.Time}
	if p.facts.Started = act; s.Retries != nil {
		p.facts.Retries, p.signers.EarlierKeys = &Parent{s.Retries.Run, s.Retries.Seal}, s.Retries.StartKeys
	}
	if s.Signature == nil {
		if s.Assurance != approval.Asserted {
			return fmt.Errorf("the start is recorded as %s, and carries no signature", s.Assurance)
		}
		return nil
	}
	start := sign.Start{Run: s.Run, Graph: s.Source, By: s.StartedBy, Input: s.Signature.Input, Issuer: s.Signature.Issuer}
	key, err := sign.VerifyVouched(s.Signature.Proof, start, sign.Trust{Roster: p.Roster.At(r.Time), Workers: p.Keys})
	if err == nil && key != s.Signature.Key {
		err = errors.New("the signature is by another key than the record names")
	}
	if err != nil {
		return fmt.Errorf("the start by %s does not hold: %w", s.StartedBy, err)
	}
	act.Key, act.Issuer, act.RosterChecked, p.signers.StartKey = key, start.Issuer, p.Roster != nil && start.Issuer != sign.TokenIssuer, key
	return nil
}

func (p *people) decided(r record.Record, v approval.Vote, request *approval.Request) error {
	judged, err := p.judge(v, *request)
	list := &p.facts.Decisions
	if v.Answer == approval.Reply {
		list = &p.facts.Answers
	}
	*list = append(*list, Decision{
		Request: v.Request, Subject: p.values.Text(request.Subject), Answer: v.Answer, Reason: p.values.Text(v.Reason),
		Args: p.values.Value(request.Args), NewArgs: p.values.Value(v.Args), Value: p.values.Value(v.Value), vote: v,
		Act: Act{
			Seq: r.Seq, By: v.By, Assurance: v.Assurance, At: r.Time, Key: v.Key, Issuer: v.Issuer,
			RosterChecked: err == nil && p.Roster != nil && v.Proof != "" && v.Issuer != sign.TokenIssuer,
		},
	})
	if err != nil {
		// The vote counts as recorded, so that one fault is not reported again as a missing quorum.
		judged, err = v, fmt.Errorf("the decision by %s does not hold: %w", v.By, err)
	}
	request.Count(judged)
	p.last, p.counted[request.ID] = judged, request.Approvals
	return err
}

// judge returns a vote with the assurance, roles and person that the auditor's trust gives it.
func (p *people) judge(v approval.Vote, request approval.Request) (_ approval.Vote, err error) {
	unsigned := v.Proof == "" && v.Assurance == approval.Asserted
	p.signers.Roster = p.Roster.At(v.At)
	switch m, listed := p.signers.Roster.Lookup(v.By); {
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
	if p.RequireSigned && v.Answer != approval.Reply && v.Assurance != approval.Signed {
		return v, fmt.Errorf("it is %s, and --require-signed takes only a decision signed with the approver's own key", v.Assurance)
	}
	// Whether approvals add up is judged when the request closes.
	request.Approvals = nil
	return v, request.Admit(v)
}
