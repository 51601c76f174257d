package redact

var months = byWord(map[bool]string{true: "january february march april may june july august september october november december " +
	"jan feb mar apr jun jul aug sep sept oct nov dec janvier février mars avril mai juin juillet août septembre octobre novembre décembre " +
	"januar februar märz juni juli oktober dezember enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre"})

func monthEnd(text string, i int) int {
	if end := lettersEnd(text, i); lookUp(months, text[i:end]) {
		return end
	}
	return 0
}

var ordinals = byWord(map[bool]string{true: "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth " +
	"thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth thirtieth"})

// ordinalEnd returns the end of a day of the month as it is spoken, or 0.
func ordinalEnd(text string, i int) int {
	if (hasFold(text, i, "twenty") || hasFold(text, i, "thirty")) && oneOf(at(text, i+6), " -") {
		i += len("twenty-")
	}
	if end := letter.skip(text, i); lookUp(ordinals, text[i:end]) {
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
		case size == 0 && numbers == 0 && ordinalEnd(text, i) > 0:
			numbers, stop = 1, ordinalEnd(text, i)
		case size == 0 && named == 0 && monthEnd(text, i) > 0:
			named, stop = 1, monthEnd(text, i)
		case named == 1 && (yearless || years == 1) && numbers+years == 1:
			return end
		default:
			return 0
		}
		for end, i = stop, stop; i < end+3 && oneOf(at(text, i), " ,./-'"); {
			i++
		}
		if i < len(text) {
			i += wideDash(text[i:]) + wideSpace(text[i:])
		}
		if next := wrapEnd(text, i); named > 0 || monthEnd(text, next) > 0 {
			i = next
		}
		if hasFold(text, i, "of ") || hasFold(text, i, "de ") {
			i += 3
		}
	}
	return end
}
