package graph

// Link is a way from one node to another: a route, a handler or a branch.
type Link struct {
	To string
	// Label is a route's condition, or a word such as "rejected".
	Label string

	key  keyPath // below the node
	kind linkKind
}

type linkKind int

const (
	routeLink   linkKind = iota // next
	handlerLink                 // onReject, onExpire
	errorLink                   // onError
	parallelLink
	eachLink
)

// Branch reports whether the target runs inside the node.
func (l Link) Branch() bool { return l.kind == parallelLink || l.kind == eachLink }

// Handler reports whether the target runs after a rejection, an expiry or an error.
func (l Link) Handler() bool { return l.kind == handlerLink || l.kind == errorLink }

// Links lists the node's branches, then its routes, then its handlers.
func (n Node) Links() []Link {
	var links []Link
	optional := func(to string, key keyPath, kind linkKind, label string) {
		if to != "" {
			links = append(links, Link{to, label, key, kind})
		}
	}
	for i, name := range n.Parallel {
		links = append(links, Link{name, "parallel", keyPath("parallel").index(i), parallelLink})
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
	if n.Ask != nil {
		optional(n.Ask.OnExpire, "ask.onExpire", handlerLink, "expired")
	}
	optional(n.OnError, "onError", errorLink, "error")
	return links
}

// MayEnd reports whether a run can finish the node with no route to take, which ends its graph or its branch.
func (n Node) MayEnd() bool {
	return n.Reject == "" && (len(n.Next) == 0 || n.Next[len(n.Next)-1].When != "")
}

// linkMap holds the links of a graph, by the node that they leave.
type linkMap map[string][]Link

func (d *Definition) links() linkMap {
	links := linkMap{}
	for name, n := range d.Nodes {
		links[name] = n.Links()
	}
	return links
}

// reach returns the nodes given, and all that they lead to by links that follow accepts.
func (links linkMap) reach(follow func(Link) bool, queue ...string) map[string]bool {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if out, isNode := links[queue[0]]; isNode && !seen[queue[0]] {
			seen[queue[0]] = true
			queue = append(queue, targets(out, follow)...)
		}
	}
	return seen
}

func targets(links []Link, follow func(Link) bool) (names []string) {
	for _, l := range links {
		if follow(l) {
			names = append(names, l.To)
		}
	}
	return names
}
