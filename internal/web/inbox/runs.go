package inbox

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/ledger"
)

type runsPage struct {
	ledger.RunFilter
	Statuses    []record.Status
	Rows        []runstate.Summary
	First, Next string
}

func (s *Server) runList(w http.ResponseWriter, r *http.Request, v *visitor) (err error) {
	p := runsPage{Statuses: record.Statuses, RunFilter: ledger.RunFilter{
		Search: strings.TrimSpace(r.FormValue("q")), Status: r.FormValue("status"), After: r.FormValue("after"), Limit: pageSize + 1,
	}}
	if p.Status != "" && !slices.Contains(record.Statuses, record.Status(p.Status)) || p.After != "" && !storable(p.After) {
		return errNoPage
	}
	if p.Search == "" || storable(p.Search) {
		if p.Rows, err = s.ledger.Runs(r.Context(), p.RunFilter); err != nil {
			return err
		}
	}
	query := url.Values{"q": {p.Search}, "status": {p.Status}}
	p.First = s.path("/runs?" + query.Encode())
	if len(p.Rows) > pageSize {
		p.Rows = p.Rows[:pageSize]
		query.Set("after", p.Rows[pageSize-1].ID)
		p.Next = s.path("/runs?" + query.Encode())
	}
	// A search that finds little reads every run, so it is not repeated unasked.
	return s.render(w, http.StatusOK, "runs", page{Title: "Runs", Section: "runs", Visitor: v, Live: p.Search == "", Body: p})
}

// storable reports whether text could be an ID or a name. Postgres takes a NUL for an error.
func storable(text string) bool { return escape.CheckName(text) == nil }
