package report

import (
	"cmp"
	"slices"
)

// Distances, in pixels.
const (
	boxHeight   = 44.0
	pillHeight  = 24.0
	labelHeight = 18.0
	rowGap      = 22.0
	columnGap   = 20.0
	padding     = 14.0
	loopReach   = 26.0
)

// arrange lays a scene out in rows, after Sugiyama. Nodes take the even rows. An arrow
// has a waypoint in every row that it crosses, so that it runs through no node,
// and one of its waypoints is as wide as its label.
func (s *scene) arrange() {
	for _, b := range s.boxes {
		b.measure()
	}
	s.arrows = slices.DeleteFunc(s.arrows, func(a *arrow) bool {
		if a.from == a.to {
			a.from.loop = a
		}
		return a.from == a.to
	})
	s.rank()
	rows := s.rows()
	for range 4 {
		untangle(rows)
	}
	for range 12 {
		for _, row := range rows {
			align(row)
		}
		for _, row := range slices.Backward(rows) {
			align(row)
		}
	}
	s.frame(rows)
}

func (b *box) measure() {
	b.w, b.h = max(96, textWidth(b.name, nameChar)+2*padding, textWidth(b.caption, smallChar)+2*padding), boxHeight
	switch {
	case b.shape == terminal:
		b.w, b.h = 60, pillHeight
	case b.shape == gate:
		b.w += padding
	case b.inner != nil:
		b.inner.arrange()
		b.w, b.h = max(b.w, b.inner.w+2*padding), boxHeight+b.inner.h+padding
	}
}

// left and right are the room that a box needs on either side of its centre.
func (b *box) left() float64 { return b.w / 2 }

func (b *box) right() float64 {
	if b.loop == nil {
		return b.w / 2
	}
	return b.w/2 + loopReach + textWidth(b.loop.label(), smallChar)
}

// rank puts each node below all that lead to it, leaving aside the arrows that close loops.
func (s *scene) rank() {
	out := map[*box][]*arrow{}
	for _, a := range s.arrows {
		out[a.from] = append(out[a.from], a)
	}
	var finished []*box
	seen, open := map[*box]bool{}, map[*box]bool{}
	var visit func(*box)
	visit = func(b *box) {
		if seen[b] {
			return
		}
		seen[b], open[b] = true, true
		for _, a := range out[b] {
			a.back = open[a.to]
			visit(a.to)
		}
		open[b], finished = false, append(finished, b)
	}
	for _, b := range s.boxes {
		visit(b)
	}
	for _, b := range slices.Backward(finished) {
		for _, a := range out[b] {
			if !a.back {
				a.to.rank = max(a.to.rank, b.rank+2)
			}
		}
	}
}

func (s *scene) rows() [][]*box {
	var rows [][]*box
	put := func(b *box) {
		for len(rows) <= b.rank {
			rows = append(rows, nil)
		}
		b.x, rows[b.rank] = float64(len(rows[b.rank])), append(rows[b.rank], b)
	}
	for _, b := range s.boxes {
		put(b)
	}
	for _, a := range s.arrows {
		top, bottom, labelled := a.from, a.to, a.from.rank+1
		if a.back {
			top, bottom, labelled = a.to, a.from, a.from.rank-1
		}
		a.way = []*box{top}
		for rank := top.rank + 1; rank < bottom.rank; rank++ {
			point := &box{rank: rank}
			if label := a.label(); rank == labelled && label != "" {
				point.name, point.w, point.h = label, textWidth(label, smallChar)+8, labelHeight
			}
			put(point)
			a.way = append(a.way, point)
		}
		a.way = append(a.way, bottom)
		for i, b := range a.way[1:] {
			a.way[i].below, b.above = append(a.way[i].below, b), append(b.above, a.way[i])
		}
	}
	return rows
}

// untangle orders each row by where its neighbours are, down and then up. Until rows are aligned, x is a place in a row.
func untangle(rows [][]*box) {
	order := func(row []*box, neighbours func(*box) []*box) {
		for _, b := range row {
			b.x = middle(b, neighbours(b))
		}
		slices.SortStableFunc(row, func(a, b *box) int { return cmp.Compare(a.x, b.x) })
		for i, b := range row {
			b.x = float64(i)
		}
	}
	for _, row := range slices.Backward(rows) {
		order(row, func(b *box) []*box { return b.below })
	}
	for _, row := range rows {
		order(row, func(b *box) []*box { return b.above })
	}
}

func middle(b *box, neighbours []*box) float64 {
	if len(neighbours) == 0 {
		return b.x
	}
	sum := 0.0
	for _, n := range neighbours {
		sum += n.x
	}
	return sum / float64(len(neighbours))
}

// align moves a row's boxes as near to their neighbours as they can get without overlapping.
// Boxes that would overlap move as one group, to the mean of what each wants.
func align(row []*box) {
	type group struct{ sum, count float64 }
	var groups []group
	offsets := make([]float64, len(row))
	for i, b := range row {
		if i > 0 {
			offsets[i] = offsets[i-1] + row[i-1].right() + columnGap + b.left()
		}
		g := group{middle(b, slices.Concat(b.above, b.below)) - offsets[i], 1}
		for n := len(groups) - 1; n >= 0 && groups[n].sum/groups[n].count > g.sum/g.count; n-- {
			g, groups = group{g.sum + groups[n].sum, g.count + groups[n].count}, groups[:n]
		}
		groups = append(groups, g)
	}
	i := 0
	for _, g := range groups {
		for range int(g.count) {
			row[i].x = g.sum/g.count + offsets[i]
			i++
		}
	}
}

// frame stacks the rows, moves the scene to the origin and takes its size.
func (s *scene) frame(rows [][]*box) {
	all := slices.Concat(rows...)
	left := all[0].x
	for _, b := range all {
		left = min(left, b.x-b.left())
	}
	for _, row := range rows {
		height := 0.0
		for _, b := range row {
			b.x, b.y, height = b.x-left, s.h, max(height, b.h)
			s.w = max(s.w, b.x+b.right())
		}
		for _, b := range row {
			if b.floor = s.h + height; b.shape == waypoint {
				b.h = height
			}
		}
		// Branches that stand one above another have an empty row between them.
		if len(row) > 0 {
			s.h += height + rowGap
		}
	}
	s.h -= rowGap
}
