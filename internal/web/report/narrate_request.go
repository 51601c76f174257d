package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// Assurance says in plain words how a name was established.
func Assurance(a approval.Assurance) string {
	switch a {
	case approval.Signed:
		return "signed with an SSH key"
	case approval.Authenticated:
		return "authenticated by sign-in"
	}
	return "asserted: the name was taken on trust"
}

// Verdict says in plain words what a person answered, as in "Approved by alice".
func Verdict(d approval.Decision) string {
	switch {
	case d.Answer == approval.Reject:
		return "Rejected by " + d.By
	case d.Answer == approval.Happened:
		return "Settled as happened by " + d.By
	case d.Answer == approval.NotHappened:
		return "Settled as not happened by " + d.By
	case d.Answer != approval.Approve:
		return fmt.Sprintf("Answered %q by %s", d.Answer, d.By)
	case len(d.Args) > 0:
		return "Edited and approved by " + d.By
	}
	return "Approved by " + d.By
}

func (n *narrator) opened(o record.Opened) {
	n.asked[o.ID] = len(n.entries)
	title, parts := "Asked for approval", []part{{text: o.Subject}}
	switch o.Kind {
	case approval.KindTool:
		title, parts = "Asked for approval to call "+o.Tool, []part{{value: o.Args}}
	case approval.KindOutcome:
		title = "Asked a person what happened"
	}
	var terms []string
	if o.Destination != "" {
		parts = append(parts, part{label: "goes to", text: o.Destination})
	}
	if o.Replaces != "" {
		terms = append(terms, "with the edited arguments")
	}
	if o.Quorum > 1 {
		terms = append(terms, fmt.Sprintf("needs %d people", o.Quorum))
	}
	if o.Role != "" {
		terms = append(terms, "role "+o.Role)
	}
	for _, also := range o.Also {
		terms = append(terms, fmt.Sprintf("and %d of role %s", also.Quorum, also.Role))
	}
	if o.ExpiresAt != nil {
		terms = append(terms, "until "+o.ExpiresAt.UTC().Format(time.DateTime)+" UTC")
	}
	n.add(ask, title, strings.Join(append(terms, "request "+o.ID), ", "), parts...)
}

func (n *narrator) decided(d record.Decided) {
	t, note := good, Assurance(d.Assurance)
	if d.Answer == approval.Reject {
		t = bad
	}
	switch d.Assurance {
	case approval.Signed:
		note += ", " + d.Key
	case approval.Authenticated:
		note += " at " + d.Issuer
	}
	n.add(t, Verdict(d.Decision), note+", request "+d.Request,
		part{label: "reason", text: d.Reason}, part{label: "new arguments", value: d.Args}, part{label: "result", value: d.Result})
	n.failedOpen(d.FailedOpen)
}

func (n *narrator) refused(r approval.Refusal) {
	n.add(plain, "A signal was refused", "it claimed to be from "+cmp.Or(r.By, "nobody"), part{text: r.Message})
}

// closed tells of the outcomes that no decision shows.
func (n *narrator) closed(c record.Closed) {
	switch c.Outcome {
	case record.Expired:
		n.add(bad, "Nobody decided in time", "request "+c.Request)
	case record.Withdrawn:
		n.add(plain, "The request was withdrawn", c.Request)
	}
}
