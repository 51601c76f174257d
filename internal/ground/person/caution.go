package person

import "strings"

// ruledOut is so much caution that only a listed name is worth scoring.
const ruledOut = 8 * Scale

// caution is what to take off the score of a word in code, or of a caption.
func (w *window) caution(i int) int {
	t, n, p := &w.tokens[i], &w.tokens[i+1], &w.tokens[i-1]
	before, after := t.follows(p) && p.inRun(), n.follows(t) && n.inRun()
	paired := t.shape == title && (before || after)
	listed := t.listed() || before && (p.entry.Level(First) > 0 || p.shape == initial) || after && n.listed() && n.entry&Common == 0
	// Code has endless short words that look like names, and no training text is like it.
	switch inCode := t.line&source != 0 || symbols(w.tokens[i-margin:i+margin]) > 2; {
	case inCode && t.shape != title, t.line&source != 0 && !listed, isTag(t, n):
		return ruledOut
	case t.line&source != 0 && !paired:
		return 6 * Scale
	case t.entry&Common != 0 && t.entry.Level(First) < 3 && !paired && opens(p, t) == 1 && isCaption(n.gap):
		return 4 * Scale
	case inCode && !paired, t.shape == capitals && !listed:
		return 2 * Scale
	case t.shape == lower && !t.listed() && p.entry.Level(First) == 0:
		return Scale // more often a command or a slip of the finger
	}
	return 0
}

func (t *token) listed() bool { return t.entry&(3*First|3*Last) != 0 }

// isTag knows </name>, <li> and <dom-module>, and leaves <marta>, who may be speaking in a chat.
func isTag(t, n *token) bool {
	return t.shape == lower && (uint16(t.gap) == '<'<<8|'/' || byte(t.gap) == '<' && (t.end-t.start < 3 || n.gap == '-'))
}

// isCaption reports whether the marks after a word start with a colon.
func isCaption(gap uint32) bool {
	for gap > 0xFF {
		gap >>= 8
	}
	return gap == ':'
}

func symbols(tokens []token) (n int) {
	for i := range tokens {
		if tokens[i].line&symbol != 0 {
			n++
		}
	}
	return n
}

// isStatement tells an indented line of code from one of a letter, which has no marks but those of prose, and no columns.
func isStatement(rest string) bool {
	rest, _, _ = strings.Cut(rest[:min(len(rest), 120)], "\n")
	rest = strings.TrimSpace(rest)
	return strings.ContainsAny(rest, "={}[]()_*$\t") || strings.Contains(rest, "  ") || rest != "" && (rest[0] >= 'a' || isDigit(rest[len(rest)-1]))
}
