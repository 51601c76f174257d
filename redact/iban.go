package redact

import "strings"

// ibanLengths gives the length of an IBAN by its country's two letters.
var ibanLengths = func() (table [26][26]uint8) {
	for length, countries := range map[uint8]string{
		15: "NO",
		16: "BE",
		18: "DK FI FK FO GL NL SD",
		19: "MK SI",
		20: "AT BA EE KZ LT LU MN XK",
		21: "CH HR LI LV",
		22: "BG BH CR DE GB GE IE ME RS VA",
		23: "AE GI IL IQ OM SO TL",
		24: "AD CZ ES MD PK RO SA SE SK TN VG",
		25: "LY PT ST",
		26: "IS TR",
		27: "BI DJ FR GR IT MC MR SM",
		28: "AL AZ BY CY DO GT HN HU LB NI PL SV",
		29: "BR EG PS QA UA",
		30: "JO KW MU YE",
		31: "MT SC",
		32: "LC",
		33: "RU",
	} {
		for c := range strings.FieldsSeq(countries) {
			table[c[0]-'A'][c[1]-'A'] = length
		}
	}
	return table
}()

// iban starts at two letters and two digits, and returns the IBAN's end or 0.
func (f *finder) iban(start int) int {
	text := f.text
	length := int(ibanLengths[text[start]|0x20-'a'][text[start+1]|0x20-'a'])
	if length == 0 {
		return 0
	}
	end := start + 4
	for range length - 4 {
		if next := wrapEnd(text, end); next > end {
			end = next
		} else if c := at(text, end); c == ' ' || c == '-' {
			end++
		} else if c >= 0x80 {
			end += wideSpace(text[end:]) + wideDash(text[end:])
		}
		if !alnum.has(at(text, end)) {
			return 0
		}
		end++
	}
	if alnum.has(at(text, end)) {
		return 0
	}
	var sum uint64
	for i := start + 4; i < end; i++ {
		if alnum.has(text[i]) && text[i-1] != '\\' {
			sum = mod97(sum, text[i])
		}
	}
	for i := range 4 {
		sum = mod97(sum, text[start+i])
	}
	if sum%97 != 1 {
		return 0
	}
	if c := classOf(text[start+2 : end]); c&^hyphen == digit|lowerHex && hex.all(text[start:start+2]) {
		return 0 // one hash in 97 passes the check
	}
	f.addPersonal(start, end, kindIBAN)
	return end
}

// mod97 appends a digit, or a letter as 10 to 35, and divides only to stay in range.
func mod97(sum uint64, c byte) uint64 {
	if sum > 1<<56 {
		sum %= 97
	}
	if c <= '9' {
		return sum*10 + uint64(c-'0')
	}
	return sum*100 + uint64(c|0x20-'a') + 10
}
