package redact

import "strings"

// fillers may stand between a word such as "born" or "account" and the value that it announces.
var fillers = byWord(map[bool]string{true: "is was are s on the in of at as it to be being reads listed recorded given my his her their your " +
	"number numbers no num nr nbr code date day dd mm yy yyyy new now am transit value has have been changed updated should actually " +
	"for record card back"})

// alternatives join a value to another of its kind: "from … to …", "…, not …".
var alternatives = byWord(map[bool]string{true: "to and or not"})

// pastFillers returns where the value may start that a word ending at i announces, and how many words came between.
func pastFillers(text string, i int) (_, words int) {
	for limit := min(i+64, len(text)); i < limit; {
		if c := text[i]; c == '\\' && oneOf(at(text, i+1), `nrt"`) {
			i += 2
		} else if r := wideDash(text[i:]) + wideSpace(text[i:]); c >= 0x80 && r > 0 {
			i += r
		} else if c == '\n' && at(text, i+1) == '\n' || c == '.' && i >= 4 && lower.all(text[i-4:i]) && !hasFold(text, i-4, "acct") {
			break
		} else if next := (blank).skip(text, i+1+strings.Count(text[i:min(i+2, len(text))], ",")); c == holeByte && lookUp(alternatives, text[next:letter.skip(text, next)]) {
			i = letter.skip(text, next)
		} else if (space | quote).has(c) || oneOf(c, ":=#*.,-_()/|?") {
			i++
		} else if end := letter.skip(text, i); lookUp(fillers, text[i:end]) || words > 0 && text[i:end] == "from" {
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
