package graph

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// maxNameLength bounds every name, in bytes.
const maxNameLength = 64

// unknownName says that name is none of the known ones, and what to write instead.
func unknownName(what, name string, known []string) string {
	const mostListed = 20
	text := fmt.Sprintf("unknown %s %.*q", what, 2*maxNameLength, name)
	switch near := nearestName(name, known); {
	case near != "":
		return fmt.Sprintf("%s (did you mean %q?)", text, near)
	case len(known) == 0:
		return text + " (there are none)"
	case len(known) <= mostListed:
		return text + " (expected one of: " + strings.Join(known, ", ") + ")"
	}
	return text
}

// nearestName returns the known name that name could be a slip for, if any.
func nearestName(name string, known []string) string {
	if len(name) > 2*maxNameLength {
		return ""
	}
	best, least := "", min(len(name)/3+2, len(name))
	for _, candidate := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d < least {
			best, least = candidate, d
		}
	}
	return best
}
