package graph

import (
	"math"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/expr"
)

func (v *validator) approval(at keyPath, a Approval, s exprScope) {
	switch {
	case a.Never && (!a.bare() || len(a.Rules) > 0):
		v.fail(at, "is both never and a rule; keep only one")
	case len(a.Rules) > 0 && !a.bare():
		v.fail(at, "is both a list and a rule; keep only one")
	}
	for i, rule := range a.Rules {
		if rule.Never || len(rule.Rules) > 0 {
			v.fail(at.index(i), "must be a rule; a call for which no rule holds runs unasked")
		} else {
			v.approval(at.index(i), rule, s)
		}
	}
	if a.When != "" {
		v.typed(at.key("when"), a.When, s, Boolean)
	}
	if a.Total != nil {
		v.total(at.key("total"), *a.Total, s)
	}
	if a.Deny != "" && (a.Role+a.Why != "" || a.Quorum != 0 || a.Expires != 0 || a.Escalate != nil) {
		v.fail(at.key("deny"), "asks nobody, so it goes only with when and total")
	}
	for key, text := range map[string]string{"deny": a.Deny, "why": a.Why} {
		if strings.Contains(text, "{{") {
			v.fail(at.key(key), "is fixed text; {{ }} goes in the tool's subject")
		}
	}
	if a.Deny == "true" || a.Deny == "false" {
		v.fail(at.key("deny"), "takes the reason, as in deny: Sanctioned country.")
	}
	v.rule(at, a)
}

func (v *validator) total(at keyPath, t Total, s exprScope) {
	if t.Of != "" {
		if got := v.expression(at.key("of"), expr.Bare(t.Of), s); got != anyType && got != string(Number) && got != string(Integer) {
			v.fail(at.key("of"), "must give a number, but gives %s", withArticle(got))
		}
	}
	if t.Per != "" {
		v.expression(at.key("per"), expr.Bare(t.Per), s)
	}
	for _, path := range append(RunReads(t.Of), RunReads(t.Per)...) {
		if len(path) == 0 || path[0] == "calls" {
			v.fail(at, "cannot read run.calls, since a total counts the calls of other runs too")
		}
	}
	if t.Within != "" && t.Within != WithinRun && t.Window() <= 0 {
		v.fail(at.key("within"), "must be run, or a duration such as 24h or 7d")
	}
	if t.Over == nil {
		v.lacks(at, "needs over, the most that the total may be")
	} else if !(*t.Over >= 0) || math.IsInf(*t.Over, 0) {
		v.fail(at.key("over"), "must be a number, and not negative")
	}
}

// rule checks who decides, for a tool or a gate.
func (v *validator) rule(at keyPath, a Approval) {
	v.role(at.key("role"), a.Role)
	v.notNegative(at.key("quorum"), int64(a.Quorum))
	v.notNegative(at.key("expires"), int64(a.Expires))
	e := a.Escalate
	if e == nil {
		return
	}
	at = at.key("escalate")
	v.given(at, "role", e.Role)
	v.role(at.key("role"), e.Role)
	switch {
	case a.Role == "" && a.Deny == "":
		v.fail(at, "goes with a role, since without one anybody can decide already")
	case e.After <= 0:
		v.lacks(at, "needs after, a duration such as 4h")
	case a.Expires > 0 && e.After >= a.Expires:
		v.fail(at.key("after"), "is never reached, since the request expires first")
	}
}

func (v *validator) role(at keyPath, role string) {
	if strings.Contains(role, "{{") || strings.Contains(role, "${") {
		v.fail(at, "a role is a fixed name from the roster; {{ }} and ${ } have no meaning here")
	}
}
