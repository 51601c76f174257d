package record

import "regexp"

var (
	thought           = regexp.MustCompile(`(?s)^\s*<think(ing)?>.*?</think(ing)?>\s*`)
	unfinishedThought = regexp.MustCompile(`^\s*<think(ing)?>`)
)

// AfterThought drops the reasoning that some servers leave at the head of a reply, and reports whether what is left begins more of it.
func AfterThought(text string) (rest string, thinking bool) {
	rest = text[len(thought.FindString(text)):]
	return rest, unfinishedThought.MatchString(rest)
}
