package redact

import "strings"

// runEnd is c.skip, remembered, for keywords that repeat inside one run.
func (f *finder) runEnd(c class, i int) int {
	if r := &f.run; r.class != c || i < r.start || i > r.end {
		r.class, r.start, r.end = c, i, c.skip(f.text, i)
	}
	return f.run.end
}

// trimDots gives a sentence its full stop back.
func trimDots(text string, end, floor int) int { return dot.back(text, end, floor) }

func (f *finder) token(format *format, start, body int) {
	least := body + format.least
	if !format.alphabet.has(at(f.text, least-1)) {
		return
	}
	// Glued to a word, a common prefix needs a long, random body to count: "task-admin-…" is not a key.
	if format.anchored && !startsWord(f.text, start) && !gluedToken(f.text[start:body], f.text[body:least]) {
		return
	}
	// Measured last: a long run is then always a token, and is not measured again.
	end := f.runEnd(format.alphabet, body)
	if end < least {
		return
	}
	end = trimDots(f.text, (format.alphabet|alnum).skip(f.text, end), least)
	f.add(start, end, format.kind)
	f.tokenEnd = end
	if format.kind == kindAWSKeyID {
		f.awsSecretNear(start, end)
	}
}

func gluedToken(prefix, body string) bool {
	return len(prefix) >= 7 && looksRandom(body) && classOf(body)&upper != 0
}

// awsSecretNear finds a secret access key, which has no prefix, beside its key ID.
func (f *finder) awsSecretNear(idStart, idEnd int) {
	const distance, length = 200, 40
	i := base64Std.back(f.text, max(idStart-distance, f.awsEnd, 0), f.awsEnd)
	for limit := min(idEnd+distance, len(f.text)); i < limit; i++ {
		if !base64Std.has(f.text[i]) {
			continue
		}
		start := afterEscape(f.text, i)
		i = base64Std.skip(f.text, i)
		if i-start == length {
			if c := classOf(f.text[start:i]); c&upper != 0 && c&lower != 0 && looksRandom(f.text[start:i]) {
				f.add(start, i, kindAWSSecret)
			}
		}
	}
	f.awsEnd = min(i, len(f.text))
}

// jwt starts at the dot between header and claims. Both are base64 of a JSON
// object, so both begin with "ey".
func (f *finder) jwt(divide int) {
	const leastHeader, leastClaims = 10, 8
	text := f.text
	if divide < f.tokenEnd || text[divide+1:divide+3] != "ey" || !base64URL.has(at(text, divide+leastClaims)) {
		return
	}
	start := base64URL.back(text, divide, 0)
	for ; ; start++ {
		if divide-start < leastHeader {
			return
		}
		if text[start] == 'e' && text[start+1] == 'y' && (text[start+2] == 'J' || startsWord(text, start)) {
			break
		}
	}
	end := (base64URL | equals).skip(text, divide+1)
	if at(text, end) != '.' || end-divide <= leastClaims || classOf(text[start:divide])&upper == 0 {
		return
	}
	end = base64URL.skip(text, end+1)
	f.add(start, end, kindJWT)
	f.tokenEnd = end
}

// entra starts at the digit of a Microsoft Entra secret's marker, three characters in.
func (f *finder) entra(marker int) {
	const alphabet = base64URL | tilde | dot
	start, least := marker-3, marker+3+31
	if start < f.tokenEnd || !strings.HasPrefix(f.text[marker+1:], "Q~") || !alphabet.has(at(f.text, least-1)) {
		return
	}
	if end := f.runEnd(alphabet, start); end >= least {
		f.tokenEnd = trimDots(f.text, end, least)
		f.add(start, f.tokenEnd, kindEntra)
	}
}
