package report

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
)

func TestDiagramMarksThePathTaken(t *testing.T) {
	html := string(build(playTangle("hello"), Options{}).Diagram())
	for _, want := range []string{
		`"r-arrow r-taken"><title>assistant → review ×2 size(reply) &gt; 0<`,
		`"r-arrow r-taken r-handler"><title>review → assistant rejected<`,
		`"r-arrow r-taken r-handler"><title>fetch → missing error<`,
		`"r-arrow r-taken"><title>×2 tries &lt; 3<`,
		`"r-arrow r-taken"><title>rate → end otherwise<`,
		`"r-arrow"><title>review → end<`,
		`"r-box r-ask"><title>review ×2 · waiting`,
		`"r-box r-unvisited"><title>escalate`,
	} {
		if !strings.Contains(html, want) {
			t.Errorf("the diagram lacks %s", want)
		}
	}
}

// randomGraph has loops and handlers anywhere, and branches that only lead onward, so that they end.
func randomGraph(random *rand.Rand) *graph.Definition {
	size := 1 + random.IntN(12)
	def := &graph.Definition{Start: "0", Nodes: map[string]graph.Node{}}
	for i := range size {
		var n graph.Node
		for range random.IntN(4) {
			n.Next = append(n.Next, graph.Route{When: strings.Repeat("x", random.IntN(40)), To: fmt.Sprint(random.IntN(size))})
		}
		if random.IntN(5) == 0 {
			n.Parallel = []string{fmt.Sprint("left", i), fmt.Sprint("right", i)}
		}
		def.Nodes[fmt.Sprint(i)] = n
	}
	return def
}

func TestNothingOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		s := (&stage{run: new(runstate.Run)}).whole(randomGraph(random), "")
		s.arrange()
		all := s.boxes
		for _, a := range s.arrows {
			all = append(all, a.way[1:len(a.way)-1]...)
		}
		for i, a := range all {
			if !(a.x-a.left() > -0.01 && a.x+a.right() < s.w+0.01 && a.y+a.h <= s.h) {
				t.Fatalf("graph %d: %q is outside the picture", round, a.name)
			}
			for _, b := range all[:i] {
				if a.x-a.left() < b.x+b.right() && b.x-b.left() < a.x+a.right() && a.y <= b.y+b.h && b.y <= a.y+a.h {
					t.Fatalf("graph %d: %q overlaps %q", round, a.name, b.name)
				}
			}
		}
	}
}

func TestAGraphThatRunsItselfIsNotDrawnForEver(t *testing.T) {
	r := New(&narrate.Account{Run: runstate.Run{Graph: &graph.Definition{Start: "a", Nodes: map[string]graph.Node{"a": {Parallel: []string{"a", "b"}}, "b": {Parallel: []string{"a"}}}}}}, Options{})
	if html := r.Diagram(); !strings.Contains(string(html), "too large") {
		t.Errorf("got %.200s", html)
	}
}
