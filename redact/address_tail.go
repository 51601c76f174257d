package redact

// A tail is what follows a street: flats, a town, a region and a postcode.
type tail struct {
	end, unitEnd int
	unit, coded  bool
	home         bool // the unit is one that only buildings have
	codeFirst    bool // the postcode comes before the town
}

// readTail reads up to a postcode. Without one, it takes only a town on the same line.
func readTail(text string, i int) tail {
	t := tail{end: i}
	places, sameLine := 0, true
	for range 9 {
		start, broken := pastSeparator(text, i)
		if start == i {
			break
		}
		sameLine = sameLine && !broken
		if end := unitEnd(text, start); end > 0 && places == 0 {
			t.end, t.unitEnd, t.unit, t.home, i = end, end, true, t.home || isHome(text, start), end
			continue
		}
		if end := postcodeEnd(text, start); end > 0 {
			town := townEnd(text, end+1)
			switch named := at(text, end) == ' ' && town > 0 && digit.has(text[start]); {
			case places == 0 && named:
				t.end, t.coded, t.codeFirst = town, true, true
			case places > 0 && (end-start > 4 || !isYear(text, group{start: start, size: 4})), !digit.all(text[start:end]):
				t.end, t.coded = end, true
			case end-start >= 5 && text[i] == ',':
				t.end = end
			}
			break
		}
		end := townEnd(text, start)
		if end == 0 || at(text, end) == ':' || places == 4 {
			break
		}
		if places++; sameLine && text[start-2] == ',' && (places == 1 || places == 2 && end-start == 2) && !oneOf(at(text, end), "'") && end-start > 1 {
			t.end = end
		}
		if hasFold(text, start, "co. ") || hasFold(text, start, "county ") {
			t.end = end
		}
		i = end
	}
	return t
}

// pastSeparator passes what divides the parts of an address, and reports whether that has a line break.
func pastSeparator(text string, i int) (_ int, broken bool) {
	start := i
	if at(text, i) == '.' && (oneOf(at(text, i+1), ",\n") || unitEnd(text, min(i+2, len(text))) > 0) {
		i++
	}
	for i < start+12 {
		switch c := at(text, i); {
		case c == ' ' || c == ',' || c == '\r', c == '>' && broken: // quoted in a reply
			i++
		case c == '\n' && !broken:
			i, broken = i+1, true
		case c == '\\' && at(text, i+1) == 'n' && !broken:
			i, broken = i+2, true
		case hasFold(text, i, "<br>") && !broken:
			i, broken = i+4, true
		default:
			return i, broken
		}
	}
	return i, broken
}

// townEnd returns the end of up to three capitalised words, or 0.
func townEnd(text string, i int) (end int) {
	for words := 0; words < 4 && i < len(text); words++ {
		stop := placeEnd(text, i)
		w := text[i:stop]
		if stop == i || word.has(at(text, stop)) || lookUp(months, w) || len(w) > 2 && lookUp(streetWords, w) == noStreet && w != "New" && w != "NEW" {
			break
		}
		if isCapital(text, i) {
			end = stop
		} else if words == 0 || !isParticle(w) {
			break
		}
		if (w == "St" || w == "Co") && at(text, stop) == '.' {
			stop++
		}
		if i = stop + 1; at(text, stop) != ' ' {
			break
		}
	}
	return end
}
