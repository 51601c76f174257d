package narrate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/sign"
)

// Who words the people whom a request needs.
func Who(r approval.Request) string {
	if r.Kind.Terms().Input && r.Role == "" {
		return "an answer from " + strings.Join(slices.Compact(r.Starters()), " or ")
	}
	return list(r.Needs(), " and ", func(n approval.Need) string { return people(r, n, n.Quorum) })
}

// Lacking words the people whom a request needs beyond those who have approved.
func Lacking(r approval.Request) string {
	needs := slices.DeleteFunc(r.Needs(), func(n approval.Need) bool { return r.Lacks(n) == 0 })
	return list(needs, " and ", func(n approval.Need) string { return people(r, n, r.Lacks(n)) })
}

func people(r approval.Request, n approval.Need, count int) string {
	s := "one person"
	if count > 1 {
		s = fmt.Sprintf("%d people", count)
	}
	if n.Role != "" {
		s += " with the role " + n.Role
	}
	return s + Escalation(r.Since(), n.Escalate)
}

// Escalation says who else can decide, and from when, to follow a role. It is empty for none.
func Escalation(opened time.Time, e approval.Escalation) string {
	if e.Role == "" {
		return ""
	}
	return fmt.Sprintf(" (from %s, %s too)", opened.Add(e.After).UTC().Format(time.RFC3339), e.Role)
}

// Reasons says, a line for each rule that holds, why it asks and what it still needs.
func Reasons(r approval.Request) (lines []string) {
	for _, reason := range r.Reasons {
		needs := "has its approvals"
		if lacks := r.Lacks(reason.Need); lacks == reason.Quorum {
			needs = "needs " + people(r, reason.Need, lacks)
		} else if lacks > 0 {
			needs = "still needs " + people(r, reason.Need, lacks)
		}
		lines = append(lines, strings.TrimSuffix(reason.Why, ".")+": "+needs+"."+SoFar(reason.Total))
	}
	return lines
}

// SoFar words a total, to follow a sentence. It is empty for none.
func SoFar(t *approval.Total) (s string) {
	if t == nil {
		return ""
	}
	if t.Before != "" {
		s = " The total before this call is " + string(t.Before) + "."
	}
	if len(t.Latest) > 0 {
		s += " Latest: " + list(t.Latest, "; ", func(c approval.Counted) string {
			return strings.TrimPrefix(string(c.Amount)+" in run "+c.Run, " in ") + " at " + c.At.UTC().Format(time.RFC3339)
		}) + "."
	}
	return s
}

// Needs says where a call goes, who can decide a request, and by when.
func Needs(r approval.Request) string {
	s := "Needs " + Who(r)
	if r.Destination != "" {
		s = "Goes to " + r.Destination + ". " + s
	}
	if r.StartedBy != "" && !r.Kind.Terms().Input {
		s += ", not " + strings.Join(slices.Compact(slices.Sorted(slices.Values(r.Starters()))), " or ") + ", who started the run"
		if len(r.Earlier) > 0 {
			s += " or one that it goes on from"
		}
	}
	if s += "."; len(r.Also) > 0 {
		s += " A person counts toward each role that they hold."
	}
	if len(r.Approvals) > 0 {
		said := "Approved"
		if r.Kind.Terms().Fact {
			said = fmt.Sprintf("Answered %q", r.Approvals[0].Answer)
		}
		s += " " + said + " so far by " + list(r.Approvals, ", ", func(v approval.Vote) string { return v.By }) + "."
	}
	if r.ExpiresAt != nil {
		s += " Expires " + r.ExpiresAt.UTC().Format(time.RFC3339) + "."
	}
	return s
}

// Refusal says whose signal was refused, and why.
func Refusal(r approval.Refusal) string {
	return "from " + cmp.Or(r.By, "an unnamed sender") + ": " + r.Message
}

// request words a step of a request, and reports whether it was one.
func (e *Entry) request(s runstate.Seen) bool {
	switch c := s.Content.(type) {
	case record.Opened:
		e.opened(c.Request)
	case record.PolicyRead:
		e.tell(Plain, "The rule or the roster changed while the request was open", "")
		if e.Line = string(s.Data); s.Asked != nil {
			void := slices.DeleteFunc(slices.Clone(s.Asked.Votes), func(v approval.Vote) bool { v.Args = nil; return !s.Asked.Void(v) })
			e.Parts = []Part{
				{Label: "it now needs", Text: Who(s.Asked.Request)},
				{Label: "approvals that no longer count", Text: list(void, ", ", func(v approval.Vote) string { return v.By })},
			}
		}
	case record.Decided:
		e.decided(c.Vote)
	case approval.Refusal:
		e.tell(Plain, "A signal was refused", "it claimed to be from "+cmp.Or(c.By, "nobody"), Part{Text: c.Message})
		e.news("refused a signal " + Refusal(c))
	case record.Closed:
		// A decision shows the other outcomes.
		switch e.Line = string(c.Outcome); c.Outcome {
		case record.Expired:
			e.tell(Bad, "Nobody decided in time", numbered(c.Request))
			e.news("request expired")
		case record.Withdrawn:
			e.tell(Plain, "The request was withdrawn", numbered(c.Request))
			e.news("request withdrawn")
		}
	default:
		return false
	}
	return true
}

// numbered names a request among those of its run.
func numbered(id string) string {
	run, _ := approval.RunOf(id)
	number, _, _ := strings.Cut(strings.TrimPrefix(id, run+"."), ".")
	return "request " + number
}

func (e *Entry) opened(r approval.Request) {
	q, what := QuestionOf(r), Part{Text: r.Subject}
	if q.Subject == "" {
		what = Part{Value: r.Args}
	}
	terms := "needs " + Who(r)
	if r.Replaces != "" {
		terms = "with the edited arguments, " + terms
	}
	if r.ExpiresAt != nil {
		terms += ", until " + r.ExpiresAt.UTC().Format(time.DateTime) + " UTC"
	}
	e.tell(Ask, q.Asked, terms+", "+numbered(r.ID), what, Part{Label: "goes to", Text: r.Destination})
	if r.Tool != "" && q.Subject != "" && !r.Kind.Terms().Fact {
		e.Parts = append(e.Parts, Part{Label: "arguments", Value: r.Args})
	}
	for _, why := range Reasons(r) {
		e.Parts = append(e.Parts, Part{Label: "why", Text: why})
	}
	e.Line = r.Subject
}

func (e *Entry) decided(v approval.Vote) {
	note := Assurance(v.Assurance)
	switch v.Assurance {
	case approval.Signed:
		note += ", " + v.Key
	case approval.Authenticated:
		note = Vouched(v.Issuer)
	}
	e.tell(Good, Answered(v.Decision), note+", "+numbered(v.Request),
		Part{Label: "reason", Text: v.Reason}, Part{Label: "new arguments", Value: v.Args}, Part{Label: "result", Value: v.Result}, Part{Label: "answer", Value: v.Value})
	if v.Answer == approval.Reject {
		e.Tone = Bad
	}
	e.news(fmt.Sprintf("%s by %s (%s)", Answers[v.Answer].Past, v.By, v.Assurance))
	if len(v.Args) > 0 {
		e.Line += " with edited arguments"
	}
	if v.Reason != "" {
		e.Line += ": " + v.Reason
	}
}

// Decision words a vote by itself.
func Decision(v approval.Vote) (e Entry) {
	e.decided(v)
	return e
}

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

// Answered says what a person answered, as in "Approved by alice".
func Answered(d approval.Decision) string {
	past := cmp.Or(Answers[d.Answer].Past, fmt.Sprintf("answered %q", d.Answer))
	if len(d.Args) > 0 {
		past = "edited and " + past
	}
	return capital(past) + " by " + d.By
}

// Vouched says how a worker came to vouch for a name.
func Vouched(issuer string) string {
	if issuer == sign.TokenIssuer {
		return "authenticated by an API token"
	}
	return Assurance(approval.Authenticated) + " at " + issuer
}
