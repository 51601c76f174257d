package redact

import (
	"strings"

	"github.com/paraph-go/paraph/internal/ground/label"
)

// otherAccounts are the words before "account" that make it no bank's.
var otherAccounts = byWord(map[bool]string{true: "aws gl ledger nominal expense revenue centre center total"})

// bank starts at a word such as "account" or "sort code".
func (f *finder) bank(start, end int) {
	text := f.text
	stop := (blank | underscore | hyphen).back(text, start, start-1)
	if f.personal&banks == 0 || lookUp(otherAccounts, text[wordStart(text, stop, stop-16):stop]) {
		return
	}
	if hasFold(text, start, "transit") {
		end -= len(" n")
	} else if letter.has(text[end-1]) && lower.has(at(text, end)) {
		return
	}
	i, words := pastFillers(text, end)
	least := 5
	// Any service has accounts, and a sum may be in one.
	if text[start]|0x20 == 'a' && text[start+1]|0x20 != 'b' {
		between := strings.ToLower(text[end:i])
		if least = 8; strings.HasPrefix(strings.TrimLeft(between, " ._-s"), "n") || strings.Contains(between, "#") {
			least = 6
		} else if strings.Contains(between, "code") || words > 1 && !strings.Contains(between, "changed") && !strings.Contains(between, "new") && !strings.Contains(between, "now") {
			return
		}
	}
	// "Routing/account: 021000021 / 483920114"
	if stop := f.bankNumber(i, least); stop > 0 && strings.Contains(text[end:i], ":") && at(text, start-1) == '/' {
		if slash := blank.skip(text, stop); at(text, slash) == '/' {
			f.bankNumber(blank.skip(text, slash+1), 6)
		}
	}
}

// bankNumbers takes those that open a value, which may list several.
func (f *finder) bankNumbers(v label.Field, least int) {
	for i := f.bankNumber(v.Start, least); i > 0 && !v.Loose; i = f.bankNumber(i, max(least, 6)) {
		for i < v.End && oneOf(f.text[i], " \t\r\n,;") {
			i++
		}
		if i >= v.End {
			return
		}
	}
}

// bankNumber takes at least so many digits at i, in groups or not. It returns their end, or 0.
func (f *finder) bankNumber(i, least int) int {
	text := f.text
	end := digit.skip(text, i)
	if f.personal&banks == 0 || end == i {
		return 0
	}
	n := number{start: i}
	n.read(text, i, end)
	if n.count > 1 && n.groups[0].size >= 7 && n.groups[1].separator == ' ' {
		n.keep(1)
	}
	isDate := n.count == 3 && (isYear(text, n.groups[0]) || isYear(text, n.groups[2])) && n.digits == 8
	if _, valid := luhn(text[i:n.end]); valid && n.digits >= 14 && f.personal&cards != 0 && isIssued(value(text[i:i+4]), n.digits) {
		return 0 // a card's account
	}
	if n.digits >= least && !isDate && endsAt(text, n.end) && (n.count != 2 || n.groups[1].separator != '.') {
		// A sort code and an account are two values, which a tool takes apart.
		for j, digits := 1, n.groups[0].size; j < n.count; j++ {
			if g := n.groups[j]; g.separator == ' ' && (digits == 6 && g.size == 8 || n.groups[j-1].size >= 8) {
				f.addPersonal(i, n.groups[j-1].start+n.groups[j-1].size, kindBank)
				i, digits = g.start, 0
			}
			digits += n.groups[j].size
		}
		f.addPersonal(i, n.end, kindBank)
		return n.end
	}
	return 0
}

// swift starts after the number of a SWIFT message's field for the payer or the payee: ":59:/12345678".
func (f *finder) swift(end int) {
	if end = upper.skip(f.text[:min(end+1, len(f.text))], end); strings.HasPrefix(f.text[end:], ":/") {
		f.bankNumber(end+2, 6)
	}
}

// sortCodeAndAccount takes "20-45-77 43817206", which needs no word, and "sort 20-45-77".
func (f *finder) sortCodeAndAccount(i int) {
	text := f.text
	if at(text, i+2) != '-' || at(text, i+5) != '-' || digit.skip(text, i+3) != i+5 || digit.skip(text, i+6) != i+8 || at(text, i-1) == '-' {
		return
	}
	j := i + 8
	for j < i+11 && oneOf(at(text, j), " ,/") {
		j++
	}
	if hasFold(text, i-5, "sort ") && endsAt(text, i+8) {
		f.addPersonal(i, i+8, kindBank)
	}
	if digit.skip(text, j) == j+8 && endsAt(text, j+8) {
		f.addPersonal(i, i+8, kindBank)
		f.addPersonal(j, j+8, kindBank)
	}
}
