package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
)

// demand is a rule that only a roster can meet.
type demand struct {
	place, role string
	quorum      int
}

func demands(def *graph.Definition) (all []demand) {
	note := func(place string, a graph.Approval) {
		for _, rule := range a.List() {
			if rule.Role != "" || rule.Quorum > 1 {
				all = append(all, demand{place, rule.Role, max(rule.Quorum, 1)})
			}
			if rule.Escalate != nil {
				all = append(all, demand{place, rule.Escalate.Role, 1})
			}
		}
	}
	for name, t := range def.Tools {
		note("tool "+name, t.Approval)
	}
	for server, s := range def.MCP {
		for name, p := range s.Tools {
			note("tool "+server+"."+name, p.Approval)
		}
	}
	for name, n := range def.Nodes {
		if n.Gate != nil {
			note("node "+name, n.Gate.Approval())
		}
		if n.Ask != nil {
			note("node "+name, n.Ask.Approval())
		}
	}
	slices.SortStableFunc(all, func(a, b demand) int { return strings.Compare(a.place, b.place) })
	return all
}

// checkRules refuses rules that names taken on trust could not honour.
func checkRules(def *graph.Definition, roster bool) error {
	var places []string
	for _, d := range demands(def) {
		places = append(places, d.place)
	}
	if roster || len(places) == 0 {
		return nil
	}
	return fmt.Errorf("%s: a role, or a quorum above 1, needs a roster; set PARAPH_APPROVERS to its file", strings.Join(slices.Compact(places), ", "))
}

// Shortfalls words each rule that a roster has too few people to meet. None is an
// error, since people can be added while a request waits.
func Shortfalls(def *graph.Definition, roster *approval.Roster) (lines []string) {
	if roster == nil {
		return nil
	}
	for _, def := range def.Graphs() {
		for _, d := range demands(def) {
			who := "people"
			if d.role != "" {
				who += " with the role " + d.role
			}
			if n := roster.People(d.role); n < d.quorum {
				lines = append(lines, fmt.Sprintf("%s: the roster has too few %s (%d of %d)", d.place, who, n, d.quorum))
				continue
			}
			for _, role := range approval.Alternatives(d.role) {
				if roster.People(role) == 0 {
					lines = append(lines, fmt.Sprintf("%s: nobody on the roster has the role %s", d.place, role))
				}
			}
		}
	}
	return slices.Compact(lines)
}
