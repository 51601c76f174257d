package approval

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/paraph-go/paraph/internal/jsonv"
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

// Tighten applies a rule without ever loosening the request: the quorum only
// rises, the deadline only comes closer, and a role is replaced but never dropped.
// An outcome is a question of fact, so one person settles it and it never expires.
func (r *Request) Tighten(rule Rule) {
	if rule.Role != "" {
		r.Role = rule.Role
	}
	if r.Kind == KindOutcome {
		r.Quorum, r.ExpiresAt = 1, nil
		return
	}
	r.Quorum = max(r.Quorum, rule.Quorum, 1)
	if rule.Expires > 0 {
		if at := r.OpenedAt.Add(rule.Expires); r.ExpiresAt == nil || at.Before(*r.ExpiresAt) {
			r.ExpiresAt = &at
		}
	}
}
