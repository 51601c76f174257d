package inbox

import (
	"cmp"
	"fmt"
	"html/template"
	"net/http"
	"strconv"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/web/report"
)

func (s *Server) report(a *narrate.Account, l lens) *report.Run {
	return report.New(a, report.Options{Show: l.Show, Whole: func(seq int64) string { return s.path(fmt.Sprint("/runs/", a.Started.Run, "/records/", seq)) }})
}

type entryPage struct {
	Run      string
	Seq      int64
	Entry    template.HTML
	Withheld bool
}

// entry shows all of a record whose text a timeline has cut.
func (s *Server) entry(w http.ResponseWriter, r *http.Request, v *visitor) error {
	run, err := s.pathRun(r)
	seq, bad := strconv.ParseInt(r.PathValue("seq"), 10, 64)
	if err != nil || bad != nil {
		return cmp.Or[error](err, errNoPage)
	}
	account, err := s.readAccount(r.Context(), run)
	if err != nil {
		return err
	}
	l := s.lens(r.Context(), v, run, &account.Run)
	p := entryPage{run.ID, seq, s.report(account, l).Entry(seq), l.Withheld}
	if l.Err() != nil || p.Entry == "" {
		return cmp.Or[error](l.Err(), errNoPage)
	}
	return s.render(w, http.StatusOK, "entry", page{Title: "Run " + run.ID, Section: "runs", Visitor: v, Body: p})
}
