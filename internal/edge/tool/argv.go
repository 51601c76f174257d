package tool

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// argv fills in a command line. A word that is exactly one array becomes its elements.
func (c Call) argv(templates []string) ([]string, error) {
	var argv []string
	options := true
	for _, template := range templates {
		pieces, err := c.pieces(template)
		if err != nil {
			return nil, err
		}
		words := []string{join(pieces)}
		var items []json.RawMessage
		if len(pieces) == 1 && jsonv.Type(pieces[0].value) == "array" && json.Unmarshal(pieces[0].value, &items) == nil {
			words = words[:0]
			for _, item := range items {
				words = append(words, jsonv.Text(item))
			}
		}
		// The first piece that is not empty decides whether the word reads as an option.
		first := slices.IndexFunc(pieces, func(p piece) bool { return p.text != "" })
		if options && first >= 0 && pieces[first].value != nil {
			src := pieces[first].src
			if slices.ContainsFunc(words, func(word string) bool { return strayOption(word, src) }) {
				return nil, fmt.Errorf(`{{ %s }} starts with "-", so the program would take it for an option; to allow that text, put "--" before it in exec`, src)
			}
		}
		options = options && template != "--"
		argv = append(argv, words...)
	}
	return argv, nil
}

// strayOption reports whether word is an option that the graph's author did not
// write, as they did in {{ args.all ? ["--all"] : [] }}. A negative number is not one.
func strayOption(word, src string) bool {
	written := strings.Contains(src, `"`+word+`"`) || strings.Contains(src, `'`+word+`'`)
	return strings.HasPrefix(word, "-") && !json.Valid([]byte(word)) && !written
}
