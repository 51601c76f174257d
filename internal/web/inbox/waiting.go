package inbox

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

const pageSize = 25

type waitingPage struct {
	Queue queue
	Rows  []waitingRow
	// From and To number the rows among Total. Focus is the request at the place that the visitor comes back to.
	From, To, Total     int
	Focus, Older, Newer string
}

type waitingRow struct {
	approval.Request
	Graph, Title string
	// Worded is set if Title is the request's subject, and not its tool.
	Worded  bool
	Summary []brief
}

// brief is an argument as a list shows it.
type brief struct{ Name, Value string }

const shownArguments = 6

// waiting lists the page after a request, or the one that has, or had, a request at some place on it.
func (s *Server) waiting(w http.ResponseWriter, r *http.Request, v *visitor) error {
	ctx, q, at := r.Context(), queueOf(r, v), r.FormValue("at")
	mark := cmp.Or(at, r.FormValue("after"))
	if _, ok := approval.RunOf(mark); !ok && mark != "" {
		return errNoPage
	}
	ids, start, err := s.places(ctx, q, mark)
	if err != nil {
		return err
	}
	p := waitingPage{Queue: q, Total: len(ids)}
	if at != "" && len(ids) > 0 {
		if start == len(ids) || start > 0 && ids[start-1] == at {
			start--
		}
		p.Focus, start = ids[start], start/pageSize*pageSize
	}
	before := func(place int) string { return slices.Concat([]string{""}, ids)[max(place, 0)] }
	if start >= len(ids) { // all that the page had has been decided
		start = max(len(ids)-pageSize, 0)
	}
	found, err := s.first(ctx, q, before(start), pageSize)
	if err == nil {
		p.Rows, err = s.waitingRows(ctx, v, found)
	}
	if err != nil {
		return err
	}
	if p.From, p.To = start+1, start+len(p.Rows); start > 0 {
		p.Older = s.path("/" + q.Query("after", before(start-pageSize)))
	}
	if p.To < len(ids) {
		p.Newer = s.path("/" + q.Query("after", before(p.To)))
	}
	return s.render(w, http.StatusOK, "waiting", page{Title: "Inbox", Section: "inbox", Visitor: v, Live: true, Body: p})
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

func newWaitingRow(q approval.Request, graph string, l lens) waitingRow {
	row := waitingRow{Request: q, Graph: graph, Title: q.Tool, Summary: l.briefs(q.Args)}
	if subject := narrate.QuestionOf(q).Subject; q.Tool == "" || subject != "" && q.Kind == approval.KindTool {
		row.Title, row.Worded = l.short(q.Subject, 160), true
	}
	return row
}

func (l lens) short(masked string, runes int) string {
	if strings.Contains(masked, "["+placeholder.Large+"_") {
		return "(long text)"
	}
	return escape.Clip(strings.Join(strings.Fields(l.Text(masked)), " "), runes)
}

// briefs gives none for arguments that are one placeholder.
func (l lens) briefs(masked json.RawMessage) (summary []brief) {
	args := jsonv.Members(masked)
	for _, name := range slices.Sorted(maps.Keys(args)) {
		if len(summary) == shownArguments {
			return append(summary, brief{Value: "…"})
		}
		if value := l.short(jsonv.Text(args[name]), 60); value != "" {
			summary = append(summary, brief{l.short(name, 30), value})
		}
	}
	return summary
}
