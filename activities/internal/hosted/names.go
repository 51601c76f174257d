package hosted

import (
	"crypto/sha256"
	"fmt"
	"regexp"
)

const maxName = 64

var (
	notInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)
	// Anthropic refuses these in the name of an argument, such as $filter or page[size].
	notInArgument = regexp.MustCompile(`[^A-Za-z0-9_.-]`)
)

// names spells a set of names as the APIs demand. A name that fits is kept.
type names struct {
	unfit      *regexp.Regexp
	wire, real map[string]string
}

func newNames(unfit *regexp.Regexp, all []string) names {
	n := names{unfit: unfit, wire: map[string]string{}, real: map[string]string{}}
	for _, name := range all {
		if n.fits(name) {
			n.real[name] = name
		}
	}
	for _, name := range all {
		wire := n.spelt(name)
		n.wire[name], n.real[wire] = wire, name
	}
	return n
}

func (n names) fits(name string) bool {
	return name != "" && len(name) <= maxName && !n.unfit.MatchString(name)
}

// spelt returns the name to send, also for one that the model made up in an earlier turn.
func (n names) spelt(name string) string {
	if wire, ok := n.wire[name]; ok {
		return wire
	}
	if n.fits(name) {
		return name
	}
	wire := n.unfit.ReplaceAllString(name, "__")
	if _, taken := n.real[wire]; taken || !n.fits(wire) {
		sum := sha256.Sum256([]byte(name))
		wire = fmt.Sprintf("%.*s_%x", maxName-9, wire, sum[:4])
	}
	return wire
}

// meant returns the name that a model means. One that was not offered comes back as it is.
func (n names) meant(wire string) string {
	if name, ok := n.real[wire]; ok {
		return name
	}
	return wire
}
