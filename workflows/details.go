package workflows

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
)

// shownRequests keeps the details of a run with many open requests readable.
const shownRequests = 10

// describe writes the run's current details for the Temporal web UI. The UI
// renders them as Markdown without sanitising, so all outside text is escaped.
func (d *driver) describe() {
	if !d.stale && d.Result == nil {
		return
	}
	d.stale = false
	var b strings.Builder
	pending := d.Machine.Pending()
	switch {
	case d.Result != nil:
		fmt.Fprintf(&b, "**The run is %s.** %s\n\n", d.Result.Status, escape.Markdown(d.Result.Error))
	case len(pending) == 0:
		b.WriteString("**Running.** Nothing waits for a person.\n\n")
	}
	for _, r := range pending[:min(len(pending), shownRequests)] {
		describeRequest(&b, r, d.Scope.Roster)
	}
	if more := len(pending) - shownRequests; more > 0 {
		fmt.Fprintf(&b, "And %d more: see the query `pending`.\n\n", more)
	}
	if len(d.Refused) > 0 {
		b.WriteString("### Refused signals\n\n")
	}
	for _, r := range d.Refused {
		fmt.Fprintf(&b, "- %s, %s\n", r.At.Format(time.RFC3339), escape.Markdown(narrate.Refusal(r)))
	}
	workflow.SetCurrentDetails(d.ctx, b.String())
}

func describeRequest(b *strings.Builder, r approval.Request, signed bool) {
	subject := cmp.Or(narrate.QuestionOf(r).Subject, "Call "+r.Tool+" with:")
	fmt.Fprintf(b, "### Waiting for a person at %s\n\n%s\n\n", escape.Markdown(r.Node), escape.Markdown(subject))
	if len(r.Schema) > 0 {
		fmt.Fprintf(b, "The answer must fit:\n\n%s\n\n", escape.CodeBlock(escape.JSON(r.Schema)))
	}
	if r.Tool != "" { // in running text, the UI would curl the arguments' quotation marks
		fmt.Fprintf(b, "%s\n\n", escape.CodeBlock(escape.JSON(r.Args)))
	}
	if r.Said != "" {
		fmt.Fprintf(b, "The agent said:\n\n%s\n\n", escape.CodeBlock(escape.Block(r.Said)))
	}
	for _, why := range narrate.Reasons(r) {
		fmt.Fprintf(b, "Why: %s\n\n", escape.Markdown(why))
	}
	fmt.Fprintf(b, "%s\n\n", escape.Markdown(narrate.Needs(r)))
	fmt.Fprintf(b, "Answer from a shell:\n\n%s\n\n", escape.CodeBlock(strings.Join(narrate.Starter("starter", r, signed), "\n")))
	if signed {
		b.WriteString("Decisions must be signed. With `--print`, that command writes the data for the signal `approval`.\n\n")
		return
	}
	fmt.Fprintf(b, "Or send the signal `approval` from this page (More Actions), with:\n\n%s\n\n", escape.CodeBlock(narrate.Signal(r)))
}
