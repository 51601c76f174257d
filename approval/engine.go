package approval

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
)

// Engine keeps requests in memory and applies the rules to them. It takes names
// on trust, so its caller must know who is speaking. The zero value is ready, and
// it is safe for concurrent use.
type Engine struct {
	// Roster, if set before first use, limits who may decide and gives their roles.
	Roster *Roster

	mu     sync.Mutex
	calls  int
	open   map[string]*Request
	closed map[string]error // how each request ended; nil means granted
}

var errRejected = fmt.Errorf("%w: the request was rejected", ErrNotGranted)

// Request opens r and returns it with its ID. It needs Run, and Node or
// RequestedBy. Role and a Quorum above 1 need a Roster.
func (e *Engine) Request(r Request) (Request, error) {
	r = r.clone()
	r.RequestedBy = cmp.Or(r.RequestedBy, r.Node)
	r.Approvals, r.Refused, r.OpenedAt = []Vote{}, []Refusal{}, time.Now().UTC()
	if r.Kind == "" {
		r.Kind = KindGate
		if r.Tool != "" {
			r.Kind = KindTool
		}
	}
	r.Tighten(Rule{})
	switch {
	case r.Kind != KindGate && r.Kind != KindTool:
		return Request{}, fmt.Errorf("approval: Kind is %q; an Engine takes gate and tool requests", r.Kind)
	case fold(r.RequestedBy) == "":
		return Request{}, errors.New("approval: set RequestedBy or Node, so that the requester cannot decide")
	case e.Roster == nil && (r.Role != "" || r.Quorum > 1 || len(r.Also) > 0):
		return Request{}, errors.New("approval: a role or a quorum above 1 needs a roster; set Engine.Roster")
	}
	if len(r.Args) > 0 {
		var err error
		if r.Args, err = jsonv.Canonical(r.Args); err != nil {
			return Request{}, errors.New("approval: Args is not valid JSON")
		}
	} else {
		r.Args = nil
	}

	e.mu.Lock()
	defer e.mu.Unlock()
	r.Call = e.calls + 1
	r.ID = r.Identify(rand.Text())
	if _, ok := RunOf(r.ID); !ok {
		return Request{}, errors.New("approval: Run must be 1 to 128 letters, digits or ._:@- and start with a letter or digit")
	}
	if e.open == nil {
		e.open, e.closed = map[string]*Request{}, map[string]error{}
	}
	e.calls++
	e.open[r.ID] = &r
	return r.clone(), nil
}

// Approve adds one person's approval. With a quorum above 1 the request may stay
// open; Check says whether it is granted.
func (e *Engine) Approve(id, by string) (Vote, error) {
	return e.decide(Decision{Request: id, Answer: Approve, By: by})
}

// Reject ends the request. One rejection decides.
func (e *Engine) Reject(id, by, reason string) (Vote, error) {
	return e.decide(Decision{Request: id, Answer: Reject, By: by, Reason: reason})
}

// Check returns nil only if the request is granted. One that is open, rejected or
// expired gives ErrNotGranted; an expired one is also ErrExpired.
func (e *Engine) Check(id string) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.stillOpen(id, time.Now()) {
		return fmt.Errorf("%w: the request is still waiting", ErrNotGranted)
	}
	end, ok := e.closed[id]
	if !ok {
		return ErrNotFound
	}
	return end
}

// Pending lists the open requests, oldest first.
func (e *Engine) Pending() []Request {
	e.mu.Lock()
	defer e.mu.Unlock()
	now := time.Now()
	pending := make([]Request, 0, len(e.open))
	for id, r := range e.open {
		if e.stillOpen(id, now) {
			pending = append(pending, r.clone())
		}
	}
	slices.SortFunc(pending, func(a, b Request) int { return cmp.Compare(a.Call, b.Call) })
	return pending
}

// A request keeps only its latest refusals, so that a flood of them costs no memory.
const keptRefusals = 20

func (e *Engine) decide(d Decision) (Vote, error) {
	if err := escape.CheckName(d.By); err != nil {
		return Vote{}, fmt.Errorf("%w: the name %w", ErrMalformed, err)
	}
	d.By = strings.TrimSpace(d.By)

	e.mu.Lock()
	defer e.mu.Unlock()
	v := Vote{Decision: d, Assurance: Asserted, At: time.Now().UTC()}
	if !e.stillOpen(d.Request, v.At) {
		switch end, ok := e.closed[d.Request]; {
		case !ok:
			return Vote{}, ErrNotFound
		case errors.Is(end, ErrExpired):
			return Vote{}, ErrExpired
		}
		return Vote{}, ErrAlreadyResolved
	}
	r := e.open[d.Request]
	m, listed := e.Roster.Lookup(d.By)
	v.Person, v.Roles = m.Person, m.Roles
	err := r.Admit(v)
	if e.Roster != nil && !listed {
		err = fmt.Errorf("%w: %s is not on the roster", ErrNotAllowed, d.By)
	}
	if err != nil {
		r.Refused = append(r.Refused, Refuse(r.ID, d.By, v.At, err))
		r.Refused = r.Refused[max(0, len(r.Refused)-keptRefusals):]
		return Vote{}, err
	}
	if d.Answer == Reject {
		e.end(r.ID, errRejected)
		return v, nil
	}
	r.Approvals = append(r.Approvals, v.clone())
	if r.Granted() {
		e.end(r.ID, nil)
	}
	return v, nil
}

// stillOpen ends a request whose deadline has passed, so the Engine needs no timer.
func (e *Engine) stillOpen(id string, now time.Time) bool {
	r, ok := e.open[id]
	if ok && r.Overdue(now) {
		e.end(id, fmt.Errorf("%w: %w", ErrNotGranted, ErrExpired))
		return false
	}
	return ok
}

func (e *Engine) end(id string, how error) {
	delete(e.open, id)
	e.closed[id] = how
}

// clone shares no memory with r, so a caller cannot reach the Engine's copy.
func (r Request) clone() Request {
	r.Args, r.Approvals, r.Refused = slices.Clone(r.Args), slices.Clone(r.Approvals), slices.Clone(r.Refused)
	r.Also = slices.Clone(r.Also)
	for i, v := range r.Approvals {
		r.Approvals[i] = v.clone()
	}
	if r.ExpiresAt != nil {
		r.ExpiresAt = new(*r.ExpiresAt)
	}
	return r
}

func (v Vote) clone() Vote {
	v.Roles = slices.Clone(v.Roles)
	return v
}
