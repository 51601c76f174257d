package graph

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/expr"
)

// Approval says when a call needs people, and which: as one rule, or as a list in Rules.
// A file may also write it as "never" or "always".
type Approval struct {
	Never bool `json:"-"`
	// Rules, if set, takes the place of all else. Every one that holds applies.
	Rules []Approval `json:"-"`

	// A rule holds when When and Total both do, as far as it has them.
	When  string `json:"when,omitempty"`
	Total *Total `json:"total,omitempty"`
	// Deny says why such a call is refused, with nobody asked.
	Deny string `json:"deny,omitempty"`
	// Role is one role, or several that approval.AnyOf has joined. A file may write those as a list.
	Role     string      `json:"role,omitempty"`
	Quorum   int         `json:"quorum,omitempty"`
	Expires  Duration    `json:"expires,omitempty"`
	Escalate *Escalation `json:"escalate,omitempty"`
	// Why is shown with the request, in place of the condition.
	Why string `json:"why,omitempty"`
}

// Escalation lets a further role decide, once a request has been open for a time.
type Escalation struct {
	After Duration `json:"after"`
	Role  string   `json:"role"`
}

// Total holds when a call would take the sum of Of past Over, among the graph's calls of the tool that have the same Per.
type Total struct {
	// Of and Per are expressions. With no Of each call counts 1, and with no Per all count together.
	Of  string `json:"of,omitempty"`
	Per string `json:"per,omitempty"`
	// Within is a duration such as "24h", WithinRun, or empty for all time.
	Within string   `json:"within,omitempty"`
	Over   *float64 `json:"over"`
}

// WithinRun keeps a Total to the calls of one run.
const WithinRun = "run"

// Window is Within as a duration, and zero if it is none.
func (t Total) Window() time.Duration {
	d, _ := parseDuration(t.Within)
	return d
}

// Limit is Over in decimal digits.
func (t Total) Limit() string {
	return strconv.FormatFloat(*cmp.Or(t.Over, new(0.0)), 'f', -1, 64)
}

func (t Total) String() string {
	s := "the number of calls"
	if t.Of != "" {
		s = "the total of " + expr.Bare(t.Of)
	}
	if t.Per != "" {
		s += " for this " + expr.Bare(t.Per)
	}
	if t.Within == WithinRun {
		s += " in this run"
	} else if t.Within != "" {
		s += " within " + t.Within
	}
	return s + " would pass " + t.Limit()
}

// List returns each rule. It has none for "never".
func (a Approval) List() []Approval {
	switch {
	case len(a.Rules) > 0:
		return a.Rules
	case a.Never && a.bare():
		return nil
	}
	return []Approval{a}
}

// bare reports whether a has none of a rule's keys.
func (a Approval) bare() bool {
	return a.When+a.Deny+a.Role+a.Why == "" && a.Total == nil && a.Escalate == nil && a.Quorum == 0 && a.Expires == 0
}

// Rule is who must decide when one rule holds, by when, and why.
func (a Approval) Rule() approval.Rule {
	r := approval.Rule{Role: a.Role, Quorum: a.Quorum, Expires: time.Duration(a.Expires), Why: expr.Bare(a.When)}
	if e := a.Escalate; e != nil {
		r.Escalate = approval.Escalation{After: time.Duration(e.After), Role: e.Role}
	}
	if a.Total != nil && r.Why != "" {
		r.Why = fmt.Sprintf("%s, and %s", r.Why, a.Total)
	} else if a.Total != nil {
		r.Why = a.Total.String()
	}
	r.Why = cmp.Or(a.Why, r.Why)
	return r
}

// Rewrite returns a copy in which each expression and text has been changed.
func (a Approval) Rewrite(change func(string) string) Approval {
	a.When, a.Deny, a.Why = change(a.When), change(a.Deny), change(a.Why)
	if t := a.Total; t != nil {
		a.Total = &Total{change(t.Of), change(t.Per), t.Within, t.Over}
	}
	rules := a.Rules
	a.Rules = nil
	for _, rule := range rules {
		a.Rules = append(a.Rules, rule.Rewrite(change))
	}
	return a
}
