package graph

import "slices"

// link is a way from one node to another.
type link struct {
	to    string
	key   keyPath // below the node
	kind  linkKind
	label string
}

type linkKind int

const (
	routeLink   linkKind = iota // next
	handlerLink                 // onReject, onExpire
	errorLink                   // onError
	parallelLink
	eachLink
)

// contains reports whether the target runs as a branch inside the node.
func (l link) contains() bool { return l.kind == parallelLink || l.kind == eachLink }

func (n Node) links() []link {
	var links []link
	optional := func(to string, key keyPath, kind linkKind, label string) {
		if to != "" {
			links = append(links, link{to, key, kind, label})
		}
	}
	for i, name := range n.Parallel {
		links = append(links, link{name, keyPath("parallel").index(i), parallelLink, "parallel"})
	}
	if n.Each != nil {
		optional(n.Each.Node, "each.node", eachLink, "each")
	}
	for i, r := range n.Next {
		if len(n.Next) == 1 && r.When == "" {
			optional(r.To, "next", routeLink, "")
		} else {
			optional(r.To, keyPath("next").index(i).key("to"), routeLink, r.When)
		}
	}
	if n.Gate != nil {
		optional(n.Gate.OnReject, "gate.onReject", handlerLink, "rejected")
		optional(n.Gate.OnExpire, "gate.onExpire", handlerLink, "expired")
	}
	if n.Tool != nil {
		optional(n.Tool.OnReject, "tool.onReject", handlerLink, "rejected")
		optional(n.Tool.OnExpire, "tool.onExpire", handlerLink, "expired")
	}
	optional(n.OnError, "onError", errorLink, "error")
	return links
}

// arrival is one way in which a run can stand at a node.
type arrival struct{ inBranch, inEach, afterError bool }

// flow checks the links between nodes, and returns the ways of reaching each.
func (v *validator) flow() map[string][]arrival {
	names := sortedNames(v.def.Nodes)
	targets := append(slices.Clip(names), End)
	// resolve reads a misspelt name as the one meant, so that one slip is one error.
	resolve := func(at keyPath, name string, known []string) string {
		if _, ok := v.def.Nodes[name]; ok || v.oneOf(at, "node", name, known) {
			return name
		}
		return nearestName(name, known)
	}
	links := map[string][]link{}
	for name, n := range v.def.Nodes {
		for _, l := range n.links() {
			known := targets
			if l.contains() {
				known = names
			}
			l.to = resolve(v.root.key("nodes", name)+"."+l.key, l.to, known)
			links[name] = append(links[name], l)
		}
	}
	start := ""
	if v.given(v.root, "start", v.def.Start) {
		start = resolve(v.root.key("start"), v.def.Start, names)
	}
	ways := arrivals(start, links)
	for _, name := range names {
		at := v.root.key("nodes", name)
		if len(ways[name]) == 0 && start != "" && !v.linksLost {
			v.fail(at, "nothing leads from start to this node; route to it or remove it")
		}
		if len(v.def.Nodes[name].Next) > 0 && slices.ContainsFunc(ways[name], func(a arrival) bool { return a.inBranch }) {
			v.fail(at.key("next"), "a node that parallel or each runs, or its handler, has no next; put several steps in a graph node")
		}
		if containsItself(name, links) {
			v.fail(at, "this node runs itself, through parallel or each")
		}
	}
	return ways
}

func arrivals(start string, links map[string][]link) map[string][]arrival {
	ways := map[string][]arrival{}
	var reach func(string, arrival)
	reach = func(name string, a arrival) {
		if slices.Contains(ways[name], a) {
			return
		}
		ways[name] = append(ways[name], a)
		for _, l := range links[name] {
			reach(l.to, arrival{
				// A route out of a branch is reported where it starts, not at every node after it.
				inBranch:   l.contains() || a.inBranch && l.kind != routeLink,
				inEach:     a.inEach || l.kind == eachLink,
				afterError: a.afterError || l.kind == errorLink,
			})
		}
	}
	reach(start, arrival{})
	return ways
}

// containsItself follows a node's branches, and their branches and handlers.
func containsItself(name string, links map[string][]link) bool {
	seen := map[string]bool{}
	var leadsBack func(link) bool
	leadsBack = func(l link) bool {
		if l.kind == routeLink || seen[l.to] {
			return false
		}
		seen[l.to] = true
		return l.to == name || slices.ContainsFunc(links[l.to], leadsBack)
	}
	return slices.ContainsFunc(links[name], func(l link) bool { return l.contains() && leadsBack(l) })
}
