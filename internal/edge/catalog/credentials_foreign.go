package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/person"
	"github.com/paraph-go/paraph/redact"
)

var (
	// labelled matches what comes before the value in --flag=VALUE, NAME=VALUE and Header: VALUE.
	labelled = regexp.MustCompile(`^(?:--[\w-]+=)?-{0,2}([A-Za-z_][\w.-]*)(?:=|: *)`)
	scheme   = regexp.MustCompile(`(?i)^(bearer|basic|token) +`)
	// hinting matches the names that say too little for a graph to be refused, as it is for secretName.
	hinting = regexp.MustCompile(`(?i)bearer|(pass|pwd|pw)([_-]|$)`)
	// login matches USER:PASSWORD. database matches USER/PASSWORD@HOST, with a port or a service.
	login    = regexp.MustCompile(`^[^:]+:.*\D`)
	database = regexp.MustCompile(`^\w+/[^/@\s]+@(//)?[\w.-]+(:\d+|/\w)`)
	// attached matches -pPASSWORD, and neither a port nor a long flag with one dash. wordlike may be either.
	attached = regexp.MustCompile(`^-p[^\s=$]*([a-z][^\s=$]*\d|\d[^\s=$]*[a-z]|[^\sa-z\d=$:._-])[^\s$]*$`)
	wordlike = regexp.MustCompile(`^-p[a-z]{4,}$`)
	// signing matches the parameters of a URL that grant access under a name that does not say so.
	signing = regexp.MustCompile(`(?i)^(sig|code|sas|sid|jwt|pw|session_?(id)?)$|signature$`)
	// generated matches a word that is no package's name, version or path.
	generated = regexp.MustCompile(`^[^/@.]{16,}$|^[\w+/.-]{32,}=*$`)
	// packaged matches a package's name, perhaps with a version.
	packaged = regexp.MustCompile(`^[a-z]{1,15}\d{0,2}([_-][a-z]{1,15}\d{0,2})+$|^[a-z][a-z\d_-]*[=<>~]=\d+(\.\d+)*$`)
)

// A Judge finds credentials in the settings of another program's MCP servers. In doubt, a value is one.
type Judge struct{ Scanner *redact.Scanner }

func telling(name string) bool { return secretName.MatchString(name) || hinting.MatchString(name) }

// Setting returns where a credential starts in a header or a variable of the environment, or -1. It runs to the value's end.
func (j Judge) Setting(name, value string) int {
	start := len(scheme.FindString(value))
	// What a variable stands for is not here to be judged.
	rest := strings.TrimSpace(variable.ReplaceAllString(value[start:], ""))
	if rest == "" || start == 0 && !telling(name) && harmless(rest) && !j.holds(value) {
		return -1
	}
	return start
}

// Argument is Setting for a word of a command, which follows the word before. It also names the credential.
func (j Judge) Argument(before, word string) (start int, name string) {
	if m := labelled.FindStringSubmatch(word); m != nil && !packaged.MatchString(word) && !strings.HasPrefix(word[len(m[0]):], "//") && (!strings.Contains(m[0], ":") || strings.Contains(word, " ") || telling(m[1])) {
		if start = j.Setting(m[1], word[len(m[0]):]); start >= 0 {
			return len(m[0]) + start, m[1]
		}
		if !strings.Contains(word, " ") {
			return -1, ""
		}
	}
	// MySQL's tools take a password with no space before it. A flag is a word of the dictionary.
	if attached.MatchString(word) || wordlike.MatchString(word) && !telling(word) && !person.Ordinary(word[1:]) {
		return len("-p"), "p"
	}
	// Where flags have two dashes, a long word with one is a value.
	isFlag := strings.HasPrefix(word, "-") && (!strings.HasPrefix(before, "--") || strings.HasPrefix(word, "--") || len(word) < 5)
	if flag := strings.TrimLeft(before, "-"); flag != before && !strings.Contains(flag, "=") && !isFlag {
		// After -p may come a port, a package or a password.
		if name = flag; telling(flag) || flag == "p" && !number.MatchString(word) && !strings.ContainsAny(word, "/@") ||
			(flag == "u" || flag == "user") && login.MatchString(word) && !strings.Contains(word, "://") {
			return j.Setting("secret", word), flag
		}
	}
	words := strings.Fields(word)
	if len(words) == 2 && scheme.MatchString(word) {
		return j.Setting(name, word), name
	}
	if len(words) > 1 { // a shell's command, or JSON
		for i := range words {
			if start, _ := j.Argument(words[max(i-1, 0)], strings.Trim(words[i], `"'`)); start >= 0 {
				return 0, name
			}
		}
	}
	bare := variable.ReplaceAllString(word, "")
	if j.holds(word) || database.MatchString(bare) || strings.HasPrefix(word, "{") && secretName.MatchString(word) ||
		len(words) == 1 && !harmless(bare) && (strings.Contains(bare, "://") && !j.onlyVariables(word) || generated.MatchString(bare) && !packaged.MatchString(bare) && strings.ContainsAny(bare, "0123456789")) {
		return 0, name
	}
	return -1, ""
}

// onlyVariables reports whether a URL is harmless but for a password that is a variable.
func (Judge) onlyVariables(url string) bool {
	m := urlPassword.FindStringSubmatch(url)
	return m != nil && variable.FindString(m[1]) == m[1] && harmless(variable.ReplaceAllString(strings.Replace(url, m[0], "://", 1), ""))
}

func (j Judge) holds(text string) bool {
	bare := variable.ReplaceAllString(text, "")
	return urlPassword.MatchString(bare) || slices.ContainsFunc(urlParam.FindAllStringSubmatch(bare, -1), func(m []string) bool { return secretName.MatchString(m[1]) || signing.MatchString(m[1]) }) ||
		slices.ContainsFunc(j.Scanner.Scan(text), func(s redact.Span) bool { return redact.IsSecret(s.Kind) })
}
