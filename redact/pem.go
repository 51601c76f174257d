package redact

import "strings"

const (
	pemDashes = "-----"
	pemLine   = 20       // a run of base64 this long is key material, not a word
	pemMost   = 32 << 10 // an END line further off belongs to something else
)

// privateKey starts at the word BEGIN.
func (f *finder) privateKey(begin, label int) {
	text, start := f.text, begin-len(pemDashes)
	if !strings.HasSuffix(text[:begin], pemDashes) {
		return
	}
	body := (upper | digit | blank).skip(text, label)
	name := strings.TrimSuffix(text[label:body], " BLOCK")
	if !strings.HasSuffix(name, "PRIVATE KEY") || !strings.HasPrefix(text[body:], pemDashes) {
		return
	}
	body += len(pemDashes)
	rest := text[body:]
	if n := strings.Index(rest, pemDashes); n >= 0 {
		rest = rest[:n]
	}
	if next := body + len(rest); strings.HasPrefix(text[next:], pemDashes+"END ") && len(rest) <= pemMost && hasKeyLine(rest) {
		end := (upper | digit | blank).skip(text, next+len(pemDashes))
		f.add(start, hyphen.skip(text[:min(end+len(pemDashes), len(text))], end), kindPrivateKey)
	} else if n := cutOffKey(rest); n > 0 {
		f.add(start, body+n, kindPrivateKey)
	}
}

func hasKeyLine(text string) bool {
	for i := 0; i < len(text); i++ {
		start := i
		if i = base64Std.skip(text, i); i-start >= pemLine {
			return true
		}
	}
	return false
}

// cutOffKey measures the key material that opens body, and stops at prose.
func cutOffKey(body string) (end int) {
	for i := 0; ; {
		start := skipLineBreak(body, i)
		i = (base64Std | equals | hole).skip(body, start)
		for strings.HasPrefix(body[i:], `\/`) { // as some JSON encoders write a slash
			i = (base64Std | equals | hole).skip(body, i+1)
		}
		switch line := body[start:i]; {
		case end == 0 && isPEMHeader(body[start:]):
			for i < len(body) && !newline.has(body[i]) && body[i] != '\\' {
				i++
			}
		case len(line) >= pemLine, classOf(line)&hole != 0:
			end = i
		case end > 0 && line != "" && !lower.all(line[1:]):
			return i // the last line, cut short
		default:
			return end
		}
	}
}

// skipLineBreak passes what divides a key's lines in files, JSON, source code and quoted mail.
func skipLineBreak(text string, i int) int {
	for ; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && oneOf(at(text, i+1), "nrt"):
			i++
		case c == '+' && space.has(at(text, i+1)):
		case !(space | quote).has(c) && !oneOf(c, `\>#,`):
			return i
		}
	}
	return i
}

func isPEMHeader(line string) bool {
	for _, name := range [...]string{"Proc-Type:", "DEK-Info:", "Version:", "Comment:"} {
		if strings.HasPrefix(line, name) {
			return true
		}
	}
	return false
}
