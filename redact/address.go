package redact

import (
	"strings"
	"unicode"
)

// address tries the digits text[first:end] as a house's number, or else as a postcode.
func (f *finder) address(first, end int) {
	text := f.text
	if before := at(text, first-1); oneOf(before, "$£€._-+/%&^<\\[") || oneOf(before, ":,") && digit.has(at(text, first-2)) {
		return
	}
	end = houseEnd(text, end)
	if word.has(at(text, end)) || oneOf(at(text, end), ".,:") && digit.has(at(text, end+1)) {
		return
	}
	if lower.has(at(text, end+1)) && f.lowerAddress(first, end) {
		return
	}
	name := end
	if at(text, end) == ',' && lookUp(openers, text[min(end+2, len(text)):lettersEnd(text, min(end+2, len(text)))]) {
		name++
	}
	if stop, c := streetAfter(text, name); stop > 0 && f.takeAddress(first, stop, c) {
		return
	}
	if at(text, first-1) == ' ' && end-first <= 7 && digit.skip(text, first)-first <= 4 {
		if start, c := streetBefore(text, first); start >= 0 && f.takeAddress(start, end, c) {
			return
		}
	}
	f.townAndZip(first)
}

// lowerAddress takes an address that is typed with no capitals, if it has a postcode or is announced. Its house's number is text[first:end].
func (f *finder) lowerAddress(first, end int) bool {
	text, stop := f.text, end
	for words := 0; words < 2 || lookUp(streetWords, text[lower.back(text, stop, end):stop]) != street; words++ {
		if words == 4 || at(text, stop) != ' ' || !lower.has(at(text, stop+1)) {
			return false
		}
		stop = lower.skip(text, stop+1)
	}
	typed := capitals(text[end:min(stop+64, len(text))])
	if n, c := streetAfter(typed[:stop-end], 0); c != sure || n != stop-end || word.has(at(text, stop)) {
		return false
	}
	if t := readTail(typed, stop-end); t.coded {
		stop = end + t.end
	} else if cued, _ := f.addressCue(first); !cued || strings.HasSuffix(text[:stop], "drive") {
		return false
	}
	f.addPersonal(first, stop, kindAddress)
	f.addressEnd = stop
	return true
}

// vCard starts after the name of the line "ADR;TYPE=home:;;12 Cedar Grove;Bristol;;BS9 1AB;UK".
func (f *finder) vCard(i int) {
	line := f.text[i:lineEnd(f.text[:min(i+256, len(f.text))], i)]
	if _, parts, _ := strings.Cut(line, ":"); f.personal&addresses != 0 && strings.Count(parts, ";") == 6 {
		if address := strings.Trim(parts, ";"); classOf(address)&alnum != 0 {
			end := i + len(strings.TrimRight(line, ";"))
			f.addPersonal(end-len(address), end, kindAddress)
		}
	}
}

// houseEnd passes what may follow the digits of a house's number: 27a, 27-29, 4/12.
func houseEnd(text string, end int) int {
	if stop := digit.skip(text, end+1); oneOf(at(text, end), "-/") && stop > end+1 && stop <= end+5 {
		end = stop
	}
	if letter.has(at(text, end)) && !word.has(at(text, end+1)) {
		end++
	}
	if hasFold(text, end, " bis ") {
		end += len(" bis")
	}
	return end
}

// takeAddress takes the street text[start:end] with what belongs to it on both sides, if it is certain enough.
func (f *finder) takeAddress(start, end int, c certainty) bool {
	text := f.text
	head, t := unitBefore(text, start), readTail(text, end)
	// A bare number before the street is that of the flat or the building.
	bare := digit.back(text, head-1, head-7)
	if at(text, head-1) != ' ' || bare >= head-1 || bare < f.addressEnd || !space.has(at(text, bare-1)) && at(text, bare-1) != '>' {
		bare = head
	}
	if c < sure {
		cued, placed := f.addressCue(bare)
		switch numbered := digit.has(text[start]); {
		case t.coded && (numbered || t.codeFirst || cued || bare < start), t.home, t.unit && (c == likely || numbered && t.end > t.unitEnd), head < start && (numbered || isHome(text, head)),
			cued && (numbered || t.end > end || bare < start):
		case c == likely && (placed || t.end > end || underCaption(text, bare)):
		default:
			return false
		}
	}
	f.addPersonal(min(bare, f.premisesBefore(start, 2)), t.end, kindAddress)
	f.addressEnd = t.end
	return true
}

var addressCues = byWord(map[int]string{
	1: "at to on of from is in",
	2: "address addresses live lives lived living reside resides residing located deliver delivered ship shipped moved",
})

// addressCue reports whether the last few words announce an address, and whether the very last is a preposition.
func (f *finder) addressCue(i int) (cued, placed bool) {
	for words, floor := 0, i-40; words < 3; words++ {
		end := (^(alnum | hole | dot)).back(f.text, i, floor)
		i = letter.back(f.text, end, floor)
		switch lookUp(addressCues, f.text[i:end]) {
		case 2:
			return words > 0 || f.text[i]|0x20 == 'a' && at(f.text, end) == ':', placed
		case 1:
			placed = placed || words == 0
		default:
			if words == 0 || i == end {
				return false, placed
			}
		}
	}
	return false, placed
}

func isHome(text string, i int) bool {
	return hasFold(text, i, "ap") || hasFold(text, i, "suite") || hasFold(text, i, "flat")
}

// unitEnd returns the end of "Apt. 4B" or "#12", or 0.
func unitEnd(text string, i int) int {
	end := letter.skip(text, i)
	if n := digit.skip(text, i); n > i && n <= i+2 && hasFold(text, n+2, " floor") {
		return n + 2 + len(" floor")
	}
	if n := digit.skip(text, i); n > i && n <= i+2 && strings.HasPrefix(text[n:], "º") { // a Spanish floor, and its door
		if end = n + len("º"); at(text, end) == ' ' && upper.has(at(text, end+1)) && !word.has(at(text, end+2)) {
			end += 2
		}
		return end
	}
	if lookUp(streetWords, text[i:end]) != unit && at(text, i) != '#' {
		return 0
	}
	for limit := end + 3; end < limit && oneOf(at(text, end), ". #"); {
		end++
	}
	stop := (alnum | hyphen).skip(text[:min(end+8, len(text))], end)
	if id := text[end:stop]; stop-end > 6 || classOf(id)&digit == 0 && (len(id) != 1 || !upper.has(id[0])) {
		return 0
	}
	return stop
}

// isAddressLine judges a value under a label such as "address", or with certain, "street".
func isAddressLine(value string, certain, loose bool) bool {
	c := classOf(value)
	if len(value) > 256 || c&hole != 0 || strings.ContainsAny(value, "{}[]=@*+<>_") || strings.Contains(value, "://") || hasFold(value, 0, "0x") || standsIn(value) {
		return false
	}
	if loose && (!digit.has(value[0]) && !isCapital(value, 0) || strings.ContainsAny(value, "();") || strings.Contains(value, "//") || strings.Count(value, " ") > 12 || strings.HasSuffix(value, ",") && c&blank == 0) {
		return false
	}
	if certain {
		return c&(alnum|other) != 0 && (c&blank != 0 || !loose && !lower.has(value[0]))
	}
	spaced := c&space != 0 && strings.ContainsFunc(value, unicode.IsLetter)
	return spaced && (c&digit != 0 && !strings.Contains(value, ":") || (strings.Contains(value, ", ") || namesPremises(value)) && isCapital(value, 0))
}
