package inbox

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

type editPage struct {
	*story
	Queue  queue
	Graph  string
	Draft  draft
	Masked bool
	Form   form
}

func (s *Server) editor(w http.ResponseWriter, r *http.Request, v *visitor) error {
	t, err := s.story(r, v)
	if err != nil {
		return err
	}
	a, err := s.action(r.Context(), t.lens, t.Opened.Request)
	if err != nil {
		return err
	}
	p := requestPage{story: t}
	if p.offer(v, a); !p.CanEdit {
		s.redirect(w, r, "/requests/"+t.ID+queueOf(r, v).Query())
		return nil
	}
	return s.showEditor(w, r, v, t, http.StatusOK, newDraft(a, t.Edits()), form{By: v.Name})
}

func (s *Server) showEditor(w http.ResponseWriter, r *http.Request, v *visitor, t *story, status int, d draft, f form) error {
	p := editPage{story: t, Queue: queueOf(r, v), Graph: t.run.Graph, Draft: d, Masked: len(d.action.masked) > 0, Form: f}
	return s.render(w, status, "edit", page{Title: "Edit the arguments", Section: "inbox", Visitor: v, Body: p})
}

// edit takes the editor's form. It has a page of its own, so that nobody changes
// a field and then approves the arguments as they were.
func (s *Server) edit(w http.ResponseWriter, r *http.Request, v *visitor) error {
	f, err := readForm(w, r, v)
	if err != nil {
		return err
	}
	t, err := s.story(r, v)
	if err != nil {
		return err
	}
	a, err := s.action(r.Context(), t.lens, t.Opened.Request)
	if err != nil {
		return err
	}
	if !t.Kind.Terms().Args || jsonv.Members(a.args) == nil {
		return errNoPage
	}
	edited := newDraft(a, t.Edits())
	edited.fill(r)
	d := approval.Decision{Request: t.ID, Answer: approval.Approve, By: f.By, Reason: f.Reason}
	var problem error
	if d.Args, problem = edited.args(); problem == nil {
		problem = s.submit(w, r, v, t, d)
	}
	if t, err = s.story(r, v); err != nil {
		return err
	}
	u, ok := errors.AsType[*untaken](problem)
	switch {
	case problem == nil:
		s.taken(w, r, v, t.ID, cmp.Or(t.ReplacedBy, t.ID))
	case ok && t.editable() && !v.MustSign:
		f.Problem = u.why
		return s.showEditor(w, r, v, t, u.status, edited, f)
	default:
		return s.showUntaken(w, r, v, d, f, problem)
	}
	return nil
}
