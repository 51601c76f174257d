package graph

import "strings"

// Ahead lists the paths of the nodes that a run at path may still come to, that one included.
// It counts every branch beside the one that the run is in, since those may be anywhere.
func (d *Definition) Ahead(path string) []string {
	var paths []string
	scope := ""
	for name := range strings.SplitSeq(path, "/") {
		if d == nil {
			break
		}
		// The inner graph that the run is in counts whole only if the run can enter it again.
		links := d.links()
		next := targets(links[name], anyLink)
		for outer, out := range links {
			if links.reach(anyLink, targets(out, Link.Branch)...)[name] {
				next = append(next, outer)
			}
		}
		later := links.reach(anyLink, next...)
		if scope+name == path {
			later[name] = true
		}
		for _, node := range sortedNames(later) {
			paths = d.appendNode(paths, scope, node)
		}
		d, scope = d.Nodes[name].Inner(), scope+name+"/"
	}
	return paths
}

func anyLink(Link) bool { return true }

func (d *Definition) appendNode(paths []string, scope, name string) []string {
	paths = append(paths, scope+name)
	if inner := d.Nodes[name].Inner(); inner != nil {
		for _, node := range sortedNames(inner.Nodes) {
			paths = inner.appendNode(paths, scope+name+"/", node)
		}
	}
	return paths
}
