package redact

// card wants a right check digit, and then either an issuer's prefix or a word such as "card".
func (f *finder) card(n *number) bool {
	if n.digits < 12 || n.plus || n.groups[0].bracketed {
		return false
	}
	// An expiry date or a security code may follow, so the longest reading is not the only one.
	switch {
	case n.groups[0].size >= 12:
		return f.cardOf(n, 1)
	case n.shaped(0, 4, 6) && n.count >= 3:
		return f.cardOf(n, 3)
	case n.shaped(0, 4, 4, 4, 4):
		return f.cardOf(n, 4) || n.shaped(4, 3) && f.cardOf(n, 5)
	case n.shaped(0, 4, 4, 4):
		return n.count >= 4 && n.groups[3].size < 4 && f.cardOf(n, 4) || f.cardOf(n, 3)
	}
	return false
}

func (f *finder) cardOf(n *number, groups int) bool {
	last := n.groups[groups-1]
	end := last.start + last.size
	if end-n.start > maxDigits+5*(groups-1) || !endsAt(f.text, end) {
		return false
	}
	length, valid := luhn(f.text[n.start:end])
	prefix := value(f.text[n.start : n.start+4])
	if !valid || length < 12 || length > maxDigits || prefix < 1000 || length != 15 && prefix < 2100 { // times since 1970, and dates
		return false
	}
	issued := isIssued(prefix, length) && !n.attached
	if n.continued && !issued {
		return false
	}
	if c := f.cuesBefore(n.start); c.unrelated && groups == 1 || !issued && (c.far&cards == 0 || c.unrelated) {
		return false
	}
	n.keep(groups)
	f.addPersonal(n.start, end, kindCard)
	f.cardEnd = end
	f.afterCard(end)
	return true
}

// isIssued knows the large networks' usual lengths by the first four digits. Visa's
// rare 13 and 19 are left to context, as they are also the lengths of bar codes and 64-bit IDs.
func isIssued(prefix, length int) bool {
	in := func(low, high int) bool { return low <= prefix && prefix <= high }
	switch length {
	case 14: // Diners Club
		return in(3000, 3059) || in(3600, 3699) || in(3800, 3999)
	case 15: // American Express
		return in(3400, 3499) || in(3700, 3799)
	case 16: // Mir, Mastercard, JCB, Visa, Discover, UnionPay
		return in(2200, 2204) || in(2221, 2720) || in(3528, 3589) || in(4000, 4999) || in(5100, 5599) ||
			prefix == 6011 || in(6200, 6299) || in(6440, 6599)
	}
	return false
}

// luhn counts the digits in text and checks the last.
func luhn(text string) (length int, valid bool) {
	sum := 0
	for i := len(text) - 1; i >= 0; i-- {
		if d := text[i] - '0'; d <= 9 {
			if length%2 == 1 {
				d = "\x00\x02\x04\x06\x08\x01\x03\x05\x07\x09"[d] // doubled, and its digits added
			}
			sum += int(d)
			length++
		}
	}
	return length, sum%10 == 0
}

func value(digits string) (v int) {
	for i := range len(digits) {
		v = v*10 + int(digits[i]-'0')
	}
	return v
}

// ssn takes 123-45-6789 if such a number can be issued, and any nine digits after "SSN".
func (f *finder) ssn(n *number) bool {
	groups := 1
	if n.shaped(0, 3, 2, 4) {
		groups = 3
	} else if !n.shaped(0, 9) {
		return false
	}
	last := n.groups[groups-1]
	end := last.start + last.size
	if n.start != n.groups[0].start || !endsAt(f.text, end) {
		return false
	}
	g := &n.groups
	area := value(f.text[n.start : n.start+3])
	issued := groups == 3 && g[1].separator == '-' && g[2].separator == '-' && !n.attached &&
		area != 0 && area != 666 && area < 900 && value(f.text[g[1].start:][:2]) != 0 && value(f.text[g[2].start:end]) != 0
	c := f.cuesBefore(n.start)
	if c.unrelated || c.far&ssns == 0 && (!issued || c.near&f.personal&phones != 0) {
		return false
	}
	n.keep(groups)
	f.addPersonal(n.start, end, kindSSN)
	return true
}
