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
		from := []string{name}
		for outer, n := range d.Nodes {
			for _, l := range n.links() {
				if l.contains() && d.reach(l.to)[name] {
					from = append(from, outer)
				}
			}
		}
		// The inner graph that the run is in counts whole only if the run can enter it again.
		var next []string
		for _, l := range d.Nodes[name].links() {
			next = append(next, l.to)
		}
		later := d.reach(append(next, from[1:]...)...)
		if scope+name == path {
			later[name] = true
		}
		for _, node := range sortedNames(later) {
			paths = d.appendNode(paths, scope, node)
		}
		d, scope = d.GraphAt(name+"/"), scope+name+"/"
	}
	return paths
}

func (d *Definition) appendNode(paths []string, scope, name string) []string {
	paths = append(paths, scope+name)
	if inner := d.GraphAt(name + "/"); inner != nil {
		for _, node := range sortedNames(inner.Nodes) {
			paths = inner.appendNode(paths, scope+name+"/", node)
		}
	}
	return paths
}

func (d *Definition) reach(queue ...string) map[string]bool {
	seen := map[string]bool{}
	for ; len(queue) > 0; queue = queue[1:] {
		if n, ok := d.Nodes[queue[0]]; ok && !seen[queue[0]] {
			seen[queue[0]] = true
			for _, l := range n.links() {
				queue = append(queue, l.to)
			}
		}
	}
	return seen
}
