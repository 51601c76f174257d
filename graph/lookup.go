package graph

import (
	"iter"
	"slices"
	"strings"
)

// GraphAt returns the graph that holds the node with this path, such as
// "checks/review", or nil if there is none.
func (d *Definition) GraphAt(path string) *Definition {
	outer, rest, nested := strings.Cut(path, "/")
	if d == nil || !nested {
		return d
	}
	return d.Nodes[outer].Inner().GraphAt(rest)
}

// PolicyOf returns the policy of a tool, which may be an MCP server's, named
// SERVER.TOOL. A tool that says nothing, or does not exist, has the zero Policy.
func (d *Definition) PolicyOf(tool string) Policy {
	if server, name, ok := strings.Cut(tool, "."); ok {
		return d.MCP[server].Tools[name]
	}
	return d.Tools[tool].Policy
}

// Edits says what an approver may change in a call. By default that is nothing in a
// tool node's, since later nodes go on with the values that the graph supplied.
func (p Policy) Edits(fromModel bool) Editable {
	if p.Editable == nil {
		return Editable{All: fromModel}
	}
	return *p.Editable
}

// Graphs yields d and every graph inside it, in a fixed order, each with the prefix of its nodes' paths.
func (d *Definition) Graphs() iter.Seq2[string, *Definition] {
	return func(yield func(string, *Definition) bool) { d.walk("", yield) }
}

func (d *Definition) walk(scope string, yield func(string, *Definition) bool) bool {
	more := yield(scope, d)
	for _, name := range sortedNames(d.Nodes) {
		if inner := d.Nodes[name].Inner(); inner != nil {
			more = more && inner.walk(scope+name+"/", yield)
		}
	}
	return more
}

// NoLog lists the graph's own noLog channels, in order.
func (d *Definition) NoLog() []string {
	return slices.DeleteFunc(sortedNames(d.Channels), func(name string) bool { return !d.Channels[name].NoLog })
}

// HasNoLog reports whether the graph, or any inside it, has a noLog channel.
func (d *Definition) HasNoLog() (found bool) {
	for _, def := range d.Graphs() {
		found = found || len(def.NoLog()) > 0
	}
	return found
}

// ServeNode names the node that serves an outside agent, or is empty if the graph is no gateway.
func (d *Definition) ServeNode() string {
	for _, name := range sortedNames(d.Nodes) {
		if d.Nodes[name].Serve != nil {
			return name
		}
	}
	return ""
}
