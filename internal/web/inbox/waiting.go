package inbox

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/ledger"
)

const pageSize = 25

type waitingPage struct {
	// All includes the requests that the visitor cannot approve.
	All         bool
	Rows        []waitingRow
	After, Next string
}

type waitingRow struct {
	approval.Request
	Graph, Title string
	Summary      []brief
}

// brief is an argument as a list shows it.
type brief struct{ Name, Value string }

const shownArguments = 6

func (s *Server) waiting(w http.ResponseWriter, r *http.Request, v *visitor) error {
	ctx := r.Context()
	p := waitingPage{All: v.Name == "" || r.FormValue("show") == "all", After: r.FormValue("after")}
	if _, ok := approval.RunOf(p.After); !ok && p.After != "" {
		return errNoPage
	}
	found, err := s.findWaiting(ctx, p.After, func(q approval.Request) bool {
		return !q.Overdue(time.Now()) && (p.All || v.judge(q) == nil)
	})
	if err != nil {
		return err
	}
	if len(found) > pageSize {
		p.Next = found[pageSize-1].ID
	}
	if p.Rows, err = s.waitingRows(ctx, v, found); err != nil {
		return err
	}
	return s.render(w, http.StatusOK, "waiting", page{Title: "Inbox", Section: "inbox", Visitor: v, Live: true, Body: p})
}

// findWaiting reads only as far as one request past a full page.
func (s *Server) findWaiting(ctx context.Context, after string, want func(approval.Request) bool) (found []approval.Request, err error) {
	for f := (ledger.RequestFilter{After: after, Limit: 2 * pageSize}); ; f.Limit = 10 * pageSize {
		batch, err := s.ledger.Requests(ctx, f)
		if err != nil || len(batch) == 0 {
			return found, err
		}
		for _, q := range batch {
			if !want(q) {
				continue
			}
			if found = append(found, q); len(found) > pageSize {
				return found, nil
			}
		}
		f.After = batch[len(batch)-1].ID
	}
}

// waitingRows shows the first page of requests.
func (s *Server) waitingRows(ctx context.Context, v *visitor, requests []approval.Request) (rows []waitingRow, _ error) {
	for _, q := range requests[:min(len(requests), pageSize)] {
		run, err := s.ledger.Run(ctx, q.Run)
		if err != nil {
			return nil, err
		}
		// A list is read again and again, so it leaves the chain and large values alone. A value
		// that cannot be restored stays masked here, and the request's own page says why.
		rows = append(rows, newWaitingRow(q, run.Graph, s.lensOf(ctx, q.Run, v.readsFor(run) || v.couldDecide(q))))
	}
	return rows, nil
}

func newWaitingRow(q approval.Request, graph string, restorer lens) waitingRow {
	short := func(masked string, runes int) string {
		if strings.Contains(masked, "["+placeholder.Large+"_") {
			return "(long text)"
		}
		return escape.Clip(strings.Join(strings.Fields(restorer.Text(masked)), " "), runes)
	}
	row := waitingRow{Request: q, Graph: graph, Title: q.Tool}
	if q.Tool == "" {
		row.Title = short(q.Subject, 160)
	}
	args := jsonv.Members(q.Args) // arguments that are one placeholder have no summary
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if len(row.Summary) == shownArguments {
			row.Summary = append(row.Summary, brief{Value: "…"})
			break
		}
		if value := short(jsonv.Text(args[name]), 60); value != "" {
			row.Summary = append(row.Summary, brief{short(name, 30), value})
		}
	}
	return row
}
