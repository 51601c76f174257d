package inbox

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
	"github.com/paraph-go/paraph/internal/ground/schema"
	"github.com/paraph-go/paraph/internal/service/home"
	"github.com/paraph-go/paraph/internal/service/runs"
)

const (
	maxForm    = 4 << 20
	decideWait = time.Minute
)

// untaken is why a decision changed nothing. It is shown on the form, which keeps what was typed.
type untaken struct {
	status int
	why    string
}

func (u *untaken) Error() string { return u.why }

func mistake(why string) error { return &untaken{http.StatusUnprocessableEntity, why} }

// posted reads a field. A browser sends every line break as CRLF.
func posted(r *http.Request, name string) string {
	return strings.ReplaceAll(r.PostForm.Get(name), "\r\n", "\n")
}

func readForm(w http.ResponseWriter, r *http.Request, v *visitor) (form, error) {
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if r.ParseForm() != nil {
		return form{}, &notice{Status: http.StatusBadRequest, Title: "Nothing was decided", Text: "The form could not be read, or is larger than 4 MiB. Go back and shorten it."}
	}
	f := form{By: v.Name, Reason: strings.TrimSpace(posted(r, "reason")), Result: posted(r, "result")}
	if !v.SignedIn {
		f.By = strings.TrimSpace(posted(r, "by"))
	}
	return f, nil
}

// answer takes the form of a request's page.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, v *visitor) error {
	f, err := readForm(w, r, v)
	if err != nil {
		return err
	}
	t, err := s.story(r, v)
	if err != nil {
		return err
	}
	d := approval.Decision{Request: t.ID, Answer: approval.Answer(posted(r, "decision")), By: f.By, Reason: f.Reason}
	var problem error
	switch filled := strings.TrimSpace(f.Result) != ""; {
	case t.Outcome != "":
	case t.Kind.Terms().Input && !filled:
		problem = mistake("Type your answer.")
	case t.Kind.Terms().Input:
		d.Value = schema.Typed(t.Schema, strings.TrimSpace(f.Result))
	case d.Answer == approval.Reject && f.Reason == "":
		problem = mistake("Say why you reject it. The reason is recorded, and an agent is told it.")
	case filled && d.Answer != approval.Happened:
		problem = mistake("A call that did not happen returned nothing. Clear the result, or say that it happened.")
	case filled && t.Text:
		d.Result = jsonv.Encode(strings.TrimRight(f.Result, "\n"))
	case filled:
		d.Result, problem = typedJSON("The result", f.Result)
	}
	if problem == nil {
		problem = s.submit(w, r, v, t, d)
	}
	if problem == nil {
		s.taken(w, r, v, t.ID, t.ID)
		return nil
	}
	return s.showUntaken(w, r, v, d, f, problem)
}

// taken leads to the page that shows what has come of a decision.
func (s *Server) taken(w http.ResponseWriter, r *http.Request, v *visitor, decided, shown string) {
	s.redirect(w, r, "/requests/"+shown+queueOf(r, v).Query("done", decided))
}

var errClosed = &untaken{http.StatusConflict, "The request had already closed."}

// submit sends a decision, and returns nil once it is in the ledger.
func (s *Server) submit(w http.ResponseWriter, r *http.Request, v *visitor, t *story, d approval.Decision) error {
	switch err := escape.CheckName(d.By); {
	case t.Outcome != "":
		return errClosed
	case v.MustSign:
		return &untaken{http.StatusForbidden, "The roster demands a signature, so decide with one of the commands on this page."}
	case t.lens.Withheld:
		// A worker's answer to an edit could confirm a guess at what is masked here.
		return &untaken{http.StatusForbidden, "Your decision was not taken: this request is not yours to decide."}
	case err != nil:
		return mistake("Your name " + err.Error() + ".")
	}
	signer, err := s.signer(v)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(r.Context(), decideWait)
	defer cancel()
	err = s.decide(ctx, d, signer)
	_, refused := errors.AsType[*runs.Refused](err)
	switch {
	case refused || errors.Is(err, approval.ErrMalformed):
		why := strings.TrimPrefix(err.Error(), approval.ErrMalformed.Error()+": ")
		return &untaken{http.StatusConflict, "That was not taken. " + sentence(t.lens.Text(why))}
	case errors.Is(err, home.ErrDiskFull):
		s.options.Logger.Warn("a decision from the inbox cannot be recorded", "request", t.ID, "error", err)
		return &untaken{http.StatusServiceUnavailable, "The server's disk is full. Your decision may be taken once there is room: this page will show it if so. Otherwise, try again then."}
	case err != nil:
		s.options.Logger.Warn("a decision from the inbox got no answer", "request", t.ID, "error", err)
		return &untaken{http.StatusServiceUnavailable, "No worker confirmed your decision. It may yet be taken: this page will show it if so. Otherwise, try again."}
	case !v.SignedIn:
		// The decision stands even if the name cannot be remembered.
		_ = s.setSession(w, session{Name: d.By})
	}
	return nil
}

// showUntaken shows the request as it is now, since that is often the reason.
func (s *Server) showUntaken(w http.ResponseWriter, r *http.Request, v *visitor, d approval.Decision, f form, problem error) error {
	u, ok := errors.AsType[*untaken](problem)
	if !ok {
		return problem
	}
	t, err := s.story(r, v)
	if err != nil {
		return err
	}
	// A second click on the same button lost only to the first.
	if u.status != http.StatusUnprocessableEntity && d.Args == nil && d.Result == nil && d.Value == nil && slices.ContainsFunc(t.Votes, func(vote approval.Vote) bool {
		return approval.SameName(vote.By, d.By) && vote.Answer == d.Answer && len(vote.Args) == 0 && t.Counts(vote)
	}) {
		s.taken(w, r, v, t.ID, t.ID)
		return nil
	}
	status := http.StatusConflict
	switch {
	case t.Outcome == "" || u.status == http.StatusServiceUnavailable:
		status, f.Problem = u.status, u.why
	case t.Outcome == record.Expired:
		f.Problem = "Your decision was not taken: it came after the deadline."
	case t.Outcome == record.Withdrawn || len(t.Votes) == 0:
		f.Problem = "Your decision was not taken: the run no longer asks."
	default:
		f.Problem = "Your decision was not taken: " + t.Votes[len(t.Votes)-1].By + " decided first."
	}
	return s.showRequest(w, r, v, t, status, f)
}
