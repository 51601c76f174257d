package catalog

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/redact"
)

// Destination is where a binding leads in this process.
type Destination struct {
	// Name is the origin of its address, or the name of its program with the origins that variables give it.
	Name string
	// Values are what its variables hold, credentials aside. They may still be sensitive.
	Values []string
	// Program is the file that runs, and Folder the one that it runs in. An address has neither.
	Program, Folder Place
}

// ToolDestination resolves a tool of a graph in dir.
func ToolDestination(t graph.Tool, dir string) Destination {
	return resolve(&graph.Definition{Tools: map[string]graph.Tool{"": t}}, dir)
}

// ServerDestination resolves an MCP server of a graph in dir.
func ServerDestination(s graph.MCP, dir string) Destination {
	return resolve(&graph.Definition{MCP: map[string]graph.MCP{"": s}}, dir)
}

func resolve(one *graph.Definition, dir string) (d Destination) {
	var words, hosts []string
	for _, f := range bindingFields(one) {
		texts, whole := f.literals()
		text := strings.Join(texts, "\x00")
		expanded, _ := Expand(text) // a graph with a variable unset is not served
		value := f.withoutCredentials(text)
		switch {
		case f.role == program:
			d.Name, d.Program, value = filepath.Base(value), programAt(expanded, dir), expanded
		case f.role == address:
			// The origin counts whatever the variables in it are called.
			d.Name, value = origin(value), origin(expanded)+" "+value
		case f.word && whole:
			words = append(words, expanded)
		}
		if variable.MatchString(text) {
			d.Values, hosts = append(d.Values, value), append(hosts, originIn.FindAllString(value, -1)...)
		}
	}
	if d.Program != (Place{}) {
		d.Folder = folderAt(dir, words)
		if slices.Sort(hosts); len(hosts) > 0 {
			d.Name += " (" + strings.Join(slices.Compact(hosts), ", ") + ")"
		}
	}
	return d
}

var (
	originOf = regexp.MustCompile(`^([^/?#]*://)?([^/?#]*@)?([^/?#\x00]*)`)
	// originIn takes a port only if it is one, since a password with a slash in it is left in place.
	originIn = regexp.MustCompile(`\b[a-z][a-z0-9+]*://[\w.-]+(:\d+\b)?`)
)

func origin(address string) string {
	m := originOf.FindStringSubmatch(strings.TrimSpace(address))
	return m[1] + m[3]
}

var (
	// Masking takes a value for a credential when in doubt. Here doubt must go the
	// other way, since a value that is set aside can change without anyone being asked.
	credentialName = regexp.MustCompile(`(?i)(key|token|secret|passw(or)?d|passphrase|credential|authorization|cookie|signature)s?$|(^|[_-])(auth|pass|pwd|pat|sig|bearer)$`)
	selectorName   = regexp.MustCompile(`(?i)(project|partition|routing|sort|object|file|s3|issue)[_-]?key$`)

	label    = regexp.MustCompile(`([\w-]+)["']?\s*[=:]\s*["']?((?i:bearer|basic|token) )?$`)
	userInfo = regexp.MustCompile(`://[^/?#\s]*@`)
	pair     = regexp.MustCompile(`([\w-]+)=[^&;#\s\x00]*`)
	token    = regexp.MustCompile(`[\w.-]{16,}`)

	detectors = sync.OnceValue(func() *redact.Scanner {
		s, _ := redact.NewScanner(redact.Options{}) // the default options are valid
		return s
	})
)

func namesCredential(name string) bool {
	return credentialName.MatchString(name) && !selectorName.MatchString(name)
}

// withoutCredentials expands the variables in a field's text, but for those that hold a credential.
// Of any other it leaves out the credentials inside, as in a URL or a connection string.
func (f field) withoutCredentials(text string) string {
	out := ""
	for run, isVariable := range SplitVariables(text) {
		if isVariable {
			name, value := nameOf(run), os.Getenv(nameOf(run))
			m := label.FindStringSubmatch(out)
			named := namesCredential(name) || namesCredential(f.name) || namesCredential(f.flag) || m != nil && namesCredential(m[1])
			if u, err := url.Parse(value); !named || err == nil && u.Host != "" {
				run = value
			}
		}
		out += run
	}
	out = pair.ReplaceAllStringFunc(userInfo.ReplaceAllString(out, "://"), func(pair string) string {
		if name, _, _ := strings.Cut(pair, "="); namesCredential(name) {
			return name + "="
		}
		return pair
	})
	return token.ReplaceAllStringFunc(out, func(word string) string {
		if spans := detectors().Scan(word); len(spans) == 1 && redact.IsSecret(spans[0].Kind) {
			return word[:spans[0].Start] + word[spans[0].End:]
		}
		return word
	})
}
