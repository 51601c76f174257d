package graph

import "slices"

// arrival is one way in which a run can stand at a node.
type arrival struct{ inBranch, inEach, afterError bool }

// flow checks the links between nodes, and returns the ways of reaching each.
func (v *validator) flow() map[string][]arrival {
	names := sortedNames(v.def.Nodes)
	namesAndEnd := append(slices.Clip(names), End)
	// resolve reads a misspelt name as the one meant, so that one slip is one error.
	resolve := func(at keyPath, name string, known []string) string {
		if _, ok := v.def.Nodes[name]; ok || v.oneOf(at, "node", name, known) {
			return name
		}
		return nearestName(name, known)
	}
	links := v.def.links()
	for name, out := range links {
		for i, l := range out {
			known := namesAndEnd
			if l.Branch() {
				known = names
			}
			out[i].To = resolve(v.root.key("nodes", name)+"."+l.key, l.To, known)
		}
	}
	start := ""
	if v.given(v.root, "start", v.def.Start) {
		start = resolve(v.root.key("start"), v.def.Start, names)
	}
	ways := links.arrivals(start)
	for _, name := range names {
		at := v.root.key("nodes", name)
		if len(ways[name]) == 0 && start != "" && !v.linksLost {
			v.fail(at, "nothing leads from start to this node; route to it or remove it")
		}
		if len(v.def.Nodes[name].Next) > 0 && slices.ContainsFunc(ways[name], func(a arrival) bool { return a.inBranch }) {
			v.fail(at.key("next"), "a node that parallel or each runs, or its handler, has no next; put several steps in a graph node")
		}
		if links.reach(staysInside, targets(links[name], Link.Branch)...)[name] {
			v.fail(at, "this node runs itself, through parallel or each")
		}
	}
	return ways
}

func (links linkMap) arrivals(start string) map[string][]arrival {
	ways := map[string][]arrival{}
	var reach func(string, arrival)
	reach = func(name string, a arrival) {
		if slices.Contains(ways[name], a) {
			return
		}
		ways[name] = append(ways[name], a)
		for _, l := range links[name] {
			reach(l.To, arrival{
				// A route out of a branch is reported where it starts, not at every node after it.
				inBranch:   l.Branch() || a.inBranch && l.kind != routeLink,
				inEach:     a.inEach || l.kind == eachLink,
				afterError: a.afterError || l.kind == errorLink,
			})
		}
	}
	reach(start, arrival{})
	return ways
}

// staysInside holds for the links of a branch that lead to more of it.
func staysInside(l Link) bool { return l.Branch() || l.Handler() }
