package redact

import "strings"

// binding is how a value is tied to its name.
type binding uint8

const (
	unbound  binding = iota
	tight            // name=value: an environment, a query, a connection string
	spaced           // name = value: a setting, or code
	labelled         // name: value: YAML, a header, a form, or code
	spoken           // "name is value", or --name value
	element          // <name>value</name>
)

// assignment starts at the last word of a name, text[start:end].
func (f *finder) assignment(ending string, start, end int) {
	if start < f.valueEnd {
		return
	}
	text := f.text
	how, i := bindingAt(text, start, end)
	r := roleOf(text[:start], ending)
	if r == password && how == unbound {
		how, i = passwordBinding(text, start, end)
	}
	if r == password && (how == labelled || how == spoken) {
		from, to := valueBelow(text, i)
		if to == from && how == labelled {
			from, to = i, phraseEnd(ending, text, i)
		}
		if to > from && isPassword(ending, text[from:to]) {
			f.add(from, to, kindPassword)
			f.valueEnd = to
			return
		}
	}
	// Nothing is there, or nothing but a value that is masked already.
	if how == unbound || space.has(at(text, i)) || text[i] == holeByte && space.has(at(text, i+1)) {
		return
	}
	if r == ordinary {
		return
	}
	from, to, quoted := quotedValue(text, i)
	if how == element {
		from, to, quoted = elementValue(text, i)
	}
	kind := kindPassword
	switch {
	case r == header:
		f.authorization(from)
		return
	case r == password && quoted:
		if to-from < 3 || !isPassword(ending, text[from:to]) {
			return
		}
	case r == password:
		if from < f.wordEnd {
			return
		}
		to, f.wordEnd = bareValue(text, from)
		if !isBarePassword(how, text[from:to], text[to:]) || !isPassword(ending, text[from:to]) {
			return
		}
	case r == maybePassword:
		if !quoted && from >= f.wordEnd {
			to, f.wordEnd = bareValue(text, from)
		}
		// Test runners print "PASS: TestLogin2".
		if how == spoken && ending != "pw" || how == labelled && text[start:end] == "PASS" || !isChosen(text[from:to]) {
			return
		}
	default:
		if !quoted {
			to = tokenValueEnd(text, from)
		}
		value := text[from:to]
		if how == tight && upper.all(text[start:end]) && at(text, start-1) == '_' && r == maybeToken {
			r = credential // SHOP_TOKEN=…
		}
		if !isLiteralToken(r, value) || !quoted && (at(text, to) == '(' || how != tight && isIdentifier(value)) {
			return
		}
		kind = kindFor(text[:start], value)
	}
	f.add(from, to, kind)
	f.valueEnd = to
}

// bindingAt reads what follows a name, and returns where its value starts.
func bindingAt(text string, start, end int) (binding, int) {
	i := end
	if strings.HasPrefix(text[i:], customField) {
		i += len(customField)
	} else if digit.has(at(text, i)) {
		i++
	}
	for c := at(text, i); i < end+5 && (quote.has(c) || c == '\\' || c == ']' || c == '*'); c = at(text, i) {
		i++
	}
	j := blank.skip(text, i)
	switch c, next := at(text, j), at(text, j+1); {
	case c == ':' && next == '=', c == '=' && next == '>':
		return spaced, blank.skip(text, j+2)
	case c == next:
		return unbound, 0
	case c == '=' && j == i:
		if blank.has(next) && !quote.has(at(text, j+2)) {
			return unbound, 0 // an empty value
		}
		return tight, blank.skip(text, j+1)
	case c == '=':
		return spaced, blank.skip(text, j+1)
	case c == ':':
		if strings.HasPrefix(text[j+1:], "** ") { // a label in bold
			j += 2
		} else if strings.HasPrefix(text[j+1:], "* ") {
			j++
		}
		return labelled, blank.skip(text, j+1)
	case c == '>' && j == end && at(text, base64URL.back(text, start, start-32)-1) == '<':
		return element, j + 1
	case j == i:
		return unbound, 0
	case c == 'i' && next == 's' && oneOf(at(text, j+2), " :"):
		return spoken, blank.skip(text, j+3)
	case (underscore | hyphen).has(at(text, start-1)) && strings.HasPrefix(text[base64URL.back(text, start, start-32):], "--"):
		return spoken, j
	}
	return unbound, 0
}

// quotedValue reads a string that opens at i and closes on the same line. Its quotes
// may be escaped, as in JSON inside JSON. If there is none, from is past any lone quote.
func quotedValue(text string, i int) (from, to int, ok bool) {
	open := i
	for at(text, open) == '\\' && open < i+3 {
		open++
	}
	mark := at(text, open)
	if !quote.has(mark) {
		return i, i, false
	}
	from = open + 1
	closer := text[i:from]
	for to = from; to < len(text) && !newline.has(text[to]); to++ {
		if text[to] == closer[0] && strings.HasPrefix(text[to:], closer) {
			// In `"password: " + x + "!"` the first quote closes a string, and code follows.
			if value := text[from:to]; blank.has(at(value, 0)) || oneOf(at(value, 0), "),;+") && (len(value) < 6 || strings.Contains(value, " ")) {
				return from, from, true
			}
			return from, to, true
		}
		if text[to] == '\\' && open == i {
			to++
		}
	}
	return from, from, oneOf(at(text, from), "),;+")
}

func elementValue(text string, from int) (int, int, bool) {
	n := strings.IndexByte(text[from:], '<')
	if n < 0 || at(text, from+n+1) != '/' {
		n = 0
	}
	return from, from + n, true
}

// bareValue reads an unquoted password: up to a space, a quote or the next
// parameter, less the punctuation of the sentence around it. It read as far as stop.
func bareValue(text string, from int) (to, stop int) {
	for stop = from; stop < len(text); stop++ {
		c := text[stop]
		if alnum.has(c) {
			continue
		}
		if (space | quote).has(c) || c == '\\' && oneOf(at(text, stop+1), `nrt"`) ||
			c == '<' && (hasFold(text, stop, "<br") || at(text, stop+1) == '/' && letter.has(at(text, stop+2))) || oneOf(c, "&;,") && startsParameter(text, stop+1) {
			break
		}
	}
	for to = stop; to > from && oneOf(text[to-1], ".,;"); {
		to--
	}
	if value := text[from:to]; oneOf(at(value, len(value)-1), ")}") && !strings.ContainsAny(value, "({") {
		to--
	}
	return to, stop
}

func startsParameter(text string, i int) bool {
	end := word.skip(text, i)
	if at(text, end) == ' ' && upper.has(at(text, i)) { // ";User Id="
		end = word.skip(text, end+1)
	}
	return end > i && at(text, end) == '='
}
