package redact

import "strings"

// mixed reports whether value has both letters and digits.
func mixed(value string) bool {
	c := classOf(value)
	return c&letter != 0 && c&digit != 0
}

// isTemplate recognises a slot that a program or a reader is meant to fill, and a value already blanked.
func isTemplate(value string) bool {
	first, last := at(value, 0), at(value, len(value)-1)
	switch first {
	case '<', '{', '[':
		return last == first+2 && !looksRandom(value) // in ASCII, the bracket that closes it
	case '$':
		return oneOf(at(value, 1), "({") && !looksRandom(value) || (upper | digit | underscore).all(value[1:]) || (lower | underscore).all(value[1:])
	case '%':
		return len(value) == 2 || len(value) > 2 && last == '%' && (upper|underscore).all(value[1:len(value)-1]) || strings.HasSuffix(value, ")s")
	}
	return (oneOf(first, "*xX.-") || first == "•"[0]) && strings.Trim(value, "*xX.-•…") == ""
}

// standsIn reports whether value is what schemas, forms and manuals write in a secret's place.
func standsIn(value string) bool {
	if isTemplate(value) {
		return true
	}
	if len(value) > 40 || classOf(value)&(digit|hole) != 0 {
		return false
	}
	switch strings.ToLower(value) {
	case "null", "nil", "none", "undefined", "true", "false", "yes", "no", "n/a", "empty", "unset",
		"string", "str", "text", "bytes", "required", "optional", "redacted", "hidden", "masked",
		"invalid", "incorrect", "missing", "expired", "password", "token":
		return true
	}
	return hasFold(value, 0, "your") || (upper|underscore).all(value) && strings.Contains(value, "_")
}

// isPassword judges a value that is certainly a literal under a password's name.
func isPassword(ending, value string) bool {
	if ending == "pwd" && (oneOf(at(value, 0), "/~") || at(value, 1) == ':') {
		return false // the working directory
	}
	if classOf(value)&blank != 0 {
		// A message about a password, as in a form's errors.
		text := strings.ToLower(value)
		if space.all(value) || strings.Contains(text, "password") || strings.Contains(text, "must ") || strings.Contains(text, " required") {
			return false
		}
	}
	return !standsIn(value)
}

// isBarePassword tells an unquoted password from code and prose. The text goes on with rest.
func isBarePassword(how binding, value, rest string) bool {
	c := classOf(value)
	if c&alnum == 0 || len(value) < 4 && c&hole == 0 || isExpression(value, rest) {
		return false
	}
	if c&hole != 0 {
		return how != spoken || c&digit != 0
	}
	if how == spoken {
		return c&digit != 0 && len(value) >= 6 && (c&hyphen == 0 || looksRandom(value))
	}
	if c&^(letter|underscore|dot|hyphen) != 0 || looksRandom(value) {
		return true
	}
	// Only words are left: a weak password, a variable, or the start of a sentence.
	switch next := at(rest, 0); {
	case c&dot != 0 || oneOf(next, ",)}"):
		return false
	case how == tight:
		return true
	default:
		return (newline.has(next) || next == '\\') && len(value) >= 6 && (how == labelled || lower.all(value))
	}
}

// isExpression recognises a call, an index, a literal, a pointer, or the start of <your password>.
func isExpression(value, rest string) bool {
	if oneOf(value[0], "&*") {
		value = value[1:]
	}
	if at(value, 0) == '<' && letter.all(value[1:]) || strings.HasPrefix(value, "[]") ||
		strings.HasPrefix(value, "{{") || strings.HasPrefix(value, "0x") && len(value) <= 10 && hex.all(value[2:]) {
		return true
	}
	end := (word | dot).skip(value, 0)
	if end == len(value) {
		return strings.Contains(value, ".") && !looksRandom(value) && !digit.has(at(value, end-1))
	}
	closed := oneOf(value[len(value)-1], ")]}>({[") || at(rest, 0) == ',' || quote.has(at(rest, 0))
	return end > 0 && oneOf(value[end], "([{<") && closed && !looksRandom(value)
}

// isIdentifier recognises a variable. One named like testP256Key looks random but for its last word.
func isIdentifier(value string) bool {
	return (word | dot).all(value) && (!looksRandom(value) || endsIn(value, nameEndings) != "")
}

// isLiteralToken judges the value of a key, a token or a secret.
func isLiteralToken(r role, value string) bool {
	if len(value) < 8 && classOf(value)&hole == 0 {
		return false
	}
	c := classOf(value)
	switch {
	case c&space != 0, c&alnum == 0, strings.HasPrefix(value, "./"), strings.Contains(value, "://"):
		return false
	case len(value) >= 16 && looksRandom(value):
		return r == credential || !strings.HasPrefix(value, "0x") // a token on a blockchain is an address
	case r != credential, oneOf(value[0], "/~"):
		return false
	}
	return (c&digit != 0 || c&dot == 0 && len(value) >= 16 || c&hole != 0) && !standsIn(value)
}
