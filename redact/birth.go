package redact

import "strings"

// fillers may stand between a word such as "born" or "account" and the value that it announces.
var fillers = byWord(map[bool]string{true: "is was are s on the in of at as it to be being reads listed recorded given my his her their your " +
	"number numbers no num nr nbr code date day dd mm yy yyyy new now am transit value"})

// pastFillers returns where the value may start that a word ending at i announces, and how many words came between.
func pastFillers(text string, i int) (_, words int) {
	for limit := min(i+48, len(text)); i < limit; {
		if c := text[i]; c == '\\' && oneOf(at(text, i+1), `nrt"`) {
			i += 2
		} else if r := wideDash(text[i:]) + wideSpace(text[i:]); c >= 0x80 && r > 0 {
			i += r
		} else if c == '\n' && at(text, i+1) == '\n' || c == '.' && i >= 4 && lower.all(text[i-4:i]) && !hasFold(text, i-4, "acct") {
			break
		} else if (space | quote).has(c) || oneOf(c, ":=#*.,-_()/|?") {
			i++
		} else if end := letter.skip(text, i); lookUp(fillers, text[i:end]) {
			i, words = end, words+1
		} else {
			break
		}
	}
	return i, words
}

// born starts at a word such as "born", "birth" or "DOB".
func (f *finder) born(start, end int) {
	text := f.text
	if f.personal&births == 0 {
		return
	}
	if stop := letter.skip(text, end); stop > end && !hasFold(text[:stop], end, "day") && !hasFold(text[:stop], end, "date") {
		return
	}
	i, _ := pastFillers(text, letter.skip(text, end))
	if f.birthDate(i, len(text), hasFold(text, start, "birthday")) {
		return
	}
	// "born in Leeds on 14 March 1981", "the date of birth of Ms Okonkwo is 14/03/1981"
	if hasFold(text, start, "born in ") || hasFold(text, end, " of ") || hasFold(text, end, " for ") {
		for limit := min(end+64, len(text)); i < limit && !digit.has(text[i]) && !oneOf(text[i], "\n;") && (text[i] != '.' || !lower.all(text[i-3:i])); i++ {
			if hasFold(text, i, " on ") || hasFold(text, i, " is ") {
				if j, _ := pastFillers(text, i); f.birthDate(j, len(text), false) {
					return
				}
			}
		}
	}
	// "14/03/1981 (DOB)"
	for i := start - 8; at(text, start-1) == '(' && i >= max(start-24, 0); i-- {
		if startsWord(text, i) && dateEnd(text, i, false) == start-2 {
			f.addPersonal(i, start-2, kindBirth)
		}
	}
}

// birthDate takes a date at i. If it is certainly one of birth, it may lack its year, or be a count of days or seconds.
func (f *finder) birthDate(i, limit int, certain bool) bool {
	text := f.text[:limit]
	end := dateEnd(text, i, certain)
	if rest := strings.TrimPrefix(text[i:], "-"); end == 0 && certain && len(rest) >= 5 && len(rest) <= 13 && digit.all(rest) {
		end = limit
	}
	if end == 0 || f.personal&births == 0 {
		return false
	}
	f.addPersonal(i, end, kindBirth)
	return true
}

var months = byWord(map[bool]string{true: "january february march april may june july august september october november december " +
	"jan feb mar apr jun jul aug sep sept oct nov dec janvier février mars avril mai juin juillet août septembre octobre novembre décembre " +
	"januar februar märz juni juli oktober dezember enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"})

func monthEnd(text string, i int) int {
	if end := lettersEnd(text, i); lookUp(months, text[i:end]) {
		return end
	}
	return 0
}

// dateEnd returns the end of a day, a month and a year in any order, or 0.
func dateEnd(text string, i int, yearless bool) int {
	var numbers, named, years, end int
	for numbers+named+years < 3 {
		stop := digit.skip(text, i)
		switch size := stop - i; {
		case size == 8 && end == 0 && endsAt(text, stop) && (text[i] == '1' || text[i] == '2' || text[i+4] == '1' || text[i+4] == '2'):
			return stop
		case size == 4 && years == 0 && (text[i] == '1' || text[i] == '2'):
			years++
		case size == 1 || size == 2:
			numbers++
			if hasFold(text, stop, "st") || hasFold(text, stop, "nd") || hasFold(text, stop, "rd") || hasFold(text, stop, "th") || hasFold(text, stop, "er") {
				stop += 2
			}
		case size == 0 && named == 0 && monthEnd(text, i) > 0:
			named, stop = 1, monthEnd(text, i)
		case named == 1 && (yearless || years == 1) && numbers+years == 1:
			return end
		default:
			return 0
		}
		for end, i = stop, stop; i < end+3 && oneOf(at(text, i), " ,./-"); {
			i++
		}
		if i < len(text) {
			i += wideDash(text[i:]) + wideSpace(text[i:])
		}
		if hasFold(text, i, "of ") || hasFold(text, i, "de ") {
			i += 3
		}
	}
	return end
}
