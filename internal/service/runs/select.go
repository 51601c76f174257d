package runs

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/paraph-go/paraph/ledger"
)

// Selection picks runs by a period and a graph. A zero field selects all.
type Selection struct {
	// Since is in the period, and Until is not.
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
	Graph string    `json:"graph,omitempty"`
}

// ParseSelection reads times as people type them. A date is a day in zone, and the period has all of it.
func ParseSelection(since, until, graph string, zone *time.Location) (s Selection, err error) {
	s.Graph = strings.TrimSpace(graph)
	if s.Since, err = parseTime(since, zone, 0); err != nil {
		return s, fmt.Errorf("since: %w", err)
	}
	if s.Until, err = parseTime(until, zone, 1); err != nil {
		return s, fmt.Errorf("until: %w", err)
	}
	if !s.Until.IsZero() && !s.Since.Before(s.Until) {
		return s, errors.New("since is after the end of the period")
	}
	return s, nil
}

func parseTime(text string, zone *time.Location, days int) (time.Time, error) {
	text = strings.ToUpper(strings.TrimSpace(text))
	if text == "" {
		return time.Time{}, nil
	}
	if day, err := time.ParseInLocation(time.DateOnly, text, zone); err == nil {
		return day.AddDate(0, 0, days), nil
	}
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04"} {
		if t, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), zone); err == nil {
			return t, nil
		}
	}
	return time.Time{}, fmt.Errorf("%.40q is no date; write one as 2026-03-31, or a time as 2026-03-31T17:00:00Z", text)
}

// Has reports whether a time is in the period.
func (s Selection) Has(t time.Time) bool {
	return !t.Before(s.Since) && (s.Until.IsZero() || t.Before(s.Until))
}

// Narrow makes f list only the runs that started in the selection.
func (s Selection) Narrow(f ledger.RunFilter) ledger.RunFilter {
	f.Since, f.Until, f.Graph = s.Since, s.Until, s.Graph
	return f
}

func lower(text string) string { return strings.ToLower(norm.NFC.String(text)) }

var printableASCII = regexp.MustCompile(`[!-~]+`)

// rows lists up to f.Limit runs, and takes each word of f.Search by itself, in any letter case. A store
// is asked only for what narrows the list, and all is checked here: one of a user's may not know every filter.
func (l Ledger) rows(ctx context.Context, f ledger.RunFilter) (found []ledger.Run, _ error) {
	words, limit, period := strings.Fields(lower(f.Search)), f.Limit, Selection{Since: f.Since, Until: f.Until}
	if f.Search = ""; len(words) > 0 {
		pieces := append(printableASCII.FindAllString(strings.Join(words, " "), -1), "")
		f.Search, f.Limit = slices.MaxFunc(pieces, func(a, b string) int { return len(a) - len(b) }), pageItems
	}
	for {
		page, err := l.Home.Store.Runs(ctx, f)
		if err != nil || len(page) == 0 {
			return found, err
		}
		for _, r := range page {
			lacks := func(word string) bool { return !strings.Contains(lower(r.ID+"\n"+r.Graph+"\n"+r.StartedBy), word) }
			if !period.Has(r.Started) || f.Graph != "" && r.Graph != f.Graph || slices.ContainsFunc(words, lacks) {
				continue
			}
			if found = append(found, r); len(found) == limit {
				return found, nil
			}
		}
		f.After = page[len(page)-1].ID
	}
}

// eachPage visits all the runs that a filter selects, newest first.
func (l Ledger) eachPage(ctx context.Context, f ledger.RunFilter, visit func([]ledger.Run) error) error {
	for f.Limit = pageItems; ; {
		page, err := l.rows(ctx, f)
		if err == nil && len(page) > 0 {
			f.After, err = page[len(page)-1].ID, visit(page)
		}
		if err != nil || len(page) < f.Limit {
			return err
		}
	}
}
