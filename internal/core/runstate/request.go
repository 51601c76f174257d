package runstate

import (
	"cmp"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Request is all that a run's records say of one request.
type Request struct {
	// Opened is brought up to date: its terms are the tightest read, and its approvals those that still count.
	record.Opened
	// Seq is the record that opened it.
	Seq int64
	// Votes are the decisions taken, including any that no longer count.
	Votes []approval.Vote
	// Outcome is how the request closed, or empty while it is open.
	Outcome    record.Status
	ReplacedBy string
}

func (r *Run) takeRequest(s *Seen) {
	// A record of a request that was never opened changes no other.
	q := cmp.Or(s.Asked, new(Request))
	switch c := s.Content.(type) {
	case record.Opened:
		s.Asked = &Request{Opened: c, Seq: s.Seq, Votes: slices.Clone(c.Approvals)}
		r.byID[c.ID], r.Requests = s.Asked, append(r.Requests, s.Asked)
		if old := r.byID[c.Replaces]; old != nil {
			old.ReplacedBy = c.ID
		}
		r.at(s.Node()).Asking++
	case record.PolicyRead:
		q.Request = c.Apply(q.Request)
	case record.Decided:
		if q.Votes, s.FailedOpen = append(q.Votes, c.Vote), c.FailedOpen; c.Answer != approval.Reply {
			r.Decisions = append(r.Decisions, c.Vote)
		}
		if counts(c.Vote) {
			q.Count(c.Vote)
		}
	case approval.Refusal:
		r.Refused, q.Refused = latest(r.Refused, c), latest(q.Refused, c)
	case record.Closed:
		q.Outcome = c.Outcome
		r.at(s.Node()).Asking--
	}
}

// counts is false for the decisions that close a request by themselves.
func counts(v approval.Vote) bool { return v.Answer != approval.Reject && len(v.Args) == 0 }

func latest(refused []approval.Refusal, next approval.Refusal) []approval.Refusal {
	return append(refused[max(0, len(refused)+1-keptRefusals):], next)
}

// Request returns the request with this ID, or nil.
func (r *Run) Request(id string) *Request { return r.byID[id] }

// Unclosed lists the requests that can still be decided, and those past their deadline that no worker has closed yet.
func (r *Run) Unclosed(now time.Time) (pending, expired []approval.Request) {
	pending = []approval.Request{}
	for _, q := range r.Requests {
		if status := q.Status(now); status == "" {
			pending = append(pending, q.Request)
		} else if q.Outcome == "" {
			expired = append(expired, q.Request)
		}
	}
	return pending, expired
}

// Status is Outcome, but has a request expired from its deadline on.
func (q *Request) Status(now time.Time) record.Status {
	if q.Outcome == "" && q.Overdue(now) {
		return record.Expired
	}
	return q.Outcome
}

// Void reports whether v is an approval that a change of rule or roster has undone.
func (q *Request) Void(v approval.Vote) bool {
	return counts(v) && !slices.ContainsFunc(q.Approvals, func(a approval.Vote) bool { return a.By == v.By && a.At.Equal(v.At) })
}

// Counted reports whether a vote on q stands: no change of rule or roster has undone it, and no later edit.
// An editor's vote stands or falls in the request that the edit opened.
func (r *Run) Counted(q *Request, v approval.Vote) bool {
	if next := r.byID[q.ReplacedBy]; next != nil && len(v.Args) > 0 && v.Request == q.ID {
		q = next
	}
	if v.Answer == approval.Reject || len(v.Args) > 0 && q.ID == v.Request && q.Outcome == record.Replaced {
		return true // it closed the request by itself
	}
	v.Args = nil
	return q.Outcome != record.Replaced && !q.Void(v)
}

// Edits is what the request lets an approver change. One that does not say has its tool's default.
func (q *Request) Edits() approval.Editable {
	switch {
	case !q.Kind.Terms().Args || q.Func:
		return approval.Editable{}
	case q.Editable == nil:
		return approval.Editable{All: q.FromModel}
	}
	return *q.Editable
}
