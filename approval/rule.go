package approval

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Rule says who must approve, and by when. The zero Rule asks any one person,
// with no deadline.
type Rule struct {
	// Role is one role, or several that [AnyOf] has joined.
	Role     string
	Quorum   int
	Expires  time.Duration
	Escalate Escalation
	// Why and Total are shown with the request.
	Why   string
	Total *Total
}

// Escalation lets a further role decide, once a request has been open for a time.
type Escalation struct {
	After time.Duration `json:"afterNanos"`
	Role  string        `json:"role"`
}

const or = " or "

// AnyOf is the role that someone holds who has any of these.
func AnyOf(roles ...string) string { return strings.Join(roles, or) }

// Alternatives undoes [AnyOf].
func Alternatives(role string) []string { return strings.Split(role, or) }

func holds(roles []string, role string) bool {
	return slices.Contains(roles, role) || slices.ContainsFunc(Alternatives(role), func(one string) bool { return slices.Contains(roles, one) })
}

type ruleJSON struct {
	Role     string     `json:"role,omitempty"`
	Quorum   int        `json:"quorum,omitempty"`
	Expires  string     `json:"expires,omitempty"`
	Escalate Escalation `json:"escalate,omitzero"`
	Why      string     `json:"why,omitempty"`
	Total    *Total     `json:"total,omitempty"`
}

// MarshalJSON writes Expires as text, such as "24h0m0s".
func (r Rule) MarshalJSON() ([]byte, error) {
	j := ruleJSON{r.Role, r.Quorum, "", r.Escalate, r.Why, r.Total}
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
	rule := Rule{j.Role, j.Quorum, 0, j.Escalate, j.Why, j.Total}
	if j.Expires != "" {
		var err error
		if rule.Expires, err = time.ParseDuration(j.Expires); err != nil {
			return fmt.Errorf("approval rule: expires: %w", err)
		}
	}
	*r = rule
	return nil
}
