package report

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"golang.org/x/text/width"

	"github.com/paraph-go/paraph/internal/ground/escape"
)

// Text is monospaced, so that its width is known without a font.
const (
	nameChar  = 7.9
	smallChar = 6.7
	longest   = 34 // characters; a tooltip has the rest
)

// widestFit is the widest picture that is shrunk to fit a screen. A wider one scrolls.
const widestFit = 1400

// Diagram draws the graph, with the path taken, as inline SVG. Where it cannot, it says why.
func (r *Run) Diagram() template.HTML {
	var m markup
	if r.account.Graph == nil {
		m.add(`<p class="r-legend">The evidence holds no graph: it was erased, or the run never started.</p>`)
		return m.html()
	}
	st := &stage{run: &r.account.Run}
	s := st.whole(r.account.Graph, "")
	if st.full() {
		m.add(`<p class="r-legend">The graph is too large to draw: it has over %d nodes or %d routes.</p>`, maxBoxes, maxArrows)
		return m.html()
	}
	s.arrange()
	const margin = 4
	w, h := s.w+2*margin, s.h+2*margin
	frame := template.HTML(`class="r-fit"`)
	if w > widestFit {
		frame = `class="r-scroll" tabindex="0"`
	}
	m.add(`<figure class="r-diagram"><div %s><svg role="img" aria-label="The graph %s, with the path taken" width="%.0f" height="%.0f" viewBox="0 0 %.0f %.0f">`,
		frame, r.account.Graph.Name, w, h, w, h)
	s.draw(&m, margin, margin)
	m.add(`</svg></div><figcaption class="r-legend">The run took the heavy arrows. Dashed arrows lead to handlers, and hexagons are gates.</figcaption></figure>`)
	return m.html()
}

func (s *scene) draw(m *markup, x, y float64) {
	m.add(`<g transform="translate(%.1f %.1f)">`, x, y)
	// The path taken goes on top.
	slices.SortStableFunc(s.arrows, func(a, b *arrow) int { return cmp.Compare(a.taken, b.taken) })
	for _, a := range s.arrows {
		a.draw(m)
	}
	for _, b := range s.boxes {
		b.draw(m)
	}
	m.add("</g>\n")
}

func (b *box) draw(m *markup) {
	left, right, half := b.x-b.w/2, b.x+b.w/2, b.h/2
	class := "r-box r-" + string(cmp.Or(b.tone, "unvisited"))
	if b.inner != nil {
		class += " r-group"
	}
	m.add(`<g class="%s"><title>%s</title>`, class, strings.TrimSpace(b.name+" "+b.caption))
	switch b.shape {
	case terminal:
		m.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="%.1f"/>`, left, b.y, b.w, b.h, half)
		m.add(`<text x="%.1f" y="%.1f">%s</text>`, b.x, b.y+16, b.name)
	case gate:
		m.add(`<path d="M%.1f %.1fl%.1f %.1fH%.1fl%.1f %.1fl%.1f %.1fH%.1fz"/>`,
			left, b.y+half, padding, -half, right-padding, padding, half, -padding, half, left+padding)
	default:
		m.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="7"/>`, left, b.y, b.w, b.h)
	}
	if b.shape != terminal {
		m.add(`<text class="r-name" x="%.1f" y="%.1f">%s</text><text x="%.1f" y="%.1f">%s</text>`, b.x, b.y+19, fit(b.name), b.x, b.y+34, fit(b.caption))
	}
	m.add("</g>\n")
	if b.inner != nil {
		b.inner.draw(m, b.x-b.inner.w/2, b.y+boxHeight)
	}
	if a := b.loop; a != nil {
		y := b.y + boxHeight/2
		if b.shape == gate {
			right -= padding * 10 / half
		}
		m.add(`<g class="%s"><title>%s</title><path class="r-line" d="M%.1f %.1fc%.1f 0 %.1f -20 6 -20"/><path class="r-tip" d="M%.1f %.1fl8 -4.5v9z"/>`,
			a.class(), a.label(), right, y+10, loopReach+4, loopReach+4, right, y-10)
		m.add(`<text x="%.1f" y="%.1f">%s</text></g>`, b.x+b.w/2+loopReach+textWidth(a.label(), smallChar)/2, y+4, fit(a.label()))
	}
}

func (a *arrow) class() string {
	class := "r-arrow"
	if a.taken > 0 {
		class += " r-taken"
	}
	if a.handler {
		class += " r-handler"
	}
	return class
}

func (a *arrow) draw(m *markup) {
	const tip = 7.0
	last := len(a.way) - 1
	top, bottom := a.way[0], a.way[last]
	from, to := top.port(top.below, a.way[1]), bottom.port(bottom.above, a.way[last-1])
	startY, endY := top.y+top.h, bottom.y-tip
	head := fmt.Sprintf("M%.1f %.1fl-4.5 -8h9z", to, bottom.y)
	if a.back {
		head = fmt.Sprintf("M%.1f %.1fl-4.5 8h9z", from, startY)
		startY, endY = startY+tip, bottom.y
	}
	var line strings.Builder
	x, y := from, max(startY, top.floor)
	fmt.Fprintf(&line, "M%.1f %.1fV%.1f", x, startY, y)
	curve := func(toX, toY float64) {
		fmt.Fprintf(&line, "C%.1f %.1f %.1f %.1f %.1f %.1f", x, (y+toY)/2, toX, (y+toY)/2, toX, toY)
		x, y = toX, toY
	}
	for _, point := range a.way[1:last] {
		// An empty row between nodes is room to bend in.
		if point.rank%2 == 1 && point.h == 0 {
			continue
		}
		curve(point.x, point.y)
		y = point.floor
		fmt.Fprintf(&line, "V%.1f", y)
	}
	curve(to, endY)
	m.add(`<g class="%s"><title>%s</title><path class="r-line" d="%s"/><path class="r-tip" d="%s"/>`,
		a.class(), strings.TrimSpace(a.from.name+" → "+a.to.name+" "+a.label()), line.String(), head)
	for _, point := range a.way[1:last] {
		if point.name != "" {
			m.add(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" rx="4"/><text x="%.1f" y="%.1f">%s</text>`,
				point.x-point.w/2, point.y, point.w, point.h, point.x, point.y+13, fit(point.name))
		}
	}
	m.add("</g>\n")
}

// port is where the arrow through next meets b. Arrows share an edge in the order in which they fan out.
func (b *box) port(neighbours []*box, next *box) float64 {
	before := 0
	for _, n := range neighbours {
		if n.x < next.x {
			before++
		}
	}
	count := float64(len(neighbours))
	return b.x + (float64(before)-(count-1)/2)*min(36, (b.w-2*padding)/count)
}

// fit shortens text to what a box or a label holds.
func fit(text string) string { return escape.Brief(text, longest) }

func textWidth(text string, char float64) (w float64) {
	for _, r := range fit(text) {
		if w += char; width.LookupRune(r).Kind() == width.EastAsianWide {
			w += char
		}
	}
	return w
}
