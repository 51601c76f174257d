package tool

import (
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/edge/catalog"
)

var (
	authority = regexp.MustCompile(`^[A-Za-z]+://[^/?#]*`)
	// unescaped matches what a URL may not hold as it is. Given any of it in a
	// path, net/url escapes the whole path afresh and turns %2F back into a slash.
	unescaped = regexp.MustCompile(`[^-A-Za-z0-9._~!$&'()*+,;=:@/?#%\[\]]+`)
)

// url fills in a URL so that no argument can leave the place that the template gives it.
func (c Call) url(template string) (*url.URL, error) {
	pieces, err := c.pieces(template)
	if err != nil {
		return nil, err
	}
	var s string
	inPath := map[int]piece{} // by the number of the segment
	for _, p := range pieces {
		host := authority.FindString(s)
		switch {
		case p.value == nil:
			s += p.text
		case host == "" || host == s:
			return nil, fmt.Errorf("{{ %s }} would choose the host: put a / before it", p.src)
		case strings.ContainsAny(s, "?#"):
			s += url.QueryEscape(p.text)
		default:
			inPath[strings.Count(s[len(host):], "/")] = p
			s += url.PathEscape(p.text)
		}
	}
	host := authority.FindString(s)
	u, err := catalog.ParseURL(host + unescaped.ReplaceAllStringFunc(s[len(host):], url.PathEscape))
	if err != nil {
		return nil, err
	}
	for i, segment := range strings.Split(u.EscapedPath(), "/") {
		if p, ok := inPath[i]; ok && leavesPlace(segment) {
			return nil, fmt.Errorf(`{{ %s }} makes a path segment that is empty, "." or "..", which names another resource`, p.src)
		}
	}
	return u, nil
}

// leavesPlace also looks behind escaped slashes, which some servers decode before they route.
func leavesPlace(segment string) bool {
	text, err := url.PathUnescape(segment)
	steps := strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == '\\' })
	return err != nil || text == "" || text == "." || slices.Contains(steps, "..")
}
