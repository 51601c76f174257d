package inbox

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"
	"sort"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/ledger"
)

// A queue is the list that a visitor is working through. Links carry it from page to page.
type queue struct {
	// All includes the requests that the visitor cannot approve, and chosen is set if they asked for that.
	All, chosen bool
	visitor     *visitor
}

func queueOf(r *http.Request, v *visitor) queue {
	chosen := r.URL.Query().Get("show") == "all"
	return queue{chosen || v.Name == "", chosen, v}
}

// Query ends a link that stays in the queue. It adds pairs of a name and a value.
func (q queue) Query(pairs ...string) string {
	query := url.Values{}
	if q.chosen {
		query.Set("show", "all")
	}
	for pair := range slices.Chunk(pairs, 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return (&url.URL{RawQuery: query.Encode()}).String()
}

// each visits the queue's requests after one, oldest first, until visit returns false.
func (s *Server) each(ctx context.Context, q queue, after string, visit func(approval.Request) bool) error {
	for f := (ledger.RequestFilter{After: after}); ; {
		batch, err := s.ledger.Requests(ctx, f)
		if err != nil || len(batch) == 0 {
			return err
		}
		for _, asked := range batch {
			if !asked.Overdue(time.Now()) && (q.All || q.visitor.judge(asked) == nil) && !visit(asked) {
				return nil
			}
		}
		f.After = batch[len(batch)-1].ID
	}
}

// first returns up to n of the queue's requests after one.
func (s *Server) first(ctx context.Context, q queue, after string, n int) (found []approval.Request, err error) {
	err = s.each(ctx, q, after, func(asked approval.Request) bool {
		found = append(found, asked)
		return len(found) < n
	})
	return found, err
}

// places lists the IDs in the queue, and counts those up to a request, which may have closed.
func (s *Server) places(ctx context.Context, q queue, upTo string) (ids []string, count int, err error) {
	var opened []int64
	err = s.each(ctx, q, "", func(asked approval.Request) bool {
		ids, opened = append(ids, asked.ID), append(opened, asked.OpenedAt.UnixMilli())
		return true
	})
	if err != nil || upTo == "" {
		return ids, 0, err
	}
	next, err := s.first(ctx, q, upTo, 1)
	return ids, sort.Search(len(ids), func(i int) bool {
		return len(next) > 0 && cmp.Or(cmp.Compare(opened[i], next[0].OpenedAt.UnixMilli()), cmp.Compare(ids[i], next[0].ID)) >= 0
	}), err
}

// next leads from a request to the one after it, then to those that were passed over, and last to the list.
func (s *Server) next(w http.ResponseWriter, r *http.Request, v *visitor) error {
	q, from := queueOf(r, v), r.PathValue("id")
	if _, ok := approval.RunOf(from); !ok {
		return errNoPage
	}
	for _, after := range []string{from, ""} {
		found, err := s.first(r.Context(), q, after, 1)
		if err != nil {
			return err
		}
		if len(found) > 0 && found[0].ID != from {
			s.redirect(w, r, "/requests/"+found[0].ID+q.Query())
			return nil
		}
	}
	s.redirect(w, r, "/"+q.Query())
	return nil
}
