package graph

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/paraph-go/paraph/internal/ground/expr"
)

// Mermaid draws a valid Definition as a Mermaid flowchart. Gates are hexagons,
// branches thick arrows and handlers dotted ones.
func (d *Definition) Mermaid() string {
	var b strings.Builder
	b.WriteString("flowchart TD\n")
	d.draw(&b, "n", "  ")
	return b.String()
}

// draw numbers the nodes, so that nothing a user wrote stands outside a quoted label.
func (d *Definition) draw(b *strings.Builder, prefix, indent string) {
	line := func(format string, args ...any) { fmt.Fprintf(b, indent+format+"\n", args...) }
	names := sortedNames(d.Nodes)
	ids := map[string]string{End: prefix + "_end"}
	line(`%s_start(["start"])`, prefix)
	for i, name := range names {
		n, id := d.Nodes[name], fmt.Sprintf("%s_%d", prefix, i)
		ids[name] = id
		label := mermaidText(name) + "<br>" + mermaidText(n.Caption())
		switch {
		case n.Inner() != nil:
			line(`subgraph %s["%s: %s"]`, id, mermaidText(name), mermaidText(n.Inner().Name))
			n.Inner().draw(b, id, indent+"  ")
			line("end")
		case n.Gate != nil:
			line(`%s{{"%s"}}`, id, label)
		default:
			line(`%s["%s"]`, id, label)
		}
	}
	line(`%s(["end"])`, ids[End])
	line("%s_start --> %s", prefix, ids[d.Start])
	links := d.links()
	ways := links.arrivals(d.Start)
	for _, name := range names {
		inBranch := len(ways[name]) > 0 && ways[name][0].inBranch
		if d.Nodes[name].MayEnd() && !inBranch {
			links[name] = append(links[name], Link{To: End})
		}
		for _, l := range links[name] {
			line("%s %s %s", ids[name], l.arrow(), ids[l.To])
		}
	}
}

func (l Link) arrow() string {
	arrow := "-.->"
	if l.Branch() {
		arrow = "==>"
	} else if l.kind == routeLink {
		arrow = "-->"
	}
	if l.Label == "" {
		return arrow
	}
	return arrow + `|"` + mermaidText(expr.Bare(l.Label)) + `"|`
}

// Caption says in a few words what the node does, for a diagram.
func (n Node) Caption() string {
	switch {
	case n.Agent != nil && len(n.Agent.Tools) > 0:
		return "agent: " + strings.Join(n.Agent.Tools, ", ")
	case n.Tool != nil:
		return "tool: " + n.Tool.Name
	case n.Gate != nil && n.Gate.Role != "":
		return "gate: " + n.Gate.Role
	case n.Func != "":
		return "func: " + n.Func
	case n.Each != nil:
		return "each: " + expr.Bare(n.Each.In)
	case n.Inner() != nil:
		return "graph: " + n.Inner().Name
	}
	return n.Kind()
}

// mermaidText writes as an entity every character that Mermaid, HTML or Markdown might read.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range strings.Join(strings.Fields(text), " ") {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" .,_-=()", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}
