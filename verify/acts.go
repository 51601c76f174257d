package main

import (
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/audit"
)

type (
	call    struct{ Verdict, When, Call, Why string }
	request struct {
		Outcome, Subject string
		Decisions        []decision
	}
	decision struct{ Verdict, Void, When, Assurance, Reason, Args string }
)

// acts words what the run did, and what people were asked.
func (s *summary) acts(f *audit.Finding) {
	for _, u := range f.Calls {
		s.Calls = append(s.Calls, call{escape.Line(narrate.Fate(u)), when(u.At), clip(u.Tool + " " + jsonv.Text(u.Args)), clip(u.Why)})
	}
	byID := map[string]*request{}
	for _, q := range f.Requests {
		byID[q.ID] = &request{Outcome: narrate.Closing(q.Outcome), Subject: clip(q.Subject)}
		s.Requests = append(s.Requests, byID[q.ID])
	}
	for _, d := range f.Decisions {
		shown := decision{
			Verdict: escape.Line(narrate.Answered(approval.Decision{Answer: d.Answer, By: d.By, Args: d.NewArgs})),
			When:    when(d.At), Assurance: escape.Line(assurance(d.Act)), Reason: clip(d.Reason), Args: clip(jsonv.Text(d.NewArgs)),
		}
		if !d.Counted {
			shown.Void = "This did not count."
		}
		q := byID[d.Request]
		q.Subject, q.Decisions = clip(subject(d)), append(q.Decisions, shown)
	}
}

// subject adds a call's arguments where the request's own subject does not have them.
func subject(d audit.Decision) string {
	if len(d.Args) == 0 || strings.Contains(d.Subject, "{") {
		return d.Subject
	}
	return d.Subject + " " + jsonv.Text(d.Args)
}

func (s *summary) writeActs(line func(format string, args ...any)) {
	detail := func(label, text string) {
		if text != "" {
			line("%s%s", label, text)
		}
	}
	if len(s.Calls) > 0 {
		line("\nCalls")
	}
	for _, c := range s.Calls {
		line("  %s\n    %s, at %s", c.Call, c.Verdict, c.When)
		detail("    ", c.Why)
	}
	if len(s.Requests) > 0 {
		line("\nRequests")
	}
	for _, q := range s.Requests {
		line("  %s: %s", q.Outcome, q.Subject)
		for _, d := range q.Decisions {
			line("    %s at %s (%s)", d.Verdict, d.When, d.Assurance)
			detail("      ", d.Void)
			detail("      New arguments: ", d.Args)
			detail("      Reason: ", d.Reason)
		}
	}
}
