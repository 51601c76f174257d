package redact

import "strings"

// afterCard takes the expiry date and the security code that follow a card's number with no word, or a word that only that explains.
func (f *finder) afterCard(i int) {
	text := f.text
	for dated := false; ; dated = true {
		start := i
		for i < start+4 && oneOf(at(text, i), " ,;|/(\t\r\n") {
			i++
		}
		if end := letter.skip(text, i); hasFold(text, i, "exp") || dated && (hasFold(text, i, "cid") || hasFold(text, i, "code")) {
			i, _ = pastFillers(text, end)
		}
		if dated {
			f.securityCode(i)
			return
		}
		end := expiryEnd(text, i)
		if end == 0 {
			return
		}
		f.addPersonal(i, end, kindCard)
		i = end
	}
}

// expiryEnd returns the end of a month and a year, with no day, or 0.
func expiryEnd(text string, i int) int {
	end := digit.skip(text, i)
	if month := monthEnd(text, i); month > 0 {
		end = month
	} else if end == i || end > i+2 || value(text[i:end]) > 12 || !oneOf(at(text, blank.skip(text, end)), "/-|") {
		return 0
	}
	year := end
	for year < end+3 && oneOf(at(text, year), " /-|") {
		year++
	}
	stop := digit.skip(text, year)
	if size := stop - year; size != 4 && (size != 2 || !digit.has(text[i])) || !endsAt(text, stop) || at(text, stop) == '/' && digit.has(at(text, stop+1)) {
		return 0
	}
	return stop
}

// nearCard reports whether the text around i speaks of a card.
func (f *finder) nearCard(i int) bool {
	if f.cardEnd > 0 && i-f.cardEnd < 120 {
		return true
	}
	near := f.text[max(i-120, 0):min(i+60, len(f.text))]
	for j := 0; j < len(near); j++ {
		end := letter.skip(near, j)
		if w := near[j:end]; meaningOf(w) == cardNoun || len(w) == 3 && hasFold(w, 0, "cv") {
			return true
		}
		j = end
	}
	return false
}

// expires starts at a word such as "expiry". Offers and passports expire too.
func (f *finder) expires(start, end int) {
	if f.personal&cards == 0 {
		return
	}
	i, _ := pastFillers(f.text, letter.skip(f.text, end-1))
	if stop := expiryEnd(f.text, i); stop > 0 && (f.nearCard(start) || strings.IndexByte(f.text[max(start-24, 0):start], holeByte) >= 0) {
		f.addPersonal(i, stop, kindCard)
	}
}

// cardCode starts at a word such as "CVV".
func (f *finder) cardCode(start, end int) {
	if f.personal&cards == 0 || letter.has(at(f.text, end)) {
		return
	}
	if at(f.text, end) == '2' && !digit.has(at(f.text, end+1)) {
		end++
	}
	i, _ := pastFillers(f.text, end)
	if c := f.text[start] | 0x20; digit.has(at(f.text, i)) && (c == 's' || hasFold(f.text, start, "card") || c == 'c' && f.text[start+1]|0x20 == 'v' || f.nearCard(start)) {
		f.securityCode(i)
	}
}

func (f *finder) securityCode(i int) {
	if end := digit.skip(f.text, i); f.personal&cards != 0 && (end == i+3 || end == i+4) && endsAt(f.text, end) &&
		(at(f.text, end) != ' ' || !digit.has(at(f.text, end+1))) {
		f.addPersonal(i, end, kindCard)
	}
}

// ticketedCard takes the number at text[i:end] of an airline's "CCVI4111111111111111/0927".
func (f *finder) ticketedCard(i, end int) {
	text := f.text
	if length, valid := luhn(text[i:end]); !valid || !isIssued(value(text[i:i+4]), length) || word.has(at(text, end)) {
		return
	}
	switch strings.TrimPrefix(text[alnum.back(text, i, i-5):i], "CC") {
	case "VI", "CA", "MC", "AX", "DC", "DS", "JC":
		f.addPersonal(i, end, kindCard)
		if at(text, end) == '/' && digit.skip(text, end+1) == end+5 {
			f.addPersonal(end+1, end+5, kindCard)
		}
	}
}
