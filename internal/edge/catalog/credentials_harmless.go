package catalog

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A longer run of words with no dot or slash may be a passphrase.
const maxPhrase = 24

var (
	number    = regexp.MustCompile(`^[-+]?\d+(\.\d+)?$`)
	separator = regexp.MustCompile(`[-_./\\,@~ ]+|:\d+`)
	word      = regexp.MustCompile(`^(\p{Lu}?\p{Ll}{1,19}|\p{Lu}{1,12})?\d{0,8}$|^[\pL\d]{1,4}$`)
)

// harmless reports whether a value is plainly not a credential: a number, a few
// words, a host, a path, or a URL made of those. In doubt it says no.
func harmless(value string) bool {
	if u, err := url.Parse(value); err == nil && u.Host != "" {
		rest := strings.NewReplacer("=", "/", "&", "/").Replace(u.RawQuery)
		return u.User == nil && words(u.Path+"/"+rest+"/"+u.Fragment)
	}
	if number.MatchString(value) || isPath(value) {
		return true
	}
	return words(value) && (len(value) <= maxPhrase || strings.ContainsAny(value, `./\`))
}

func words(s string) bool {
	for _, part := range separator.Split(s, -1) {
		if !word.MatchString(part) {
			return false
		}
	}
	return true
}

// isPath reports whether value, or the first entry of a list such as PATH, is a
// file or is in a real folder. A leading slash proves nothing: base64 has them too.
func isPath(value string) bool {
	path, _, _ := strings.Cut(value, string(filepath.ListSeparator))
	if !filepath.IsAbs(path) {
		return false
	}
	if dir := filepath.Dir(path); dir != filepath.Dir(dir) {
		path = dir
	}
	_, err := os.Stat(path)
	return err == nil
}
