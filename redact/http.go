package redact

import (
	"bytes"
	"encoding/base64"
	"strings"
)

// tokenChars is what the value of a key or token is made of, before any padding.
const tokenChars = base64URL | plusSlash | dot | tilde | hole

func tokenValueEnd(text string, start int) int {
	return trimDots(text, equals.skip(text, tokenChars.skip(text, start)), start)
}

// bearer finds a token after the word Bearer. Without the header's name, it must not read as a word.
func (f *finder) bearer(start int) {
	end := tokenValueEnd(f.text, start)
	if value := f.text[start:end]; len(value) >= 12 && looksRandom(value) || len(value) >= 16 && mixed(value) && !standsIn(value) {
		f.add(start, end, kindBearer)
	}
}

// basic finds base64 of user:password after the word Basic.
func (f *finder) basic(start int) {
	end := base64Std.skip(f.text, start)
	if end-start < 6 {
		return
	}
	var buf [192]byte
	n, err := base64.RawStdEncoding.Decode(buf[:], []byte(f.text[start:start+min(end-start, 256)]))
	plain := buf[:n]
	if err == nil && bytes.IndexByte(plain, ':') > 0 && !bytes.ContainsFunc(plain, func(r rune) bool { return r < ' ' || r == '\uFFFD' }) {
		f.add(start, equals.skip(f.text, end), kindBasic)
	}
}

// authorization takes the value of that header: a credential, perhaps after a scheme.
func (f *finder) authorization(start int) {
	kind, known := kindSecret, false
	if end := letter.skip(f.text, start); end > start && at(f.text, end) == ' ' {
		switch scheme := f.text[start:end]; {
		case strings.EqualFold(scheme, "bearer"):
			kind, known = kindBearer, true
		case strings.EqualFold(scheme, "basic"):
			kind, known = kindBasic, true
		}
		start = blank.skip(f.text, end)
	}
	end := tokenValueEnd(f.text, start)
	for known && oneOf(at(f.text, end), "|:%") && alnum.has(at(f.text, end+1)) {
		end = tokenValueEnd(f.text, end+1)
	}
	value := f.text[start:end]
	// After "Bearer", a short word in lower case is prose about the header.
	credential := known && len(value) >= 6 && (len(value) > 14 || !lower.all(value[1:])) || len(value) >= 12 && looksRandom(value)
	if (credential || classOf(value)&hole != 0) && !standsIn(value) {
		f.add(start, end, kind)
		f.valueEnd = end
	}
}

// urlPassword starts after a scheme's "://". Passwords are often pasted in
// unescaped, so only a port number rules out one that holds "/", "?" or "#".
func (f *finder) urlPassword(user int) {
	text, colon, end := f.text, -1, -1
scan:
	for i := user; i < len(text); i++ {
		switch c := text[i]; {
		case (word | hyphen | dot).has(c):
		case space.has(c) || oneOf(c, "\"`<>\\"):
			break scan
		case c == ':':
			if at(text, i+1) == '/' && at(text, i+2) == '/' {
				break scan
			}
			if colon < 0 {
				colon = i
				if port := (digit | hole).skip(text, i+1); port > i+1 && port-i <= 6 && oneOf(at(text, port), "/?#,;)'") {
					return
				}
			}
		case c == '@' && colon >= 0:
			end = i
		case c == '/' && end >= 0 && alnum.skip(text, end+1) == i:
			// What follows the "@" need not be the host yet, as in p@ss/word@host.
		case oneOf(c, "/?#[,'") && (colon < 0 || end >= 0):
			break scan
		}
	}
	if end > colon+1 && !isTemplate(text[colon+1:end]) {
		f.add(colon+1, end, kindPassword)
		if f.personal&emails != 0 {
			f.logins = append(f.logins, end)
		}
	}
}

// dsnPassword starts at the "@" of MySQL's user:password@tcp(host).
func (f *finder) dsnPassword(end int) {
	start := (^(space | quote)).back(f.text, end, max(end-256, f.dsnEnd))
	f.dsnEnd = end
	if n := strings.LastIndex(f.text[start:end], "://"); n >= 0 {
		start += n + len("://")
	}
	if _, password, _ := strings.Cut(f.text[start:end], ":"); password != "" && !isTemplate(password) {
		f.add(end-len(password), end, kindPassword)
	}
}
