package catalog

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
)

// NamesOf is a digest of the names by which a run finds things in a graph.
func NamesOf(def *graph.Definition) string {
	h := sha256.New()
	for scope, def := range def.Graphs() {
		var used []string
		for _, n := range def.Nodes {
			used = append(append(used, n.Func), n.Tools()...)
		}
		slices.Sort(used)
		_, _ = fmt.Fprintf(h, "%q %q %q %q %q\n", scope, sorted(def.Tools), sorted(def.MCP), sorted(def.Models), slices.Compact(used))
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:8])
}

// Missing names what a run at this node of its pinned graph may still use, and today's graph lacks.
// unlisted reports whether one of a graph's MCP servers is known not to have a tool.
func (c *Catalog) Missing(pinned, today *graph.Definition, node string, unlisted func(def *graph.Definition, server, tool string) bool) (missing []string) {
	for _, path := range pinned.Ahead(node) {
		cut := strings.LastIndex(path, "/")
		was, now := pinned.GraphAt(path), today.GraphAt(path)
		n := was.Nodes[path[cut+1:]]
		if n.Func != "" && c.Funcs[n.Func].Call == nil {
			missing = append(missing, "the Go function "+n.Func)
		}
		if n.Agent == nil && n.Tools() == nil {
			continue
		}
		if now == nil {
			missing = append(missing, "the inner graph at "+path[:cut])
			continue
		}
		if n.Agent != nil {
			if model := cmp.Or(n.Agent.Model, "default"); now.Models[model].Provider == "" {
				missing = append(missing, "the model "+model)
			}
		}
		for _, name := range n.Tools() {
			server, tool, one := strings.Cut(name, ".")
			_, remote := was.MCP[server]
			if _, ok := now.MCP[server]; remote && !ok {
				missing = append(missing, "the MCP server "+server)
			} else if _, ok := now.Tools[name]; !remote && !ok || remote && one && unlisted(now, server, tool) {
				missing = append(missing, "the tool "+name)
			}
		}
	}
	slices.Sort(missing)
	return slices.Compact(missing)
}
