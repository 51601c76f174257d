package redact

import (
	"slices"
	"strings"
)

// nameEndings are the last words of names under which secrets are kept. Only the
// last word counts, so max_tokens and password_policy are not such names.
var nameEndings = slices.Concat(passwordNames, []string{"pass", "pw", "secret", "token", "key", "authorization"})

var passwordNames = []string{"password", "passwd", "passphrase", "pwd", "passwort", "kennwort", "wachtwoord", "mot de passe", "contraseña", "senha"}

// customField ends the name of any field that is added to Salesforce.
const customField = "__c"

// role is what a name says of its value.
type role uint8

const (
	ordinary      role = iota
	password           // chosen by a person, so it may look like anything
	maybePassword      // a bare "pass" or "pw": only what has letters and digits
	credential         // api_key, client_secret: anything but plain words
	maybeToken         // a bare "token" or "secret": only what looks generated
	header             // Authorization
)

var (
	passOwners      = []string{"db", "user", "admin", "root", "smtp", "mail", "ftp", "sql", "redis", "proxy", "auth", "store"}
	passKinds       = []string{"boarding", "season", "day", "gate", "bus", "rail", "travel", "parking", "guest", "visitor", "first", "second"}
	keyPurposes     = []string{"api", "secret", "access", "private", "account", "signing", "encryption", "master", "auth", "subscription", "hmac", "jwt", "aes"}
	tokenPurposes   = []string{"access", "refresh", "auth", "api", "session", "bearer", "bot", "secret", "private"}
	secretPurposes  = []string{"client", "api", "app", "jwt", "webhook", "signing", "session", "shared", "consumer"}
	harmlessTokens  = []string{"page", "next", "pagination", "continuation", "cursor", "sync", "resume", "idempotency"}
	workingTokens   = []string{"skip", "delta", "paging", "scroll", "continue", "marker", "forward", "backward", "lock", "task", "client", "request", "change", "concurrency"}
	passwordRepeats = []string{"confirmation", "confirm"}
)

// roleOf judges a name by its ending and by what comes before that.
func roleOf(before, ending string) role {
	switch ending {
	case "authorization":
		return header
	case "pass", "pw":
		if endsIn(before, passOwners) != "" {
			return password
		} else if !word.has(at(before, len(before)-1)) && endsIn(before, passKinds) == "" {
			return maybePassword
		}
	case "key":
		if endsIn(before, keyPurposes) != "" {
			return credential
		}
	case "secret":
		if endsIn(before, secretPurposes) != "" {
			return credential
		}
		return maybeToken
	case "token":
		if endsIn(before, tokenPurposes) != "" {
			return credential
		}
		// A model has to read a page token to ask for the next page.
		if endsIn(before, harmlessTokens) == "" && !isWorkingToken(before) {
			return maybeToken
		}
	default:
		if slices.Contains(passwordNames, ending) {
			return password
		}
	}
	return ordinary
}

// isWorkingToken knows the tokens that an API hands out for the next call. An environment's CLIENT_TOKEN is not one.
func isWorkingToken(before string) bool {
	w := endsIn(before, workingTokens)
	end := (^letter).back(before, len(before), len(before)-1)
	return w != "" && wordStart(before, end, 0) == end-len(w) && !strings.HasSuffix(before, "CLIENT_")
}

// endsIn returns the word that text ends in, ignoring case and one separator.
func endsIn(text string, words []string) string {
	end := len(text)
	if (underscore | hyphen | dot | blank).has(at(text, end-1)) {
		end--
	}
	last := at(text, end-1) | 0x20
	for _, w := range words {
		if w[len(w)-1] == last && hasFold(text, end-len(w), w) {
			return w
		}
	}
	return ""
}

// kindFor names the secret found under a name.
func kindFor(before, value string) string {
	switch {
	case len(value) == 40 && endsIn(before, []string{"access", "secret"}) != "" && base64Std.all(value):
		return kindAWSSecret
	case len(value) >= 86 && endsIn(before, []string{"account"}) != "":
		return kindAzureKey
	}
	return kindSecret
}

// splitName divides a label that has one of nameEndings.
func splitName(label string) (before, ending string) {
	name := label[:digit.back(label, len(label), 0)]
	if w := endsIn(name, passwordRepeats); w != "" {
		name = name[:len(name)-len(w)]
	}
	if ending = endsIn(name, nameEndings); ending == "" {
		return "", ""
	}
	before = strings.TrimRight(name, "_-. \t")
	return before[:len(before)-len(ending)], ending
}

// secretField treats the whole text as the value of f.key.
func (f *finder) secretField() {
	before, ending := splitName(f.key)
	switch r := roleOf(before, ending); r {
	case ordinary:
	case header:
		f.authorization(0)
	case password, maybePassword:
		if isPassword(ending, f.text) && (r == password || isChosen(f.text)) {
			f.add(0, len(f.text), kindPassword)
		}
	default:
		if isLiteralToken(r, f.text) {
			f.add(0, len(f.text), kindFor(before, f.text))
		}
	}
}
