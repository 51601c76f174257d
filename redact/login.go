package redact

import "strings"

// lineEnd finds the end of the line that holds i, also inside a JSON string. It reads no further than a long line.
func lineEnd(text string, i int) int {
	for limit := min(i+8<<10, len(text)); i < limit && !newline.has(text[i]) && (text[i] != '\\' || !oneOf(at(text, i+1), "nr")); {
		i++
	}
	return i
}

// nextWord returns the word of a command or a settings file that starts at or after i, without its quotes.
func nextWord(text string, i int) (from, to, next int) {
	for i < len(text) && (space.has(text[i]) || text[i] == '\\' && !quote.has(at(text, i+1))) {
		if i++; text[i-1] == '\\' && oneOf(at(text, i), "nrt") {
			i++
		}
	}
	text = text[:min(i+256, len(text))]
	if from, to, ok := quotedValue(text, i); ok && to > from {
		return from, to, to + from - i
	}
	for to = i; to < len(text) && !(space | quote).has(text[to]) && text[to] != '\\'; {
		to++
	}
	return i, to, max(to, i+1)
}

// cookieHeader starts after the word "cookie".
func (f *finder) cookieHeader(end int) {
	if how, i := bindingAt(f.text, end-len("cookie"), end); how != unbound && i >= f.cookieEnd {
		from, to, quoted := quotedValue(f.text, i)
		if !quoted {
			to = lineEnd(f.text, from)
		}
		f.cookies(from, to)
		f.cookieEnd = to
	}
}

var sessionNames = []string{"session", "sessionid", "sessid", "sid", "sess", "token", "auth", "jwt"}

// cookies takes the values that may sign someone in, and leaves settings such as theme=dark.
func (f *finder) cookies(i, limit int) {
	for text := f.text[:limit]; ; {
		i = blank.skip(text, i)
		sign := (base64URL | dot).skip(text, i)
		if sign == i || at(text, sign) != '=' {
			return
		}
		start := quote.skip(text, sign+1)
		end := start
		for end < limit && !(space | quote).has(text[end]) && !oneOf(text[end], `;,\`) {
			end++
		}
		name, value := text[i:sign], text[start:end]
		if (len(value) >= 4 && endsIn(name, sessionNames) != "" || len(value) >= 16 && (looksRandom(value) || hex.all(value))) &&
			!standsIn(value) && !strings.EqualFold(name, "domain") && !strings.EqualFold(name, "path") {
			f.add(start, end, kindSecret)
		}
		n := strings.IndexByte(text[end:], ';')
		if n < 0 {
			return
		}
		i = end + n + 1
	}
}

// netrc starts at "machine" or "default", and reads the pairs of words that follow.
func (f *finder) netrc(i int) {
	text := f.text
	pairs := 0
	if hasFold(text, i, "default") {
		i += len("default")
	}
	for ; pairs < 5 && i < len(text); pairs++ {
		from, to, next := nextWord(text, i)
		key := text[from:to]
		if key != "machine" && key != "login" && key != "password" && key != "account" && key != "port" || next >= len(text) {
			return
		}
		if from, to, i = nextWord(text, next); key == "password" && pairs > 0 && to > from && !standsIn(text[from:to]) {
			f.add(from, to, kindPassword)
		}
	}
}

// command starts at a program that takes a password among its arguments.
func (f *finder) command(start, i int) {
	text, program := f.text, f.text[start:i]
	if start < f.commandEnd {
		return
	}
	limit := lineEnd(text, i)
	for continued := 0; continued < 16 && limit < len(text) && text[limit-1] == '\\'; continued++ {
		limit = lineEnd(text, min(limit+2, len(text)))
	}
	for text = text[:limit]; i < limit; {
		from, to, next := nextWord(text, i)
		word := text[from:to]
		switch i = next; {
		case word == "|" || word == "&&" || word == ";":
			limit = from
		case at(word, 0) != '-' || len(word) < 2:
		case program == "curl" && (word == "--user" || word == "--proxy-user" || letter.all(word[1:]) && len(word) < 7 && word[len(word)-1]|0x20 == 'u'):
			from, to, i = nextWord(text, min(next, limit))
			f.login(from, to)
		case program == "curl" && (strings.HasPrefix(word, "-u") || strings.HasPrefix(word, "--user=")):
			f.login(from, to)
		case program == "curl" && (word == "-b" || word == "--cookie"):
			from, to, i = nextWord(text, min(next, limit))
			f.cookies(from, to)
		case program == "mysql" && word[1] == 'p' && len(word) > 2:
			f.literalPassword(from+2, to)
		case program == "redis-cli" && word == "-a", word == "-p" && (program == "sshpass" || program == "docker login"):
			from, to, _ = nextWord(text, min(next, limit))
			f.literalPassword(from, to)
			limit = to
		}
	}
	f.commandEnd = limit
}

// login takes the password of user:password, or the key of "key:".
func (f *finder) login(start, end int) {
	switch user, password, ok := strings.Cut(f.text[start:end], ":"); {
	case !ok || digit.all(user) && digit.all(password):
	case password == "" && len(user) >= 16 && looksRandom(user):
		f.add(start, end-1, kindSecret)
	default:
		f.literalPassword(end-len(password), end)
	}
}

func (f *finder) literalPassword(start, end int) {
	if start < end && !standsIn(f.text[start:end]) {
		f.add(start, end, kindPassword)
	}
}

// pgpass finds the lines host:port:database:user:password.
func (f *finder) pgpass() {
	text := f.text
	name := func(i int) int {
		if at(text, i) == '*' {
			return i + 1
		}
		return (word | hyphen | dot | hole).skip(text, i)
	}
	for colon := nextByte(text, 0, ':'); colon < len(text); colon = nextByte(text, colon+1, ':') {
		port := digit.skip(text, colon+1)
		if at(text, colon+1) == '*' {
			port++
		} else if port-colon <= 4 || port-colon > 6 {
			continue
		}
		database := name(port + 1)
		user := name(database + 1)
		if at(text, port) != ':' || at(text, database) != ':' || at(text, user) != ':' || database == port+1 || user == database+1 ||
			digit.all(text[port+1:database]) || hex.all(text[port+1:database]) && hex.all(text[database+1:user]) {
			continue
		}
		end := user + 1
		for ; end < len(text) && !(space | quote).has(text[end]) && text[end] != ':' && (text[end] != '\\' || oneOf(at(text, end+1), `:\`)); end++ {
			if text[end] == '\\' {
				end++
			}
		}
		if (alnum.has(at(text, colon-1)) || oneOf(at(text, colon-1), "*\xff")) && at(text, end) != ':' {
			f.literalPassword(user+1, end)
		}
	}
}
