package catalog

import (
	"encoding/base64"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/graph"
)

// Shorter values occur in ordinary text by chance.
const minCredential = 6

var (
	secretName  = regexp.MustCompile(`(?i)key|token|secret|passw(or)?d|passphrase|credential|authorization|cookie|(^|[_-])(auth|pass|pwd|pat)$`)
	urlPassword = regexp.MustCompile(`://[^/:@\s]*:([^/\s]+)@`)
	urlParam    = regexp.MustCompile(`[?&]([^=&#\s]+)=([^&#\s]+)`)
	// notKeys are an authentication scheme, and what local servers tell people to use where they need no key.
	notKeys = []string{"bearer", "ollama", "lm-studio", "not-needed", "no-key", "unused"}
)

// Credentials returns, sorted, the values that the bindings of def and its
// subgraphs hold as credentials, so that a run can mask them wherever they turn up.
func Credentials(def *graph.Definition) []string {
	found := credentials{}
	for _, v := range vendors {
		found.add(os.Getenv(v.keyVar))
		found.addEmbedded(os.Getenv(v.urlVar))
	}
	for _, def := range def.Graphs() {
		for _, f := range bindingFields(def) {
			found.addField(f)
		}
	}
	return sorted(found)
}

// HeldCredentials returns, sorted, the credentials among a worker's own settings: each of
// secrets, and the passwords and keys inside each of urls.
func HeldCredentials(secrets []string, urls ...string) []string {
	found := credentials{}
	for _, secret := range secrets {
		found.add(secret)
	}
	for _, u := range urls {
		found.addEmbedded(u)
	}
	return sorted(found)
}

type credentials map[string]bool

func (c credentials) add(value string) {
	value = strings.TrimSpace(value)
	if len(value) >= minCredential && !slices.Contains(notKeys, strings.ToLower(value)) {
		c[value] = true
	}
}

func (c credentials) addField(f field) {
	secret := f.role == apiKey || secretName.MatchString(f.name)
	texts, whole := f.literals()
	for _, text := range texts {
		for _, name := range variables(text) {
			if value := os.Getenv(name); secret || secretName.MatchString(name) || !harmless(value) {
				c.add(value)
			}
		}
		value, err := Expand(text)
		if err != nil {
			continue
		}
		c.addEmbedded(value)
		switch {
		case f.role == plain:
		case secret && f.role == parameter:
			c.addUnlessHarmless(value)
		case secret && whole && f.role == header:
			c.addHeader(f.name, value)
		case secret && whole, f.role == envEntry && whole && !harmless(value):
			c.add(value)
		case secret:
			// Text beside an expression is mostly a scheme or a prefix.
			c.addUnlessHarmless(strings.Fields(value)...)
		}
	}
}

func (c credentials) addUnlessHarmless(values ...string) {
	for _, value := range values {
		if !harmless(value) {
			c.add(value)
		}
	}
}

// addHeader adds a header's value, and the parts of it that a server may repeat alone.
func (c credentials) addHeader(name, value string) {
	c.add(value)
	if strings.EqualFold(name, "Cookie") {
		for pair := range strings.SplitSeq(value, ";") {
			name, value, _ := strings.Cut(pair, "=")
			if secretName.MatchString(name) || !harmless(value) {
				c.add(value)
			}
		}
		return
	}
	scheme, token, _ := strings.Cut(strings.TrimSpace(value), " ")
	c.add(token)
	if pair, err := base64.StdEncoding.DecodeString(token); err == nil && strings.EqualFold(scheme, "Basic") {
		user, password, _ := strings.Cut(string(pair), ":")
		c.add(password)
		c.addUnlessHarmless(user)
	}
}

// addEmbedded adds the passwords and keys of any URL in text, as written and decoded.
func (c credentials) addEmbedded(text string) {
	var values []string
	for _, m := range urlPassword.FindAllStringSubmatch(text, -1) {
		values = append(values, m[1])
	}
	for _, m := range urlParam.FindAllStringSubmatch(text, -1) {
		// A parameter such as sort_key=created has the name and not the nature.
		if secretName.MatchString(m[1]) && !harmless(m[2]) {
			values = append(values, m[2])
		}
	}
	for _, value := range values {
		c.add(value)
		if decoded, err := url.PathUnescape(value); err == nil {
			c.add(decoded)
		}
	}
}
