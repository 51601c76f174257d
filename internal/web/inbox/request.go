package inbox

import (
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/narrate"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
)

const shownRefusals = 5

type requestPage struct {
	*story
	Queue    queue
	Progress *progress
	// Done is set on the page that a decision leads to.
	Done             bool
	Graph            string
	Question         template.HTML
	Arguments        []argument
	Masked, Withheld bool
	Refusals         []string
	Before           template.HTML
	Files            fileList
	// To is the destination, restored.
	To string
	// Worded is set if a call's Question says more than its arguments. AgentSaid is restored.
	Worded    bool
	AgentSaid string
	// FilledIn is set if the agent wrote placeholders there. Kept says which values the tool will not get.
	FilledIn bool
	Kept     string
	Talk     talk

	// Barred says why the visitor cannot say yes. They may still be able to reject or edit.
	Barred                     string
	CanYes, CanReject, CanEdit bool
	Commands                   []string
	Form                       form
}

// form is what the visitor typed, and why it was not taken.
type form struct {
	By, Reason, Result string
	Problem            string
}

// version changes with the run, and often enough to keep the time left true.
func version(run runstate.Summary) string {
	if run.Sealed {
		return fmt.Sprint(run.Records)
	}
	return fmt.Sprint(run.Records, ".", time.Now().Unix()/30)
}

func (s *Server) request(w http.ResponseWriter, r *http.Request, v *visitor) error {
	run, err := s.runOf(r)
	if err != nil || unchanged(w, r, version(run)) {
		return err
	}
	t, err := s.readStory(r.Context(), v, run, r.PathValue("id"))
	if err != nil {
		return err
	}
	return s.showRequest(w, r, v, t, http.StatusOK, form{By: v.Name})
}

func (s *Server) showRequest(w http.ResponseWriter, r *http.Request, v *visitor, t *story, status int, f form) error {
	a, err := s.action(r.Context(), t.lens, t.Opened.Request)
	if err != nil {
		return err
	}
	var edited *action
	if first := t.account.Request(t.Replaces); first != nil {
		was, err := s.action(r.Context(), t.lens, first.Request)
		if edited = &was; err != nil {
			return err
		}
	}
	p := requestPage{story: t, Graph: t.run.Graph, Arguments: a.arguments(edited), Masked: len(a.masked) > 0 && !t.run.Forgotten, Withheld: t.lens.Withheld, Form: f}
	p.Queue, p.Done = queueOf(r, v), r.Method == http.MethodGet && r.URL.Query().Has("done")
	if p.Progress, err = s.progress(r.Context(), v, t); err != nil {
		return err
	}
	p.Question, p.Talk = flagged(a.subject, a.masked), t.talk()
	p.offer(v, a)

	restorer := t.lens
	p.To, p.AgentSaid, p.Worded = restorer.Text(t.Destination), restorer.Text(t.Said), narrate.QuestionOf(t.Opened.Request).Subject != ""
	p.FilledIn = p.AgentSaid != t.Said
	p.Kept = narrate.ToolGets(t.account.Graph, t.Node, t.Tool).Says(string(restorer.Show(t.Args, func(name string) bool { return placeholder.Kind(name) != placeholder.Large })))
	t.Reasons = restorer.Request(approval.Request{Reasons: t.Reasons}).Reasons
	for i, vote := range t.Votes {
		t.Votes[i].Reason, t.Votes[i].Value = restorer.Text(vote.Reason), restorer.Value(vote.Value)
	}
	for _, refusal := range t.Refused[max(0, len(t.Refused)-shownRefusals):] {
		p.Refusals = append(p.Refusals, restorer.Text(narrate.Refusal(refusal)))
	}
	// What led to a request never changes, so a poll goes without it.
	if r.Header.Get(versionHeader) == "" {
		account := s.report(t.account, restorer)
		p.Before, p.Files = account.Before(t.ID), s.fileList(restorer, t.Run, a.subject+string(a.args))
	}
	if err := restorer.Err(); err != nil {
		return err
	}
	// A title ends up in the browser's history, so it holds none of the run's data.
	title := "Request from " + t.run.Graph
	return s.render(w, status, "request", page{Title: title, Section: "inbox", Visitor: v, Body: p, Live: s.live(t.run), Version: version(t.run)})
}

// live reports whether a run's pages can change. One by link can always lose its host.
func (s *Server) live(run runstate.Summary) bool { return !run.Sealed || s.provider == nil }

// Answer is what was said to a question, as text.
func (requestPage) Answer(v approval.Vote) string { return jsonv.Text(v.Value) }

// offer works out what the visitor can do about the request.
func (p *requestPage) offer(v *visitor, a action) {
	switch {
	case p.Outcome != "":
	case v.MustSign:
		p.Commands = narrate.Starter("starter", p.Opened.Request, true)
	case !v.SignedIn:
		// The name is typed with the decision, so only then can it be judged.
		p.CanYes, p.CanReject = true, true
	default:
		err := v.judge(p.Opened.Request)
		p.CanYes, p.CanReject = err == nil, err == nil || errors.Is(err, approval.ErrAlreadyApproved)
		switch {
		case errors.Is(err, approval.ErrAlreadyApproved):
			p.Barred = "You have approved. It now waits for someone else."
		case errors.Is(err, approval.ErrSelfApproval) && v.member.Is(p.StartedBy):
			p.Barred = "You started this run, so someone else must decide."
		case errors.Is(err, approval.ErrNotAllowed) && p.Role == "" && p.Kind.Terms().Input:
			p.Barred = "This question is for " + p.StartedBy + ", who started the run."
		case errors.Is(err, approval.ErrNotAllowed):
			p.Barred = "Only someone with the role " + strings.Join(p.Roles(time.Now()), " or ") + " can decide this."
		case err != nil:
			p.Barred = sentence(err.Error())
		}
	}
	p.CanEdit = p.CanReject && p.editable() && jsonv.Type(a.args) == "object"
}

// sentence turns an error's message into a sentence.
func sentence(message string) string {
	if message != "" && message[0] >= 'a' && message[0] <= 'z' {
		message = strings.ToUpper(message[:1]) + message[1:]
	}
	return strings.TrimSuffix(message, ".") + "."
}
