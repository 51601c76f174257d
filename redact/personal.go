package redact

import (
	"net/netip"
	"strings"
)

// wakesPersonal holds the bytes that every kind of personal data has one of.
var wakesPersonal = func() (table [256]kindSet) {
	for c := '0'; c <= '9'; c++ {
		table[c] = phones | cards | ibans | ssns | ips | addresses | banks
	}
	table['@'], table['%'], table[':'] = emails, emails, ips
	return table
}()

func (f *finder) personalData(from, to int) {
	text, wanted := f.text[:to], f.personal
	for i := from; i < len(text); {
		if wakesPersonal[text[i]]&wanted == 0 {
			i++
			continue
		}
		next := i + 1
		switch text[i] {
		case '@':
			f.email(i, i+1)
		case '%':
			if strings.HasPrefix(f.text[i:], "%40") {
				f.email(i, i+3)
			} else if strings.HasPrefix(f.text[i:], "%20") {
				next = i + 3 // an escaped space is no part of a number after it
			}
		case ':':
			f.ipv6(i)
		default:
			next = f.digits(i)
		}
		i = next
	}
}

// digits starts at a digit, and returns where to go on.
func (f *finder) digits(i int) int {
	end := digit.skip(f.text, i)
	if startsWord(f.text, i) {
		if f.personal&addresses != 0 && end-i <= 6 && i >= f.addressEnd {
			f.address(i, end)
		}
		if f.personal&banks != 0 && end-i == 2 {
			f.sortCodeAndAccount(i)
		}
		return max(end, f.number(i, end))
	}
	if f.personal&addresses != 0 && end-i <= 2 && i >= f.addressEnd {
		f.postcodeAlone(i)
	}
	if f.personal&cards != 0 && end-i >= 14 && end-i <= 16 {
		f.ticketedCard(i, end)
	}
	if f.personal&ibans != 0 && i >= 2 && end-i >= 2 && letter.all(f.text[i-2:i]) && startsWord(f.text, i-2) {
		return max(end, f.iban(i-2))
	}
	// In \u0020 the digits are an escape, and a number may follow at once.
	if at(f.text, i-2) == '\\' && f.text[i-1] == 'u' && end > i+4 {
		return i + 4
	}
	return end
}

func (f *finder) ipv4(n *number) bool {
	g := &n.groups
	end := g[3].start + g[3].size
	if n.count < 4 || g[1].separator != '.' || g[2].separator != '.' || g[3].separator != '.' || n.plus || n.attached ||
		word.has(at(f.text, end)) || n.count > 4 && g[4].separator == '.' {
		return false
	}
	if _, err := netip.ParseAddr(f.text[n.start:end]); err != nil || f.cuesBefore(n.start).unrelated {
		return false
	}
	n.keep(4)
	f.addPersonal(n.start, n.end, kindIP)
	return true
}

// ipv6 starts at an address's first colon.
func (f *finder) ipv6(colon int) {
	const shortest, longest = 6, 45
	text := f.text
	start := hex.back(text, colon, colon-4)
	if colon < f.ipEnd || !startsWord(text, start) || start == colon && at(text, colon+1) != ':' {
		return
	}
	end, colons := colon, 0
	for ; (hex | dot).has(at(text, end)) || at(text, end) == ':'; end++ {
		if text[end] == ':' {
			colons++
		}
	}
	f.ipEnd = end
	if end = trimDots(text, end, start); text[end-1] == ':' && at(text, end-2) != ':' {
		end--
	}
	address := text[start:end]
	if colons < 2 || len(address) < shortest || len(address) > longest || word.has(at(text, end)) ||
		colons < 6 && !strings.Contains(address, "::") || classOf(address)&digit == 0 {
		return
	}
	if _, err := netip.ParseAddr(address); err == nil {
		f.addPersonal(start, end, kindIP)
	}
}
