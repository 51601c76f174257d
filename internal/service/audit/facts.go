package audit

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/attest"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/edge/mask"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
	"github.com/paraph-go/paraph/replay"
)

// Facts are what the attestor vouches for. Texts hold the values that the capsule discloses.
type Facts struct {
	Run    string `json:"run"`
	Graph  string `json:"graph"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
	// CutShort is set on a run that was sealed before its graph came to a result.
	CutShort bool `json:"cutShort,omitempty"`
	// Scripted is set if any reply came from a script and not from a model.
	Scripted bool `json:"scripted"`
	// FailedOpen lists the records whose text went on although a redaction service failed.
	FailedOpen []int64    `json:"failedOpen"`
	Started    *Act       `json:"started,omitempty"`
	Decisions  []Decision `json:"decisions"`
	// Answers are those to questions, which allow nothing.
	Answers []Decision `json:"answers,omitempty"`
	// Seal is the hash of the run's seal, and Retries the failed run that it goes on from.
	Seal    string  `json:"seal,omitempty"`
	Retries *Parent `json:"retries,omitempty"`
	// Gateway is set if the run served an outside agent, whose own model calls it did not see.
	Gateway bool `json:"gateway,omitempty"`
	// Calls and Requests list all that were wanted or opened, whatever became of them.
	Calls    []runstate.Use `json:"calls"`
	Requests []Request      `json:"requests"`
	Erased   *Act           `json:"erased,omitempty"`
	Records  int            `json:"records"`
	// Signers are the IDs of the keys that signed records.
	Signers []string `json:"signers"`
	// Masked counts the values that the seal commits to, and Disclosed holds those that the capsule opens.
	Masked    int                        `json:"masked"`
	Disclosed map[string]json.RawMessage `json:"disclosed"`

	// index is what a ledger should keep of the run.
	index []byte
}

// Parent names a run by its seal.
type Parent struct {
	Run  string `json:"run"`
	Seal string `json:"seal"`
}

// Act is something that a person did.
type Act struct {
	Seq       int64              `json:"seq"`
	By        string             `json:"by"`
	Assurance approval.Assurance `json:"assurance"`
	At        time.Time          `json:"at"`
	Key       string             `json:"key,omitempty"`
	Issuer    string             `json:"issuer,omitempty"`
	// RosterChecked is set if its signature holds against the auditor's own roster.
	RosterChecked bool `json:"rosterChecked"`
}

// Decision is a decision with what it was about.
type Decision struct {
	Request string          `json:"request"`
	Subject string          `json:"subject"`
	Answer  approval.Answer `json:"decision"`
	Act
	// Counted is false for an approval that a change of rule or roster, or a later edit, undid. Outcome is its request's.
	Counted bool          `json:"counted"`
	Outcome record.Status `json:"outcome"`
	Reason  string        `json:"reason,omitempty"`
	// Args are those of the call that was asked for, and NewArgs what the approver made of them.
	Args    json.RawMessage `json:"args,omitempty"`
	NewArgs json.RawMessage `json:"newArgs,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`

	vote approval.Vote
}

// Request is a request with how it closed. One that is still open has the outcome "waiting".
type Request struct {
	ID      string        `json:"request"`
	Kind    approval.Kind `json:"kind"`
	Subject string        `json:"subject"`
	Outcome record.Status `json:"outcome"`
}

func noFacts() Facts {
	return Facts{FailedOpen: []int64{}, Decisions: []Decision{}, Calls: []runstate.Use{}, Requests: []Request{}, Signers: []string{}, Disclosed: map[string]json.RawMessage{}}
}

// outline takes the facts that need no record's contents.
func (f *Facts) outline(e *attest.Evidence) {
	f.Run, f.Graph, f.Records = e.Run, e.Records[0].Labels[record.LabelGraph], len(e.Records)
	values := mask.Disclosed(e.Values)
	f.Status, f.Error = e.Seal.Status, values.Text(e.Seal.Error)
	for _, r := range e.Records {
		if r.Key != "" && !slices.Contains(f.Signers, r.Key) {
			f.Signers = append(f.Signers, r.Key)
		}
		if r.Kind == attest.KindSeal {
			f.Seal = r.Hash()
		}
		if r.Kind == attest.KindErased {
			f.Erased = &Act{Seq: r.Seq, By: r.Labels[record.LabelBy], Assurance: approval.Asserted, At: r.At()}
		}
	}
	for name := range e.Seal.Values {
		if isLarge(name) {
			continue
		}
		f.Masked++
		if value, ok := values[name]; ok && json.Valid([]byte(value.Data)) {
			f.Disclosed[name] = values.Added(name)
		}
	}
}

// read takes the facts in the contents, and returns what is wrong with the people in them.
func (f *Facts) read(e *attest.Evidence, t Trust) (faults []replay.Mismatch) {
	var state runstate.Run
	p := &people{Trust: t, facts: f, values: e.Values, signers: sign.Trust{Roster: t.Roster, Workers: t.Keys}, counted: map[string][]approval.Vote{}}
	for r := range record.All(e) {
		s, err := state.Take(r)
		if err == nil {
			err = p.take(s)
		}
		if err != nil {
			faults = append(faults, replay.Mismatch{Seq: r.Seq, Kind: string(r.Kind), Node: r.Node(), Reason: err.Error()})
		}
	}
	f.CutShort, f.Scripted, f.FailedOpen = e.Sealed && state.Result == nil, state.Scripted, append(f.FailedOpen, state.FailedOpen...)
	f.Gateway = state.Serving != nil
	f.outcomes(&state, p.values)
	return faults
}

// outcomes takes what can be said only once all records have been read.
func (f *Facts) outcomes(state *runstate.Run, values mask.Disclosed) {
	f.index = state.Index().Stored()
	for _, u := range state.Uses {
		u.Args, u.Why = values.Value(u.Args), values.Text(u.Why)
		f.Calls = append(f.Calls, *u)
	}
	for _, q := range state.Requests {
		f.Requests = append(f.Requests, Request{q.ID, q.Kind, values.Text(q.Subject), cmp.Or(q.Outcome, record.Waiting)})
	}
	for i := range f.Answers {
		f.Answers[i].Outcome = record.Answered
	}
	for i, d := range f.Decisions {
		q := state.Request(d.Request)
		f.Decisions[i].Counted, f.Decisions[i].Outcome = state.Counted(q, d.vote), cmp.Or(q.Outcome, record.Waiting)
	}
}
