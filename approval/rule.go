package approval

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Rule says who must approve, and by when. The zero Rule asks any one person,
// with no deadline.
type Rule struct {
	Role    string
	Quorum  int
	Expires time.Duration
}

type ruleJSON struct {
	Role    string `json:"role,omitempty"`
	Quorum  int    `json:"quorum,omitempty"`
	Expires string `json:"expires,omitempty"`
}

// MarshalJSON writes Expires as text, such as "24h0m0s".
func (r Rule) MarshalJSON() ([]byte, error) {
	j := ruleJSON{Role: r.Role, Quorum: r.Quorum}
	if r.Expires != 0 {
		j.Expires = r.Expires.String()
	}
	return json.Marshal(j)
}

// UnmarshalJSON refuses unknown keys, since dropping one could loosen the rule.
func (r *Rule) UnmarshalJSON(data []byte) error {
	var j ruleJSON
	if err := jsonv.Strict(data, &j); err != nil {
		return fmt.Errorf("approval rule: %w", err)
	}
	rule := Rule{Role: j.Role, Quorum: j.Quorum}
	if j.Expires != "" {
		var err error
		if rule.Expires, err = time.ParseDuration(j.Expires); err != nil {
			return fmt.Errorf("approval rule: expires: %w", err)
		}
	}
	*r = rule
	return nil
}

// Need is so many different people who hold a role. With no role, anyone counts.
type Need struct {
	Role   string `json:"role"`
	Quorum int    `json:"quorum"`
}

func (n Need) takes(v Vote) bool { return n.Role == "" || slices.Contains(v.Roles, n.Role) }

// Needs lists all that must be met. A person counts toward each whose role they hold.
func (r Request) Needs() []Need { return append([]Need{{r.Role, max(r.Quorum, 1)}}, r.Also...) }

// Roles lists the role of each need.
func (r Request) Roles() (roles []string) {
	for _, n := range r.Needs() {
		roles = append(roles, n.Role)
	}
	return roles
}

// Rules returns rules that would ask as much of another request.
func (r Request) Rules() (rules []Rule) {
	for _, n := range r.Needs() {
		rules = append(rules, Rule{Role: n.Role, Quorum: n.Quorum})
	}
	if r.ExpiresAt != nil {
		rules[0].Expires = r.ExpiresAt.Sub(r.OpenedAt)
	}
	return rules
}

// Heeds reports whether v's author holds a role that the request needs.
func (r Request) Heeds(v Vote) bool {
	return slices.ContainsFunc(r.Needs(), func(n Need) bool { return n.takes(v) })
}

// Tighten applies a rule without ever loosening the request: a quorum only rises,
// the deadline only comes closer, and another role is needed as well as the first.
func (r *Request) Tighten(rule Rule) {
	if r.Kind.Terms().Fact {
		rule.Quorum, rule.Expires, r.Quorum, r.ExpiresAt = 1, 0, 1, nil
	}
	if r.Role == "" {
		r.Role = rule.Role
	}
	r.Quorum, r.Also = max(r.Quorum, 1), slices.Clone(r.Also)
	switch i := slices.IndexFunc(r.Also, func(n Need) bool { return n.Role == rule.Role }); {
	case rule.Role == "" || rule.Role == r.Role:
		r.Quorum = max(r.Quorum, rule.Quorum)
	case i >= 0:
		r.Also[i].Quorum = max(r.Also[i].Quorum, rule.Quorum)
	default:
		r.Also = append(r.Also, Need{rule.Role, max(rule.Quorum, 1)})
	}
	if rule.Expires > 0 {
		if at := r.OpenedAt.Add(rule.Expires); r.ExpiresAt == nil || at.Before(*r.ExpiresAt) {
			r.ExpiresAt = &at
		}
	}
}
