// Package narrate words what a request needs and how to answer it, the same way
// for the terminal, the Temporal web UI and notifications. It does not escape:
// the caller does that for its own medium.
package narrate

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Who words the people whom a request needs.
func Who(r approval.Request) string {
	var needs []string
	for _, n := range r.Needs() {
		s := "one person"
		if n.Quorum > 1 {
			s = fmt.Sprintf("%d people", n.Quorum)
		}
		if n.Role != "" {
			s += " with the role " + n.Role
		}
		needs = append(needs, s)
	}
	return strings.Join(needs, " and ")
}

// Needs says where a call goes, who can decide a request, and by when.
func Needs(r approval.Request) string {
	s := "Needs " + Who(r)
	if r.Destination != "" {
		s = "Goes to " + r.Destination + ". " + s
	}
	if r.StartedBy != "" {
		s += ", not " + r.StartedBy + ", who started the run"
	}
	s += "."
	if len(r.Approvals) > 0 {
		names := make([]string, len(r.Approvals))
		for i, v := range r.Approvals {
			names[i] = v.By
		}
		said := "Approved"
		if r.Kind == approval.KindOutcome {
			said = fmt.Sprintf("Answered %q", r.Approvals[0].Answer)
		}
		s += " " + said + " so far by " + strings.Join(names, ", ") + "."
	}
	if r.ExpiresAt != nil {
		s += " Expires " + r.ExpiresAt.UTC().Format(time.RFC3339) + "."
	}
	return s
}

// Starter returns the two commands that answer a request, yes first. program is
// how the reader's shell runs starter. A request's ID needs no quoting.
func Starter(program string, r approval.Request, signed bool) []string {
	who := " " + r.ID + " --as " + sign.SampleName
	if signed {
		who += " --key ~/.ssh/id_ed25519"
	}
	if r.Kind == approval.KindOutcome {
		return []string{program + " resolve" + who + " --happened", program + " resolve" + who + " --not-happened"}
	}
	return []string{program + " approve" + who, program + " reject" + who + " --reason 'why not'"}
}

// Signal returns the data of an unsigned signal that says yes.
func Signal(r approval.Request) string {
	d := approval.Decision{Request: r.ID, Answer: approval.Approve, By: sign.SampleName}
	if r.Kind == approval.KindOutcome {
		d.Answer = approval.Happened
	}
	return string(jsonv.Encode(d))
}

// Refusal says whose signal was refused, and why.
func Refusal(r approval.Refusal) string {
	return "from " + cmp.Or(r.By, "an unnamed sender") + ": " + r.Message
}

// InboxLink returns the address of a request's page. It keeps the query of base,
// which may hold the token of a local inbox.
func InboxLink(base, request string) string {
	u, err := url.Parse(base)
	if err != nil {
		return base
	}
	return u.JoinPath("requests", request).String()
}
