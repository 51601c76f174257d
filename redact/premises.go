package redact

import "strings"

// buildings end the names of houses and blocks.
var buildings = byWord(map[bool]string{true: "house court cottage cottages mansions building buildings lodge manor farm farmhouse barn " +
	"tower towers apartments residence rectory vicarage bungalow villa villas wharf"})

// namesPremises reports whether the last word of a name makes it a building's or a street's.
func namesPremises(name string) bool {
	i := strings.LastIndexByte(name, ' ') + 1
	return i > 0 && (lookUp(buildings, name[i:]) || lookUp(streetWords, name[i:]) == street)
}

// premisesBefore returns the start of the flat, building or street among so many parts of an address before i, or i.
func (f *finder) premisesBefore(i, parts int) int {
	text := f.text
	start := unitBefore(text, i)
	for i = start; parts > 0; parts-- {
		end := i
		for end > max(i-6, 0) && oneOf(text[end-1], ", \r\n>") {
			end--
		}
		if gap := text[end:i]; gap != " " && gap != ", " && strings.Count(gap, "\n") != 1 {
			break
		}
		i = end
		for words, stop := 0, end; words < 4; words++ {
			w := wordBefore(text, stop)
			if w == stop || !isCapital(text, w) || !startsWord(text, w) {
				break
			}
			if i, stop = w, w-1; at(text, stop) != ' ' {
				break
			}
		}
		if i == end || i < f.addressEnd {
			break
		}
		if flat := unitBefore(text, i); flat < i {
			return flat
		}
		if namesPremises(text[i:end]) {
			start = i
		}
	}
	return start
}

// unitBefore returns the start of the "Flat 2, " that ends at start, or start.
func unitBefore(text string, start int) int {
	for i := start - 5; i >= max(start-20, 0); i-- {
		if alnum.has(text[i]) && startsWord(text, i) {
			if end := unitEnd(text, i); end > 0 && end < start && start-end <= 3 && strings.Trim(text[end:start], ", \r\n") == "" {
				return i
			}
		}
	}
	return start
}

// underCaption reports whether i opens a line, just below one such as "Ship to:" or below the name after that.
func underCaption(text string, i int) bool {
	if at(text, blank.back(text, i, i-8)-1) != '\n' {
		return false
	}
	above := strings.ToLower(text[max(i-96, 0):i])
	for _, caption := range [...]string{"bill to", "billed to", "ship to", "deliver to", "sold to", "address:"} {
		if n := strings.LastIndex(above, caption); n >= 0 && strings.Count(above[n:], "\n") <= 3 {
			return true
		}
	}
	return false
}
