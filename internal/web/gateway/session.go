package gateway

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/core/runstate"
	"github.com/paraph-go/paraph/internal/driver/wire"
	"github.com/paraph-go/paraph/internal/service/runs"
	"github.com/paraph-go/paraph/ledger"
)

const (
	// A new session holds its run for this long before it has to show that it is there.
	greeting = 2 * time.Second
	// forgetAfter is how long a worker remembers a session that it does not hear from.
	forgetAfter = 2 * time.Minute
)

// sessionKey has no id for clients of the 2026 protocol, which have no sessions. All of one caller's are then one connection.
type sessionKey struct{ graph, caller, named, id string }

// A session is a connection over HTTP. HTTP.mu guards its fields.
type session struct {
	*connection
	key sessionKey
	// run is the one that it holds: while it has open requests, or until greeted.
	run     string
	open    int
	greeted time.Time
	// calls has what ends each request in hand, by its JSON-RPC ID.
	calls  map[string]context.CancelFunc
	forget *time.Timer
}

// session finds a client's session, makes it again from its ID, or with begin makes a new one.
func (h *HTTP) session(ctx context.Context, caller runs.Start, id string, begin bool) (_ *session, err error) {
	key := sessionKey{caller.Graph, caller.As, caller.ID, id}
	h.mu.Lock()
	known := h.sessions[key]
	h.mu.Unlock()
	if known != nil && !begin && (id != "" || !known.told.Load()) {
		return known, nil
	}
	s := &session{connection: &connection{client: h.client, caller: caller, next: caller.ID}, key: key, run: caller.ID, calls: map[string]context.CancelFunc{}}
	s.choose = func(ctx context.Context, tried []string) (string, error) { return h.choose(ctx, s, tried) }
	if s.graph, err = describe(ctx, h.client, caller.Graph); err != nil {
		return nil, err
	}
	switch _, run, _ := strings.Cut(id, "."); {
	case begin:
		if s.next == "" {
			defer h.arrive(s)()
			s.next, err = h.choose(ctx, s, nil)
		}
		s.key.id, s.greeted = newSessionID(s.next), time.Now().Add(greeting)
	case id != "" && wire.CheckRunID(run) != nil:
		err = errNoSession
	case s.next == "":
		s.next, s.run = run, run
	}
	if err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if other := h.sessions[s.key]; other != nil && other != known {
		return other, nil
	}
	h.sessions[s.key] = s
	s.forget = time.AfterFunc(forgetAfter, func() { h.forget(s) })
	return s, nil
}

// arrive lets a session hold a run before it has an ID.
func (h *HTTP) arrive(s *session) (arrived func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.arriving[s] = true
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		delete(h.arriving, s)
	}
}

func (h *HTTP) forget(s *session) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.open > 0 {
		return
	}
	if s.drop(); h.sessions[s.key] == s {
		delete(h.sessions, s.key)
	}
}

// use counts a request until done is called. One that works ends the session's greeting.
func (h *HTTP) use(s *session, works bool, id string, hangUp context.CancelFunc) (done func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.open++; works {
		s.greeted = time.Time{}
	}
	if id != "" && s.key.id != "" {
		s.calls[id] = hangUp
	}
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		s.open--
		delete(s.calls, id)
		s.forget.Reset(forgetAfter)
	}
}

// cancel lets go of a request that its client has given up, and would not read the answer to.
func (h *HTTP) cancel(s *session, id string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if hangUp := s.calls[id]; hangUp != nil {
		hangUp()
	}
}

// end closes a session cleanly. Its run may be one that only another worker has served so far.
func (h *HTTP) end(ctx context.Context, s *session) error {
	h.mu.Lock()
	run := s.run
	s.greeted = time.Time{}
	h.mu.Unlock()
	if _, err := h.client.Reader().Run(ctx, run); run == "" || errors.Is(err, wire.ErrUnknownRun) {
		return nil
	}
	if _, err := s.dial(ctx, nil); err != nil {
		return err
	}
	_, err := s.leave(ctx)
	return err
}

func (h *HTTP) choose(ctx context.Context, s *session, tried []string) (string, error) {
	open, _, err := runs.List(ctx, h.client.Reader(), ledger.RunFilter{Open: true, Graph: s.graph.Name, Search: s.caller.As}, 0)
	if err != nil {
		return "", err
	}
	slices.SortFunc(open, func(a, b runstate.Summary) int { return b.UpdatedAt.Compare(a.UpdatedAt) })
	h.mu.Lock()
	held := h.held(s)
	h.mu.Unlock()
	for _, run := range open {
		if held[run.ID] || slices.Contains(tried, run.ID) || !approval.SameName(run.StartedBy, s.caller.As) {
			continue
		}
		if owns, err := h.client.Owns(ctx, run.ID, s.caller, s.graph); err != nil || owns && h.hold(s, run.ID) {
			return run.ID, err
		}
	}
	id := runs.NewID(s.graph.Name)
	h.hold(s, id)
	return id, nil
}

// held returns the runs of the other sessions that are known to be there. h.mu must be held.
func (h *HTTP) held(but *session) map[string]bool {
	held := map[string]bool{}
	for s := range h.arriving {
		held[s.run] = held[s.run] || s != but
	}
	for _, s := range h.sessions {
		// A client that names its run can always find it again, so it keeps it.
		if s != but && (s.open > 0 || time.Now().Before(s.greeted) || s.key.named != "") {
			held[s.run] = true
		}
	}
	return held
}

// hold gives s a run, unless another session has come first.
func (h *HTTP) hold(s *session, run string) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.held(s)[run] {
		return false
	}
	s.run = run
	return true
}
