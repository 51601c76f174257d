package approval

import (
	"slices"
	"time"
)

// Need is so many different people who hold a role. With no role, anyone counts.
type Need struct {
	Role     string     `json:"role"`
	Quorum   int        `json:"quorum"`
	Escalate Escalation `json:"escalate,omitzero"`
}

func (r Request) takes(n Need, v Vote) bool {
	return n.Role == "" || holds(v.Roles, n.Role) ||
		n.Escalate.Role != "" && holds(v.Roles, n.Escalate.Role) && !v.At.Before(r.Since().Add(n.Escalate.After))
}

// Needs lists all that must be met. A person counts toward each whose role they hold.
func (r Request) Needs() []Need {
	return append([]Need{{r.Role, max(r.Quorum, 1), r.Escalate}}, r.Also...)
}

// Lacks is how many more people a need takes.
func (r Request) Lacks(n Need) int { return max(0, n.Quorum-r.people(n)) }

// Roles lists the roles that can decide at a time.
func (r Request) Roles(at time.Time) (roles []string) {
	for _, n := range r.Needs() {
		if roles = append(roles, Alternatives(n.Role)...); n.Escalate.Role != "" && !at.Before(r.Since().Add(n.Escalate.After)) {
			roles = append(roles, Alternatives(n.Escalate.Role)...)
		}
	}
	slices.Sort(roles)
	return slices.Compact(roles)
}

// Escalations lists the times from which further roles can decide.
func (r Request) Escalations() (times []time.Time) {
	for _, n := range r.Needs() {
		if n.Escalate.Role != "" {
			times = append(times, r.Since().Add(n.Escalate.After))
		}
	}
	return times
}

// Rules returns rules that would ask as much of another request.
func (r Request) Rules() (rules []Rule) {
	for _, n := range r.Needs() {
		rules = append(rules, Rule{Role: n.Role, Quorum: n.Quorum, Escalate: n.Escalate})
	}
	if r.ExpiresAt != nil {
		rules[0].Expires = r.ExpiresAt.Sub(r.OpenedAt)
	}
	return rules
}

// Heeds reports whether v's author holds a role that the request needs.
func (r Request) Heeds(v Vote) bool {
	return slices.ContainsFunc(r.Needs(), func(n Need) bool { return r.takes(n, v) })
}

// Tighten applies a rule without ever loosening the request: a quorum only rises,
// the deadline only comes closer, and another role is needed as well as the first.
func (r *Request) Tighten(rule Rule) {
	if r.Kind.Terms().Fact {
		rule, r.Quorum, r.ExpiresAt = Rule{Role: rule.Role}, 1, nil
	}
	needs, added := r.Needs(), Need{rule.Role, max(rule.Quorum, 1), rule.Escalate}
	if i := slices.IndexFunc(needs, func(n Need) bool { return n.Role == added.Role && n.Escalate == added.Escalate }); i >= 0 {
		needs[i].Quorum = max(needs[i].Quorum, added.Quorum)
	} else {
		needs = append(needs, added)
	}
	// A need for anyone says nothing beside one for as many with a role.
	all := slices.Clone(needs)
	needs = slices.DeleteFunc(needs, func(n Need) bool {
		return n.Role == "" && slices.ContainsFunc(all, func(other Need) bool { return other.Role != "" && other.Quorum >= n.Quorum })
	})
	r.Role, r.Quorum, r.Escalate, r.Also = needs[0].Role, needs[0].Quorum, needs[0].Escalate, append([]Need(nil), needs[1:]...)
	if rule.Expires > 0 {
		if at := r.OpenedAt.Add(rule.Expires); r.ExpiresAt == nil || at.Before(*r.ExpiresAt) {
			r.ExpiresAt = &at
		}
	}
	if rule.Why != "" && !slices.ContainsFunc(r.Reasons, func(had Reason) bool { return had.Why == rule.Why && had.Need == added }) {
		r.Reasons = append(slices.Clip(r.Reasons), Reason{rule.Why, added, rule.Total})
	}
}
