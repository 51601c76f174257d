// Package report shows a run to a person: its graph with the path taken, and a
// timeline of what the agent saw, said and did, and who allowed it. The output
// is HTML with no script and no style attribute, in which recorded text stays text.
package report

import (
	_ "embed" // for CSS
	"encoding/json"

	"github.com/paraph-go/paraph/internal/core/narrate"
)

// CSS styles diagrams and timelines for light, dark and print. Every class begins with "r-".
//
//go:embed report.css
var CSS string

// Options says what a page can add to the records. Its functions are called as a timeline is rendered, and may be nil.
type Options struct {
	// Show puts real values back, but for the placeholders that shut names. shut may be nil.
	Show func(masked json.RawMessage, shut func(name string) bool) json.RawMessage
	// Whole gives the address of a page with all of a record's entry.
	Whole func(seq int64) string
}

// Run is a run, ready to be shown.
type Run struct {
	options Options
	account *narrate.Account
}

// New shows an account.
func New(a *narrate.Account, o Options) *Run { return &Run{o, a} }
