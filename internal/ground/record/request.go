package record

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/approval"
)

// Opened is a request, with what a worker needs to check an edit or a result for it.
type Opened struct {
	approval.Request
	FromModel bool   `json:"fromModel,omitempty"`
	Hide      bool   `json:"hide,omitempty"`
	Text      bool   `json:"text,omitempty"`
	When      string `json:"when,omitempty"`
	// For is an outside agent's name for the call.
	For string `json:"for,omitempty"`
	// Interrupted is the number of the call whose outcome is unknown.
	Interrupted int `json:"interrupted,omitempty"`
	// Func is set when the unknown outcome is that of a Go function, whose result is its writes.
	Func  bool     `json:"func,omitempty"`
	NoLog []string `json:"noLog,omitempty"`
}

// PolicyRead is what the worker's rule and roster said when a decision came in.
// It is recorded when that changes the request.
type PolicyRead struct {
	Request string          `json:"request"`
	Rule    approval.Rule   `json:"rule"`
	More    []approval.Rule `json:"more,omitempty"`
	// Standing lists the earlier approvers whom the roster still backs.
	Standing []Standing `json:"standing"`
	// Adds is set when Rule's role is needed beside the request's. The first release replaced the one with the other.
	Adds bool `json:"adds,omitempty"`
}

// Apply tightens a request, and drops the approvals that no longer stand.
func (e PolicyRead) Apply(r approval.Request) approval.Request {
	if !e.Adds {
		r.Role = cmp.Or(e.Rule.Role, r.Role)
		e.Rule.Role = r.Role
	}
	for _, rule := range append([]approval.Rule{e.Rule}, e.More...) {
		r.Tighten(rule)
	}
	earlier := r.Approvals
	r.Approvals = []approval.Vote{}
	for _, v := range earlier {
		if i := slices.IndexFunc(e.Standing, func(s Standing) bool { return s.By == v.By }); i >= 0 {
			if v.Person, v.Roles = e.Standing[i].Person, e.Standing[i].Roles; r.Heeds(v) {
				r.Approvals = append(r.Approvals, v)
			}
		}
	}
	return r
}

// Standing is an earlier approver as today's roster has them.
type Standing struct {
	By     string   `json:"by"`
	Person string   `json:"person,omitempty"`
	Roles  []string `json:"roles,omitempty"`
}

// Decided is a decision that was taken.
type Decided struct {
	approval.Vote
	// Edit is the verdict on Vote.Args.
	Edit       *Verdict `json:"edit,omitempty"`
	FailedOpen bool     `json:"failedOpen,omitempty"`
}

// TimerFired says that a request's deadline has passed, or the time that a step waits for.
type TimerFired struct {
	Request string `json:"request,omitempty"`
	Step    int    `json:"step,omitempty"`
}

// How a request can close, besides Rejected and Expired.
const (
	Approved  Status = "approved"
	Answered  Status = "answered"
	Settled   Status = "settled"
	Replaced  Status = "replaced"
	Withdrawn Status = "withdrawn"
)

// Closed notes that a request takes no more decisions.
type Closed struct {
	Request string `json:"request"`
	Outcome Status `json:"outcome"`
}

// Err is why a decision on the closed request is refused.
func (c Closed) Err() error {
	if c.Outcome == Expired {
		return approval.ErrExpired
	}
	return fmt.Errorf("%w: it was %s", approval.ErrAlreadyResolved, c.Outcome)
}
