package graph

import (
	"cmp"
	"slices"
)

func (v *validator) ask(at keyPath, a Ask, s exprScope) {
	v.given(at, "prompt", a.Prompt)
	v.template(at.key("prompt"), a.Prompt, s)
	v.rule(at, a.Approval())
	v.output(at.key("output"), a.Output, cmp.Or(v.jsonSchema(at.key("schema"), a.Schema).Type, anyType))
}

func (v *validator) serve(at keyPath, name string, s Serve, ways []arrival) {
	if len(s.Tools) == 0 {
		v.lacks(at, "tools is missing; list what the agent may call")
	}
	v.offered(at.key("tools"), s.Tools)
	v.notNegative(at.key("hold"), int64(s.Hold))
	v.notNegative(at.key("idle"), int64(s.Idle))
	switch first := v.def.ServeNode(); {
	case len(v.outer) > 0 || slices.ContainsFunc(ways, func(a arrival) bool { return a.inBranch }):
		v.fail(at, "a run serves one agent, so serve cannot be in a branch or an inner graph")
	case first != name:
		v.fail(at, "a run serves one agent, and node %s does so already", first)
	}
}

// conversations refuses branches that would write one conversation at once.
func (v *validator) conversations(at keyPath, n Node) {
	branches, key := n.Parallel, "parallel"
	if n.Each != nil && n.Each.Limit != 1 {
		branches, key = []string{n.Each.Node, n.Each.Node}, "each"
	}
	if len(branches) < 2 {
		return
	}
	links, writer := v.def.links(), map[string]int{}
	for i, branch := range branches {
		for _, name := range sortedNames(links.reach(staysInside, branch)) {
			a := v.def.Nodes[name].Agent
			if a == nil || a.Conversation == "" {
				continue
			}
			if other, written := writer[a.Conversation]; written && other != i {
				v.fail(at.key(key), "two branches would write the conversation %q at once; run them one after the other (in each, with limit: 1), or give each its own", a.Conversation)
				return
			}
			writer[a.Conversation] = i
		}
	}
}
