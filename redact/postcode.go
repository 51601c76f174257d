package redact

import "strings"

// postcodeForms has 9 for a digit and A for a capital. A form comes before any that it starts with.
var postcodeForms = []string{
	"AA9A 9AA", "AA99 9AA", "AA9 9AA", "A9A 9AA", "A99 9AA", "A9 9AA", "A9A 9A9", // Britain and Canada, which need no street
	"AA99AA", "AA999AA", "A9A9A9", "A9A9AA", "A99AA", "A999AA", "AA9A9AA", "A99 A9A9", "A99 AA99", "A99 A999", "A99 A99A", "A99 AA9A", "A99 AAA9",
	"99999-9999", "99999-999", "9999-999", "999-9999", "99-999", "999 99", "9999 AA",
	"999999", "99999", "9999",
}

const distinctForms = 7

func postcodeEnd(text string, i int) int { return formEnd(text, i, postcodeForms) }

func formEnd(text string, i int, forms []string) int {
next:
	for _, form := range forms {
		for j := range len(form) {
			switch c := at(text, i+j); form[j] {
			case '9':
				if !digit.has(c) {
					continue next
				}
			case 'A':
				if !upper.has(c) {
					continue next
				}
			default:
				if c != form[j] {
					continue next
				}
			}
		}
		if end := i + len(form); endsAt(text, end) && !oneOf(at(text, end), "/:%") {
			return end
		}
	}
	return 0
}

// postcodeAlone starts at the first digit of a British or Canadian postcode, which names a few houses.
func (f *finder) postcodeAlone(first int) {
	start := upper.back(f.text, first, first-2)
	if start == first || !startsWord(f.text, start) {
		return
	}
	// No postcode has these letters at its end, and "M2 8GB" is a computer.
	if end := formEnd(f.text, start, postcodeForms[:distinctForms]); end > 0 && !strings.ContainsAny(f.text[end-2:end], "CIKMOV") &&
		f.text[end-2:end] != "GB" && f.text[end-2:end] != "TB" && !inHexDump(f.text, start, end) {
		f.addPersonal(f.premisesBefore(start, 5), end, kindAddress)
	}
}

// inHexDump reports whether text[start:end] and a word beside it are all hexadecimal.
func inHexDump(text string, start, end int) bool {
	before, after := text[alnum.back(text, max(start-1, 0), start-9):max(start-1, 0)], text[min(end+1, len(text)):alnum.skip(text, min(end+1, len(text)))]
	isHex := func(w string) bool { return len(w) > 1 && (digit | upperHex | blank).all(w) }
	return isHex(text[start:end]) && (at(text, start-1) == ' ' && isHex(before) || at(text, end) == ' ' && isHex(after))
}

// postcode takes one of any form, and in any case, where a word has announced it.
func (f *finder) postcode(i int) {
	if end := postcodeEnd(capitals(f.text[i:min(i+12, len(f.text))]), 0); end > 4 && f.personal&addresses != 0 {
		f.addPersonal(i, i+end, kindAddress)
	}
}

var states = byWord(map[bool]string{true: "al ak az ar ca co ct de dc fl ga hi id il in ia ks ky la me md ma mi mn ms mo mt ne nv nh nj nm ny " +
	"nc nd oh ok or pa pr ri sc sd tn tx ut vt va wa wv wi wy aa ae ap"})

// townAndZip takes "Springfield, IL 62704", or the forces' "APO AE 09012", from its first digit.
func (f *finder) townAndZip(first int) {
	text := f.text
	if first < 6 || digit.skip(text, first) != first+5 || text[first-1] != ' ' || text[first-4] != ' ' || !upper.all(text[first-3:first-1]) ||
		!lookUp(states, text[first-3:first-1]) {
		return
	}
	end, stop := postcodeEnd(text, first), first-4
	if text[stop-1] == ',' {
		stop--
	} else if !strings.HasSuffix(text[:stop], "PO") {
		return
	}
	if start := wordBefore(text, stop); end > 0 && start < stop && isCapital(text, start) && text[first-3:first-1] != "ID" {
		if i := wordBefore(text, max(start-1, 0)); at(text, start-1) == ' ' && i < start-1 && isCapital(text, i) {
			start = i
		}
		f.addPersonal(start, end, kindAddress)
	}
}

// postBox starts at the word "box".
func (f *finder) postBox(start, number int) {
	text := f.text
	end := digit.skip(text, number)
	if f.personal&addresses == 0 || end == number {
		return
	}
	for _, opener := range []string{"po ", "p.o. ", "p. o. ", "p.o ", "post office ", "gpo "} {
		if i := start - len(opener); hasFold(text, i, opener) && startsWord(text, i) {
			f.takeAddress(i, end, sure)
			return
		}
	}
	// "PSC 1234, Box 5678"
	stop := (^alnum).back(text, start, start-2)
	if i := digit.back(text, stop, stop-5); i < stop && (hasFold(text, i-4, "psc ") || hasFold(text, i-5, "unit ")) {
		f.takeAddress(wordBefore(text, i-1), end, sure)
	}
}
