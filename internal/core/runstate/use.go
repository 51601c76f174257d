package runstate

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Unknown is the status of a call that was sent, and of which nobody has said whether it took effect.
const Unknown record.Status = "unknown"

// A Use is one call of a tool, or of a function with effects, from when it was wanted to how it ended.
// One that is made again after "it did not happen" is another. Its JSON form is a row of starter calls.
type Use struct {
	Run  string `json:"run"`
	Node string `json:"node"`
	Tool string `json:"tool"`
	// Args are those after any edit. A function's are empty.
	Args json.RawMessage `json:"args"`
	// Status is ok, failed, denied, rejected, expired, withdrawn or unknown, and before the end waiting or running.
	Status record.Status `json:"status"`
	// By names those whose approvals it was made on.
	By []string `json:"by"`
	// At is when it was made or, if it was not, when that was last decided.
	At time.Time `json:"at"`
	// Why says who or what stopped it, or how it failed.
	Why string `json:"why,omitempty"`
	// Request is the last that asked for it.
	Request string `json:"request,omitempty"`
}

// uses follows calls through their records. The Machine says what it makes of a verdict or
// an edit in the very next record, and that alone ties the two together.
type uses struct {
	byNumber map[int]*Use
	judged   *Use
}

// UseOf returns the call that a request asks for or about, or nil.
func (r *Run) UseOf(q *Request) *Use { return r.uses.byNumber[cmp.Or(q.Interrupted, q.Call)] }

func (r *Run) takeUse(s *Seen) {
	judged := r.uses.judged
	r.uses.judged = nil
	// carry goes on with the call of this number, or else the one just judged, or else a new one.
	carry := func(number int, tool string, args json.RawMessage, status record.Status) *Use {
		u := r.uses.byNumber[number]
		if u == nil && judged != nil && judged.Node == s.Node() && judged.Tool == tool {
			u = judged
		} else if u == nil {
			u = &Use{Run: r.Started.Run, Node: s.Node(), Tool: tool}
			r.Uses = append(r.Uses, u)
		}
		if u.Args, u.Status, u.At, u.By, u.Why = args, status, s.Time, []string{}, ""; number != 0 {
			r.uses.byNumber[number] = u
		}
		return u
	}
	switch c := s.Content.(type) {
	case record.ToolCall:
		if s.Kind == record.KindToolCheck {
			judged = nil
		}
		if u := carry(c.Call, c.Tool, c.Args, record.Running); c.Grant != nil {
			u.By = names(c.Grant.Approvals)
		}
	case record.FuncCall:
		if c.Pure {
			break
		}
		if u := carry(c.Call, c.Func, json.RawMessage("{}"), record.Running); r.byID[u.Request] != nil {
			u.By = names(r.byID[u.Request].Approvals)
		}
	case record.Denial:
		carry(0, c.Tool, c.Args, record.Denied).Why = c.Why
	case record.Opened:
		if c.Func {
			c.Args = json.RawMessage("{}")
		}
		if c.Kind == approval.KindTool {
			carry(c.Call, c.Tool, c.Args, record.Waiting).Request = c.ID
		} else if from := r.Started.Retries; from != nil && c.Kind == approval.KindOutcome && r.uses.byNumber[c.Interrupted] == nil {
			// The run that made the call is sealed, so only this one can say what became of it.
			judged = nil
			u := carry(c.Interrupted, c.Tool, c.Args, Unknown)
			u.Request, u.Why = c.ID, "it was sent before run "+from.Run+" failed"
		}
	case record.ToolChecked:
		r.judge(r.uses.byNumber[c.Call], c.Verdict, c.Failure)
	case record.Returned:
		r.landUse(r.uses.byNumber[c.Call], c)
	case record.Closed:
		if s.Asked != nil && r.UseOf(s.Asked) != nil {
			r.closeUse(r.UseOf(s.Asked), s)
		}
	case record.Sealed:
		r.abandonUses()
	}
}

func names(votes []approval.Vote) (by []string) {
	for _, v := range votes {
		by = append(by, v.By)
	}
	return by
}

// judge ends a call that has not been made. The next record may take it up again.
func (r *Run) judge(u *Use, v record.Verdict, f *record.Failure) {
	switch {
	case u == nil:
	case f != nil:
		u.Status, u.Why = record.Failed, f.Message
	case v.Refused != "":
		u.Status, u.Why = record.Failed, v.Refused
	default:
		u.Status, u.By, r.uses.judged = record.Withdrawn, []string{}, u
		// Nobody is asked twice for what an agent was refused.
		if i := slices.IndexFunc(r.rejected, func(no Use) bool { return no.Node == u.Node && no.Tool == u.Tool && bytes.Equal(no.Args, u.Args) }); i >= 0 {
			u.Status, u.Why = record.Rejected, r.rejected[i].Why
		}
	}
}

func (r *Run) landUse(u *Use, e record.Returned) {
	switch {
	case u == nil:
	case e.Unknown != "":
		u.Status, u.Why = Unknown, e.Unknown
	case e.Failure != nil || e.Withheld != nil:
		r.judge(u, *cmp.Or(e.Withheld, new(record.Verdict)), e.Failure)
	case e.Status != "":
		u.Status, u.Why = record.Failed, e.Status
	default:
		u.Status = record.OK
	}
}

func (r *Run) closeUse(u *Use, s *Seen) {
	q, last := s.Asked, approval.Vote{}
	if len(q.Votes) > 0 {
		last = q.Votes[len(q.Votes)-1]
	}
	switch {
	case q.Outcome == record.Settled && last.Answer == approval.Happened:
		u.Status, u.Why = record.OK, "its answer was lost, and "+last.By+" said that it happened"
	case q.Outcome == record.Settled:
		u.Status, u.Why = record.Failed, "its answer was lost, and "+last.By+" said that it did not happen"
	case q.Kind != approval.KindTool, q.Outcome == record.Approved:
	case q.Outcome == record.Replaced:
		u.Status, r.uses.judged = record.Withdrawn, u
	case q.Outcome == record.Rejected:
		if u.Status, u.At, u.Why = record.Rejected, s.Time, "rejected by "+last.By; last.Reason != "" {
			u.Why += ": " + last.Reason
		}
		for ; q != nil && q.FromModel && len(r.rejected) < len(r.Requests); q = r.byID[q.Replaces] {
			r.rejected = append(r.rejected, Use{Node: q.Node, Tool: q.Tool, Args: q.Args, Why: u.Why})
		}
	default:
		u.Status, u.At = q.Outcome, s.Time
	}
}

// abandonUses ends the calls of a run that was cut short.
func (r *Run) abandonUses() {
	for number, c := range r.Calls {
		if u := r.uses.byNumber[number]; u != nil && c.Kind != record.KindToolCheck {
			u.Status, u.Why = Unknown, "the run ended before its answer was recorded"
		}
	}
	for _, u := range r.Uses {
		if !u.Status.Over() {
			u.Status = record.Withdrawn
		}
	}
}
