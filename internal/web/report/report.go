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

// Options says how to put real values back. A nil function leaves placeholders as
// they are. The functions are called when a timeline is rendered, for what it shows.
type Options struct {
	Text  func(string) string
	Value func(json.RawMessage) json.RawMessage
}

// Run is a run, ready to be shown.
type Run struct {
	options Options
	account *narrate.Account
}

// New shows an account.
func New(a *narrate.Account, o Options) *Run { return &Run{o, a} }
