package person

// margin is how many tokens on either side of a word its features read.
const margin = 8

// candidate reports whether a token is worth scoring. Most words in lower case are not.
func (t *token) candidate() bool {
	e := t.entry
	switch {
	case t.shape < lower:
		return false
	case t.shape == capitals && t.end-t.start <= 3:
		return e.Level(First)+e.Level(Last) > 0 && e.group() != Function
	case t.shape > lower:
		return e.group() != Function || e.Level(First) > 1 || t.shape == initial
	case e&Common == 0:
		return t.end-t.start > 1 && e.group() != Function
	}
	return e.Level(First) > 1 && e.group() != Function || e.Level(Last) > 1 && e.Level(Frequent) == 0
}

// follows reports whether only what can lie inside a name divides t from the token before it.
func (t *token) follows(p *token) bool {
	return t.gap == space || t.gap == '-' || p.shape == initial && (t.gap == dotSpace || t.gap == '.')
}

// inRun reports whether t can be part of a run of capitalised words.
func (t *token) inRun() bool {
	g := t.entry.group()
	return t.shape > lower && g != Title && (g != Function || t.candidate()) || t.shape == lower && g == Particle
}

// fine is all that is known of a word but its letters.
func (t *token) fine() uint32 { return uint32(t.shape)<<16 | uint32(t.entry%Likeness) }

// coarse sorts words into so few classes that pairs and triples of them can be learnt.
func (t *token) coarse() uint32 {
	e, class := t.entry, uint32(0)
	first, last := e.Level(First), e.Level(Last)
	ordinary := e&Common != 0 && (e.Level(Frequent) > 0 || e&SeenLower != 0)
	switch {
	case e.group() != 0:
		class = 16 + uint32(e.group()/Group)
	case ordinary && first > 1:
		class = 1
	case ordinary && last > 0:
		class = 2
	case ordinary:
		class = 3
	case e&Brand != 0 && first < 2:
		class = 4
	case first > 1:
		class = 5
	case e&Place != 0 && last < 2:
		class = 6
	case first > 0:
		class = 7
	case last > 0:
		class = 8
	case e&Common != 0:
		class = 9
	case e%Likeness != 0:
		class = 10
	}
	return class<<3 | uint32(t.shape)
}

// opens reports whether a capital here may only mark the start of a sentence or a line.
func opens(p, t *token) uint32 {
	for gap := t.gap; gap != 0; gap >>= 8 {
		switch byte(gap) {
		case '.', '!', '?', '\n', ':', '"', '/', '|', '*':
			return 1
		}
	}
	if p.shape == edge {
		return 1
	}
	return 0
}

// features collects the numbers of weights.
type features struct {
	list [96]uint32
	n    uint32
}

func (f *features) add(kind, a, b uint32) {
	h := (uint64(a)<<32 | uint64(b)) * 0x9E3779B97F4A7C15
	h = (h ^ h>>29 + uint64(kind)*0xD6E8FEB86659FD93) * 0xBF58476D1CE4E5B9
	f.list[f.n] = uint32(h >> (64 - featureBits))
	f.n++
}

func mix(a, b uint32) uint32 { return a*0x01000193 + b*0x9E3779B1 + a>>15 }

// describe lists the features of tokens[i], which has a margin on both sides. The first few name the word itself.
func (f *features) describe(text string, tokens []token, i int) {
	pp, p, t, n, nn := &tokens[i-2], &tokens[i-1], &tokens[i], &tokens[i+1], &tokens[i+2]
	s, e, c, open := uint32(t.shape), t.entry, t.coarse(), opens(p, t)
	f.n = 0
	f.add(0, t.word, 0)
	f.add(1, t.word, s)
	f.add(2, t.word, p.coarse())
	f.add(3, t.word, n.coarse())

	capitalised := uint32(0)
	for _, near := range tokens[i-4 : i+5] {
		switch {
		case near.shape == lower:
			capitalised += 1 << 8
		case near.shape > lower:
			capitalised++
		}
	}
	f.add(4, s, open)
	f.add(5, min(capitalised&0xFF, 5)<<8|min(capitalised>>8, 3), c)
	f.add(6, t.fine(), 0)
	f.add(7, c, open)
	f.add(8, s, uint32(e&(3*First|3*Last)))
	f.add(9, s, uint32(e&(Common|Proper|3*Frequent|Spoken|SeenLower)))
	f.add(10, s, uint32(e&(3*First|Common|SeenLower|Place|Brand)))
	f.add(11, s, uint32(e&(3*Last|Common|Proper|Place|Brand)))
	f.spelling(text[t.start:t.end], t)
	f.usage(pp, p, t, n, nn)

	before, after := mix(p.word, t.gap), mix(n.word, n.gap)
	pc, nc := mix(p.coarse(), t.gap), mix(n.coarse(), n.gap)
	f.add(20, before, s)
	f.add(21, after, s)
	f.add(22, before, c)
	f.add(23, after, c)
	f.add(24, before, pp.word)
	f.add(25, after, nn.word)
	f.add(26, pp.word, p.coarse())
	f.add(27, nn.word, n.coarse())
	f.add(28, p.fine(), t.gap)
	f.add(29, n.fine(), n.gap)
	f.add(30, pc, c)
	f.add(31, nc, c)
	f.add(32, mix(pc, c), nc)
	f.add(33, mix(t.gap, n.gap), s)
	f.add(34, mix(pp.coarse(), p.gap), pc)
	f.add(35, mix(nn.coarse(), nn.gap), nc)
	f.add(36, before, nc)
	if t.shape > lower {
		f.run(tokens, i)
	}
}

// Identity is how many features of a word, from the first on, name the word itself.
const Identity = 4

// spelling describes the letters of a word, which say most of one that no dictionary has.
func (f *features) spelling(word string, t *token) {
	known := uint32(t.entry & Common)
	f.add(12, uint32(min(len(word), 12)), uint32(t.shape)<<1|known)
	if t.accented {
		f.add(13, known, 0)
	}
	var tail uint32
	for n := 1; n <= min(len(word), 4); n++ {
		if tail = tail<<8 | uint32(word[len(word)-n]|0x20); n > 1 {
			f.add(14, tail, known)
		}
	}
	if known == 0 {
		gram := uint32('^')
		for j := range min(len(word), 12) {
			if gram = (gram<<8 | uint32(word[j]|0x20)) & 0xFFFFFF; j > 0 {
				f.add(15, gram, 0)
			}
		}
	}
}

// usage describes how a word and its neighbours are used in text at large.
func (f *features) usage(pp, p, t, n, nn *token) {
	s, like := uint32(t.shape), t.entry.likeness()
	f.add(60, like, s)
	f.add(61, like, t.coarse())
	f.add(62, like<<8|p.entry.likeness(), mix(uint32(p.shape)<<4|s, t.gap))
	f.add(63, like<<8|n.entry.likeness(), mix(uint32(n.shape)<<4|s, n.gap))
	f.add(64, t.entry.cluster(), s)
	f.add(65, p.entry.cluster(), mix(uint32(p.shape), t.gap))
	f.add(66, n.entry.cluster(), mix(uint32(n.shape), n.gap))
	f.add(67, pp.entry.cluster(), uint32(pp.shape))
	f.add(68, nn.entry.cluster(), uint32(nn.shape))
}

// run describes the capitalised words that tokens[i] stands among: "Morgan" is no name in "Morgan Street Bakery".
func (f *features) run(tokens []token, i int) {
	a, b := i, i
	for a > i-4 && tokens[a].follows(&tokens[a-1]) && tokens[a-1].inRun() {
		a--
	}
	for b < i+4 && tokens[b+1].follows(&tokens[b]) && tokens[b+1].inRun() {
		b++
	}
	var pattern, ordinary uint32
	for j := a; j <= b; j++ {
		pattern = mix(pattern, tokens[j].coarse())
		if e := tokens[j].entry; j != i && e&Common != 0 && e.Level(First)+e.Level(Last) == 0 {
			ordinary |= 1 << min(max(j-i+1, 0), 2)
		}
	}
	first, last, p, n := &tokens[a], &tokens[b], &tokens[a-1], &tokens[b+1]
	size, place := uint32(min(b-a, 3)), uint32(i-a)<<4|uint32(b-i)
	before, after := mix(p.word, first.gap), mix(n.word, n.gap)
	f.add(40, pattern, place)
	f.add(41, place, ordinary)
	f.add(42, before, 0)
	f.add(43, after, 0)
	f.add(44, before, tokens[a-2].word)
	f.add(45, after, tokens[b+2].word)
	f.add(46, mix(p.coarse(), first.gap), size)
	f.add(47, mix(n.coarse(), n.gap), size)
	f.add(48, mix(p.coarse(), first.gap), mix(tokens[a-2].coarse(), p.gap))
	f.add(49, mix(n.coarse(), n.gap), mix(tokens[b+2].coarse(), tokens[b+2].gap))
	f.add(50, mix(first.gap, n.gap), size)
	f.add(57, p.entry.cluster(), first.gap)
	f.add(58, n.entry.cluster(), n.gap)
	if b > i {
		f.add(51, last.word, 0)
		f.add(52, last.coarse(), tokens[i].coarse())
		f.add(55, last.entry.likeness(), tokens[i].entry.likeness())
		f.add(70, last.entry.cluster(), 0)
	}
	if a < i {
		f.add(53, first.word, 0)
		f.add(54, first.coarse(), tokens[i].coarse())
		f.add(56, first.entry.likeness(), tokens[i].entry.likeness())
		f.add(71, first.entry.cluster(), 0)
	}
}
