package main

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/service/audit"
)

// checkFolder is check and write for the folder of a period.
func (o *options) checkFolder(trust audit.Trust, stdout io.Writer) (verdict string, _ error) {
	f, err := audit.Folder(o.capsule, trust)
	if err != nil {
		return "", fmt.Errorf("no verdict on %s: %w", o.capsule, err)
	}
	s := summariseFolder(f, o)
	text := s.text()
	if o.json {
		text = escape.JSON(jsonv.Encode(f)) + "\n"
	}
	if _, err := io.WriteString(stdout, text); err != nil {
		return f.Verdict, err
	}
	return f.Verdict, o.writePage(s, &audit.Finding{})
}

func summariseFolder(f *audit.FolderFinding, o *options) *summary {
	s := &summary{Verdict: f.Verdict, Headline: verdicts[f.Verdict][0], Meaning: "A trusted key vouches for " + narrate.Counted(len(f.Runs), "run") + ", and nothing in them was changed."}
	for _, p := range f.Problems[:min(len(f.Problems), shownFaults)] {
		s.Faults = append(s.Faults, fault{Where: escape.Line(strings.TrimPrefix("run "+p.Run+": ", "run : ") + p.Reason)})
	}
	if rest := len(f.Problems) - shownFaults; rest > 0 {
		s.Faults = append(s.Faults, fault{Where: fmt.Sprintf("and %d more, which --json lists", rest)})
	}
	switch {
	case !f.OK:
		s.Meaning = "The folder fails the checks below."
		return s
	case f.Complete:
		s.Meaning += " No run of the period is missing."
	default:
		s.Meaning += " The export was filtered by graph, so it does not show that no run is missing."
	}
	p, since, until := f.Period, "the log's start", when(f.Period.Exported)+", when it was exported"
	if !p.Since.IsZero() {
		since = when(p.Since)
	}
	if !p.Until.IsZero() && p.Until.Before(p.Exported) {
		until = when(p.Until)
	}
	s.add("Period", "sealed from %s until %s", since, until)
	if p.Graph != "" {
		s.add("Filter", "only the graph %s", p.Graph)
	}
	s.add("Log", "%d of its %d seals, from place %d (named %s)", p.To-p.From, f.Log.Size, p.From, f.Log.Origin)
	s.tally(f.Runs, o)
	return s
}

func (s *summary) tally(runs []audit.FolderRun, o *options) {
	var calls, decisions, asserted, scripted, failedOpen int
	var erased, linked, counts []string
	statuses := map[string]int{}
	for _, r := range runs {
		statuses[r.Status]++
		if calls, decisions, asserted = calls+r.Calls, decisions+r.Decisions, asserted+r.Asserted; r.Verdict == audit.Erased {
			erased = append(erased, r.Run)
		}
		if r.Linked {
			linked = append(linked, r.Run+" from "+r.Retries.Run)
		}
		if r.Scripted {
			scripted++
		}
		if r.FailedOpen {
			failedOpen++
		}
	}
	for _, status := range slices.Sorted(maps.Keys(statuses)) {
		counts = append(counts, fmt.Sprint(statuses[status], " ", status))
	}
	s.add("Runs", "%s", strings.TrimSuffix(fmt.Sprint(len(runs), ": ", strings.Join(counts, ", ")), ": "))
	s.add("Calls", "%d", calls)
	s.add("Decisions", "%d", decisions)
	if len(linked) > 0 {
		s.add("Retries", "%s", clip(strings.Join(linked, ", ")))
	}
	if len(erased) > 0 {
		s.Headline = "Intact, but " + narrate.Counted(len(erased), "run") + " erased"
		s.add("Erased", "%s", clip(strings.Join(erased, ", ")))
	}
	s.warn(scripted > 0, "In %s the model was scripted.", narrate.Counted(scripted, "run"))
	s.warn(failedOpen > 0, "In %s redaction failed open.", narrate.Counted(failedOpen, "run"))
	s.warn(asserted > 0, "Nothing proves who made %s. --require-signed fails such a capsule.", narrate.Counted(asserted, "asserted decision"))
	s.warn(decisions > asserted && o.approvers == "", uncheckedKeys)
}
