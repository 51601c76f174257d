package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/audit"
)

// summary is a finding in plain words, for the terminal and the page alike.
// Nothing in it can move a cursor or reorder text.
type summary struct {
	Run, Verdict, Headline, Meaning string
	Faults                          []fault
	Warnings                        []string
	Facts                           []fact
	Calls                           []call
	Requests                        []*request
}

type (
	fault struct{ Where, Diff string }
	fact  struct{ Name, Value string }
)

const (
	shownFaults = 20
	shownBytes  = 1000
)

var verdicts = map[string][2]string{
	audit.Verified: {"Verified", "A trusted key vouches for this run, nothing was changed or removed, and its graph takes the same path to the same result."},
	audit.Open:     {"Intact, but not sealed", "A trusted key vouches for these records, and they replay. The run had not ended when it was exported."},
	audit.Erased:   {"Intact, but erased", "A trusted key vouches for the whole chain. Its contents were erased, so neither decisions nor replay can be checked."},
	audit.Failed:   {"Not verified", "Nothing in this capsule can be relied on."},
}

func summarise(f *audit.Finding, o *options) *summary {
	s := &summary{Run: escape.Line(f.Run), Verdict: f.Verdict, Headline: verdicts[f.Verdict][0], Meaning: verdicts[f.Verdict][1]}
	for _, m := range f.Mismatches[:min(len(f.Mismatches), shownFaults)] {
		s.Faults = append(s.Faults, fault{audit.Explain(m), audit.Diff(m)})
	}
	if rest := len(f.Mismatches) - shownFaults; rest > 0 {
		s.Faults = append(s.Faults, fault{Where: fmt.Sprintf("and %d more, which --json lists", rest)})
	}
	if f.Evidence == nil {
		if strings.Contains(f.Mismatches[0].Reason, "trusted key") {
			s.Warnings = []string{`If the attestor's key was rotated, give every key that it has had: "starter key --all" prints them.`}
		}
		return s
	}
	if !f.OK {
		s.Meaning = "A trusted key signed these records, but they fail the checks below."
	}
	s.facts(f)
	s.warnings(f, o)
	s.acts(f)
	return s
}

func (s *summary) add(name, format string, args ...any) {
	s.Facts = append(s.Facts, fact{name, escape.Line(fmt.Sprintf(format, args...))})
}

func (s *summary) facts(f *audit.Finding) {
	s.add("Run", "%s", f.Run)
	s.add("Graph", "%s", cmp.Or(f.Graph, "none: the run never started"))
	s.add("Status", "%s", strings.TrimSuffix(f.Status+": "+clip(f.Error), ": "))
	if f.Started != nil {
		s.add("Started", "%s by %s (%s)", when(f.Started.At), f.Started.By, assurance(*f.Started))
	}
	if f.Retries != nil {
		s.add("Retries", "run %s, whose seal has the hash %s", f.Retries.Run, f.Retries.Seal)
	}
	if f.Status == string(record.Failed) {
		s.add("Seal", "%s", f.Seal)
	}
	if len(f.Answers) > 0 {
		s.add("Answers", "%d, to its questions; they are input, and allow nothing", len(f.Answers))
	}
	if f.Erased != nil {
		s.add("Erased", "%s by %s", when(f.Erased.At), f.Erased.By)
	} else {
		s.add("Steps", "%d re-derived, %d only attested", f.Steps.Rederived, f.Steps.Attested)
	}
	if f.Erased == nil && len(f.Decisions) == 0 {
		s.add("Decisions", "none")
	}
	if len(f.Signers) == 0 {
		s.add("Records", "%d, under a signed head", f.Records)
	} else {
		s.add("Records", "%d, signed by %s", f.Records, strings.Join(f.Signers, " and "))
	}
	if c := f.Evidence.Checkpoint; f.Evidence.Sealed {
		s.add("Log", "the seal is in the ledger's log of runs (size %d, named %s)", c.Size, c.Origin)
	}
	switch {
	case len(f.Disclosed) > 0:
		s.add("Values", "%d of %d masked values are disclosed, and match the seal", len(f.Disclosed), f.Masked)
	case f.Masked > 0:
		s.add("Values", "%d masked, none disclosed", f.Masked)
	}
}

func (s *summary) warn(holds bool, format string, args ...any) {
	if holds {
		s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
	}
}

const uncheckedKeys = "Who holds each approver's key is the attestor's word. --approvers checks that against your own roster."

func (s *summary) warnings(f *audit.Finding, o *options) {
	asserted, unchecked := 0, 0
	for _, d := range f.Decisions {
		if d.Assurance == approval.Asserted && !d.RosterChecked {
			asserted++
		} else if o.approvers == "" {
			unchecked++
		}
	}
	s.warn(f.Gateway, narrate.Unseen)
	s.warn(f.Retries != nil, "What came before is in the capsule of run %s. Its seal must have the hash above, which verify checks in a period's export that has both.", escape.Line(cmp.Or(f.Retries, new(audit.Parent)).Run))
	s.warn(f.Scripted, "The model was scripted: its replies came from a file, not from a model.")
	if len(f.FailedOpen) > 0 {
		s.warn(true, "Redaction failed open in %d of the records, first in record %d: that text had built-in masking only.", len(f.FailedOpen), f.FailedOpen[0])
	}
	s.warn(f.CutShort, "The run was ended from outside, before its graph came to a result.")
	s.warn(f.Steps.Attested > 0, "An attested step evaluated something on masked values, so replay took that result as recorded.")
	s.warn(asserted > 0 && !o.requireSigned, "Nothing proves who made an asserted decision. --require-signed fails such a capsule.")
	s.warn(unchecked > 0, uncheckedKeys)
}

func clip(text string) string {
	if len(text) > shownBytes {
		text = strings.ToValidUTF8(text[:shownBytes], "") + "… (--json has the rest)"
	}
	return escape.Line(text)
}

func assurance(a audit.Act) string {
	text := narrate.Assurance(a.Assurance)
	switch {
	case a.Assurance == approval.Authenticated:
		text = narrate.Vouched(a.Issuer)
	case a.Assurance == approval.Signed || a.RosterChecked:
		text = "signed with " + a.Key
	}
	if a.RosterChecked {
		text += ", checked against the roster"
	}
	return text
}

func when(t time.Time) string { return t.UTC().Format(time.DateTime) + " UTC" }

func (s *summary) text() string {
	var b strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&b, format+"\n", args...) }
	line("%s. %s", s.Headline, s.Meaning)
	for _, f := range s.Faults {
		line("\n  %s", f.Where)
		for l := range strings.Lines(f.Diff) {
			b.WriteString("    " + l)
		}
	}
	if len(s.Facts) > 0 {
		line("")
	}
	for _, f := range s.Facts {
		line("%-9s %s", f.Name, f.Value)
	}
	s.writeActs(line)
	if len(s.Warnings) > 0 {
		line("")
	}
	for _, w := range s.Warnings {
		line("Note: %s", w)
	}
	return b.String()
}
