package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Past these counts a picture helps nobody, and costs more than it should.
const (
	maxBoxes  = 300
	maxArrows = 900
)

// abreast is how many branches stand in a row, so that the picture fits a page.
const abreast = 3

// A scene is a graph, or the branches of a parallel or each node.
type scene struct {
	boxes  []*box
	arrows []*arrow
	w, h   float64
}

// A box is a node, a graph's start or end, or a point on an arrow's way.
type box struct {
	shape         shape
	name, caption string
	tone          narrate.Tone // empty if the run never came here
	inner         *scene       // what runs inside the node
	loop          *arrow       // from the node to itself

	rank         int
	x, y, w, h   float64 // x is the centre, y the top
	floor        float64 // the bottom of its row
	above, below []*box
}

type shape int

const (
	waypoint shape = iota
	terminal
	task
	gate
)

// An arrow is a handler, or every route from one box to another.
type arrow struct {
	from, to *box
	labels   []string
	handler  bool
	taken    int

	back bool   // it closes a loop, and so points up
	way  []*box // from top to bottom, both ends included
}

// stage builds scenes, and counts what is in them.
type stage struct {
	run           *runstate.Run
	boxes, arrows int
}

func (s *stage) full() bool { return s.boxes > maxBoxes || s.arrows > maxArrows }

func (s *stage) visits(node string) *runstate.Visits {
	return cmp.Or(s.run.Nodes[node], new(runstate.Visits))
}

// state says in a word how a node stands, and in which tone. Both are empty if it never ran.
func (s *stage) state(v *runstate.Visits) (word string, t narrate.Tone) {
	switch {
	case v.Started == 0:
		return "", ""
	case v.Running > 0 && s.run.Seal != nil:
		return string(runstate.CutShort), narrate.Ask
	case v.Asking > 0:
		return string(record.Waiting), narrate.Ask
	case v.Running > 0:
		return string(record.Running), narrate.Ask
	}
	var words []string
	t = narrate.Good
	for _, end := range slices.Sorted(maps.Keys(v.Ends)) {
		if words = append(words, string(end)); v.Ends[end] < v.Started {
			words[len(words)-1] = fmt.Sprint(v.Ends[end], " ", end)
		}
		if end != runstate.CutShort && end != record.Withdrawn {
			t = narrate.Bad
		} else if t == narrate.Good {
			t = narrate.Ask
		}
	}
	return strings.Join(words, ", "), t
}

// A sketch is a scene being built.
type sketch struct {
	*stage
	scene
	def   *graph.Definition
	scope string
	named map[string]*box
	end   *box // nil among branches, which end inside their node
}

// whole draws a graph from its start to its end.
func (s *stage) whole(def *graph.Definition, scope string) *scene {
	k := &sketch{stage: s, def: def, scope: scope, named: map[string]*box{}, end: &box{shape: terminal, name: "end"}}
	start := &box{shape: terminal, name: "start"}
	k.scene.boxes = append(k.scene.boxes, start)
	// A retry may come to the first node without having begun there.
	taken := s.visits(scope+def.Start).Started - s.visits(scope+def.Start).Resumed
	for name := range def.Nodes {
		for move, count := range s.visits(scope + name).Moves {
			if move.To == def.Start && s.run.Started.Retries != nil {
				taken -= count
			}
		}
	}
	taken = max(0, min(1, taken))
	if k.link(start, def.Start, "", false, taken); taken > 0 {
		start.tone = narrate.Good
	}
	if slices.ContainsFunc(k.scene.arrows, func(a *arrow) bool { return a.to == k.end }) {
		k.scene.boxes = append(k.scene.boxes, k.end)
	}
	return &k.scene
}

// inside draws what runs within a node. It is nil if nothing does.
func (k *sketch) inside(n graph.Node, at string) *scene {
	if n.Inner() != nil {
		return k.whole(n.Inner(), at+"/")
	}
	branches := &sketch{stage: k.stage, def: k.def, scope: k.scope, named: map[string]*box{}}
	for i, l := range n.Links() {
		if !l.Branch() {
			break
		}
		if b := branches.node(l.To); b != nil {
			b.rank = i / abreast * 2
		}
	}
	if branches.scene.boxes == nil {
		return nil
	}
	return &branches.scene
}

// node adds a node and all that it leads to.
func (k *sketch) node(name string) *box {
	if name == graph.End || k.full() {
		return k.end
	}
	if b := k.named[name]; b != nil {
		return b
	}
	n, at := k.def.Nodes[name], k.scope+name
	b := &box{shape: task, name: name, caption: n.Caption()}
	k.named[name], k.scene.boxes = b, append(k.scene.boxes, b)
	k.stage.boxes++
	var word string
	if word, b.tone = k.state(k.visits(at)); word != "" {
		b.caption = word + " · " + b.caption
	}
	if count := k.visits(at).Started; count > 1 {
		b.caption = fmt.Sprintf("×%d · %s", count, b.caption)
	}
	if n.Gate != nil {
		b.shape = gate
	}
	b.inner = k.inside(n, at)
	lead := func(to, label string, handler bool) {
		move := runstate.Move{To: to}
		if handler {
			move.Handler = label
		}
		k.link(b, to, label, handler, k.visits(at).Moves[move])
	}
	otherwise := ""
	for _, r := range n.Next {
		lead(r.To, cmp.Or(expr.Bare(r.When), otherwise), false)
		otherwise = "otherwise"
	}
	if n.MayEnd() {
		lead(graph.End, otherwise, false)
	}
	for _, l := range n.Links() {
		if l.Handler() {
			lead(l.To, l.Label, true)
		}
	}
	return b
}

func (k *sketch) link(from *box, name, label string, handler bool, taken int) {
	if name == "" {
		return
	}
	to := k.node(name)
	if to == nil || k.full() {
		return
	}
	if to == k.end && taken > 0 {
		to.tone = narrate.Good
	}
	// Routes to one node share an arrow. So do a node's ways back to itself, which are then labelled by those taken.
	i := slices.IndexFunc(k.scene.arrows, func(a *arrow) bool { return a.from == from && a.to == to && (from == to || !a.handler && !handler) })
	if i < 0 {
		i, k.scene.arrows = len(k.scene.arrows), append(k.scene.arrows, &arrow{from: from, to: to, handler: handler, taken: taken})
		k.stage.arrows++
	} else if a := k.scene.arrows[i]; handler && a.taken == 0 && taken > 0 {
		a.labels, a.handler, a.taken = nil, true, taken
	} else if handler {
		if a.taken += taken; a.taken > 0 && taken == 0 {
			return
		}
	}
	if a := k.scene.arrows[i]; label != "" {
		a.labels = append(a.labels, label)
	}
}

func (a *arrow) label() string {
	label := strings.Join(a.labels, ", or ")
	if a.taken > 1 {
		return strings.TrimSpace(fmt.Sprintf("×%d %s", a.taken, label))
	}
	return label
}
