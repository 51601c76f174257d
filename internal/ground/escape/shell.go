package escape

import (
	"regexp"
	"strings"
)

// A leading "=" is left out because zsh expands it.
var bareWord = regexp.MustCompile(`^[\w@%+:,./-][\w@%+=:,./-]*$`)

// Shell returns s as one argument for a POSIX shell, quoted only if it needs to be.
func Shell(s string) string {
	if bareWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}
