package inbox

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

type runsPage struct {
	// Query holds the filters as they were typed.
	Query          url.Values
	After, Problem string
	Statuses       []record.Status
	Rows           []runstate.Summary
	First, Next    string
}

func (s *Server) runList(w http.ResponseWriter, r *http.Request, v *visitor) error {
	p, status := runsPage{Query: url.Values{}, After: r.FormValue("after"), Statuses: record.Statuses}, http.StatusOK
	for _, name := range []string{"q", "status", "graph", "since", "until"} {
		if value := strings.TrimSpace(r.FormValue(name)); value != "" {
			p.Query.Set(name, value)
		}
	}
	f := ledger.RunFilter{Search: p.Query.Get("q"), Status: p.Query.Get("status"), After: p.After, Limit: pageSize + 1}
	if f.Status != "" && !slices.Contains(record.Statuses, record.Status(f.Status)) || p.After != "" && !storable(p.After) {
		return errNoPage
	}
	selected, err := runs.ParseSelection(p.Query.Get("since"), p.Query.Get("until"), p.Query.Get("graph"), time.UTC)
	if err != nil {
		status, p.Problem = http.StatusUnprocessableEntity, sentence(err.Error())
	} else if selected.Graph == "" || storable(selected.Graph) {
		if p.Rows, err = s.ledger.Runs(r.Context(), selected.Narrow(f)); err != nil {
			return err
		}
	}
	link := func(after string) string {
		query := maps.Clone(p.Query)
		if after != "" {
			query.Set("after", after)
		}
		return s.path("/runs?" + query.Encode())
	}
	if p.First = link(""); len(p.Rows) > pageSize {
		p.Rows, p.Next = p.Rows[:pageSize], link(p.Rows[pageSize-1].ID)
	}
	// A search that finds little reads every run, so it is not repeated unasked.
	live := f.Search == "" && selected.Graph == "" && p.Problem == ""
	return s.render(w, status, "runs", page{Title: "Runs", Section: "runs", Visitor: v, Live: live, Body: p})
}

// storable reports whether text could be an ID or a name. Postgres takes a NUL for an error.
func storable(text string) bool { return escape.CheckName(text) == nil }
