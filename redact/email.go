package redact

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// email starts at text[sign:domain], which is "@" or "%40".
func (f *finder) email(sign, domain int) {
	text := f.text
	for len(f.logins) > 0 && f.logins[0] < sign {
		f.logins = f.logins[1:]
	}
	if len(f.logins) > 0 && f.logins[0] == sign {
		return
	}
	end := domainEnd(text, domain)
	if end < 0 {
		return
	}
	start := localStart(text, sign)
	if start >= sign {
		return
	}
	// A login at a host is not a mailbox: git@host:repo, or ssh://user@host.
	// In smtp://user@example.com:password@host, though, the user is one.
	beforePath := at(text, end) == ':' && !(space | digit).has(at(text, end+1))
	if beforePath && text[start:sign] == "git" || !beforePath && strings.HasSuffix(text[:start], "://") {
		return
	}
	f.addPersonal(start, end, kindEmail)
}

// alphabetic leaves out scripts written without spaces, where an address would
// otherwise take the whole sentence with it.
func alphabetic(r rune) bool {
	return (r < 0x0590 || r >= 0x1E00 && r < 0x2000) && (unicode.IsLetter(r) || unicode.IsMark(r))
}

func localStart(text string, sign int) int {
	i := sign
scan:
	for i > 0 {
		switch c := text[i-1]; {
		case at(text, i-3) == '%' && hex.all(text[i-2:i]):
			if !hasFold(text, i-3, "%2b") {
				break scan
			}
			i -= 3
		case (word | dot | hyphen).has(c), c == '+', c == '\'' && i < sign && letter.has(at(text, i-2)):
			i--
		case c >= utf8.RuneSelf:
			r, size := utf8.DecodeLastRuneInString(text[:i])
			if !alphabetic(r) {
				break scan
			}
			i -= size
		default:
			break scan
		}
	}
	return (dot | hyphen).skip(text, afterEscape(text, i))
}

// domainEnd returns the end of the last label that can be a top-level domain, or -1.
func domainEnd(text string, start int) int {
	if at(text, start) == 'v' && digit.has(at(text, start+1)) && at(text, digit.skip(text, start+1)) == '.' {
		return -1 // module@v1.2.3
	}
	end, top := -1, ""
	for i := start; ; i++ {
		label := i
		for i = (alnum | hyphen).skip(text, i); at(text, i) >= utf8.RuneSelf; i = (alnum | hyphen).skip(text, i) {
			r, size := utf8.DecodeRuneInString(text[i:])
			if !alphabetic(r) {
				break
			}
			i += size
		}
		if label > start {
			if n := (letter | other).skip(text[:i], label); hasFold(text, label, "xn--") {
				end, top = i, ""
			} else if n-label >= 2 && !digit.has(at(text, n)) {
				end, top = n, text[label:n]
			}
		}
		if i == label || at(text, i) != '.' {
			break
		}
	}
	switch top {
	case "png", "jpg", "jpeg", "gif", "svg", "webp", "js", "css", "json", "html", "txt", "go", "ts", "yaml", "yml", "service":
		return -1 // icon@2x.png
	}
	return end
}
