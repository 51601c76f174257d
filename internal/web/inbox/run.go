package inbox

import (
	"fmt"
	"html/template"
	"mime"
	"net/http"
	"time"

	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/service/audit"
	"github.com/paraph-go/paraph/internal/service/runs"
)

type runPage struct {
	runstate.Summary
	Check             check
	Notice            *audit.Notice
	Error             string
	Waiting           []waitingRow
	MoreWaiting       bool
	Calls             []callRow
	MoreCalls         int
	Diagram, Timeline template.HTML
	Files             fileList
	Capsule, Withheld bool
	Temporal          string
	Lineage           lineage
	// Until is when a wait node goes on. Unseen says what the evidence of a gateway run lacks.
	Until  time.Time
	Unseen string
}

// check is a run's verification state. Tone is good, open or bad.
type check struct{ Tone, Title, Text string }

func (s *Server) pathRun(r *http.Request) (runstate.Summary, error) {
	if !storable(r.PathValue("id")) {
		return runstate.Summary{}, errNoPage
	}
	return s.ledger.Run(r.Context(), r.PathValue("id"))
}

func (s *Server) run(w http.ResponseWriter, r *http.Request, v *visitor) error {
	run, err := s.pathRun(r)
	if err != nil || unchanged(w, r, version(run)) {
		return err
	}
	p := runPage{Summary: run}
	if o := s.options; o.TemporalUI != "" {
		p.Temporal = narrate.TemporalLink(o.TemporalUI, o.Namespace, run)
	}
	if err := s.account(r, v, &p); err != nil {
		return err
	}
	return s.render(w, http.StatusOK, "run", page{Title: "Run " + run.ID, Section: "runs", Visitor: v, Body: p, Live: s.live(run), Version: version(run)})
}

// account fills in what the run's chain says. A run that does not pass its audit says nothing.
func (s *Server) account(r *http.Request, v *visitor, p *runPage) error {
	ctx, home := r.Context(), s.ledger.Home
	keys, err := home.AttestorKeys(ctx)
	if err != nil {
		return err
	}
	row, err := home.Store.Run(ctx, p.ID)
	if err != nil {
		return err
	}
	checked, err := audit.Ledger{Store: home.Store, Keys: keys, DataKeys: home.Keys}.Run(ctx, row)
	if err != nil {
		return err
	}
	e := checked.Evidence
	if p.Check = verdict(checked); e == nil || len(checked.Problems) > 0 {
		return nil
	}
	p.Capsule, p.Notice = true, checked.Forgotten
	if e.Erased {
		return nil
	}
	account, err := narrate.AccountOf(e)
	if err != nil {
		return err
	}
	restorer := s.lens(ctx, v, p.Summary, &account.Run)
	shown := s.report(account, restorer)
	p.Withheld, p.Diagram, p.Timeline, p.Error = restorer.Withheld, shown.Diagram(), shown.Timeline(), restorer.Text(e.Seal.Error)
	p.Calls, p.MoreCalls = callRows(account, restorer)
	p.Files = s.fileList(restorer, p.ID, "")
	if p.Until = account.Until(); account.Serving != nil {
		p.Unseen = narrate.Unseen
	}
	if p.Lineage, err = s.lineage(ctx, p.Summary, &account.Run); err != nil {
		return err
	}
	if err := restorer.Err(); err != nil {
		return err
	}
	open, _ := account.Unclosed(time.Now())
	p.MoreWaiting = len(open) > pageSize
	p.Waiting, err = s.waitingRows(ctx, v, open)
	return err
}

func verdict(c audit.Checked) check {
	e := c.Evidence
	switch {
	case len(c.Problems) > 0:
		return check{"bad", "Not verified", sentence(c.Problems[0])}
	case e == nil:
		return check{"open", "Not started", "The run has no records yet."}
	case e.Erased:
		return check{"open", "Erased", "The chain and its seal still verify. The contents are gone for good, so the run cannot be shown or replayed."}
	case !e.Sealed:
		return check{"open", "Not sealed yet", fmt.Sprintf("Its %d records so far link up and replay. The run is sealed when it ends.", len(e.Records))}
	}
	return check{"good", "Sealed and verified", fmt.Sprintf("All %d records are signed by this ledger's attestor, and replay to the same result.", len(e.Records))}
}

// capsule never discloses the run's values: that is for starter export --reveal.
func (s *Server) capsule(w http.ResponseWriter, r *http.Request, _ *visitor) error {
	run, err := s.pathRun(r)
	if err != nil {
		return err
	}
	c, err := s.ledger.Export(r.Context(), run.ID, false)
	if run.Records == 0 || runs.Damaged(err) {
		return &notice{Status: http.StatusConflict, Title: "There is no capsule", Text: "The run has no records that verify.", Link: s.path("/runs/" + run.ID), Action: "See the run"}
	}
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": run.ID + ".capsule.json"}))
	if n, err := c.WriteTo(w); n == 0 {
		w.Header().Del("Content-Disposition")
		return err
	} else if err != nil {
		panic(http.ErrAbortHandler) // so that no browser keeps half a capsule as whole
	}
	return nil
}
