package machine

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/placeholder"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	keptClosed   = 256
	keptRefusals = 20
)

// ask opens a request for c under all of rules.
func (m *Machine) ask(t *thread, c *call, r approval.Request, rules ...approval.Rule) error {
	m.s.LastCall++
	r.Run, r.Call, r.Node, r.RequestedBy, r.StartedBy = m.s.Run, m.s.LastCall, t.path(), t.Node, m.s.StartedBy
	r.OpenedAt, r.Quorum, r.Refused, r.Earlier = m.now, 1, []approval.Refusal{}, m.s.Earlier
	if r.Args == nil {
		r.Args = []byte("null")
	}
	for _, rule := range rules {
		r.Tighten(rule)
	}
	r.Approvals = slices.DeleteFunc(append([]approval.Vote{}, r.Approvals...), func(v approval.Vote) bool { return !r.Heeds(v) })
	r.ID = r.Identify(m.s.Nonce)
	if err := m.emitBounded(record.KindRequestOpened, requestLabels(&r), m.opened(t, c, &r)); err != nil {
		return err
	}
	c.Stage, c.Request, c.Vote = asking, &r, nil
	m.s.Asking[r.ID] = t.ID
	return nil
}

func (m *Machine) opened(t *thread, c *call, r *approval.Request) record.Opened {
	o := record.Opened{Request: *r, FromModel: c.ID != "", Hide: c.Hide, Text: c.Text, Func: c.Func}
	if r.Kind == approval.KindOutcome {
		o.Interrupted = c.Interrupted
	}
	if t.Desk != nil {
		o.For = c.ID
	}
	switch {
	case c.Func:
		o.NoLog = m.graph(t).NoLog()
	case r.Kind == approval.KindTool:
		o.When = m.pinned(t, c).Approval.When
	case r.Kind == approval.KindGate:
		o.Hide = m.hides(t, m.node(t).Gate.Output)
	}
	return o
}

func requestLabels(r *approval.Request) map[string]string {
	return map[string]string{record.LabelNode: r.Node, record.LabelRequest: r.ID}
}

// asked finds an open request, or says why it takes no decision.
func (m *Machine) asked(id string) (*thread, *call, error) {
	if t := m.s.Threads[m.s.Asking[id]]; t != nil {
		i := slices.IndexFunc(t.Calls, func(c *call) bool { return c.Stage == asking && c.Request.ID == id })
		return t, t.Calls[i], nil
	}
	if i := slices.IndexFunc(m.s.Closed, func(c record.Closed) bool { return c.Request == id }); i >= 0 {
		return nil, nil, m.s.Closed[i].Err()
	}
	return nil, nil, approval.ErrNotFound
}

// closeRequest closes c's request and returns it. The caller settles c or sends it on.
func (m *Machine) closeRequest(t *thread, c *call, outcome record.Status) *approval.Request {
	r := c.Request
	closed := record.Closed{Request: r.ID, Outcome: outcome}
	m.emit(record.KindRequestClosed, requestLabels(r), closed)
	delete(m.s.Asking, r.ID)
	m.s.Closed = last(append(m.s.Closed, closed), keptClosed)
	c.Stage, c.Request = settled, nil
	m.wake(t)
	return r
}

func last[T any](s []T, n int) []T { return s[max(0, len(s)-n):] }

// Pending lists the open requests in the order that they were made.
func (m *Machine) Pending() []approval.Request {
	requests := make([]approval.Request, 0, len(m.s.Asking))
	for id := range m.s.Asking {
		_, c, _ := m.asked(id)
		requests = append(requests, *c.Request)
	}
	slices.SortFunc(requests, func(a, b approval.Request) int { return cmp.Compare(a.Call, b.Call) })
	return requests
}

// Request returns an open request as it is now. For any other, the error is what a decision on it would be refused with.
func (m *Machine) Request(id string) (record.Opened, error) {
	t, c, err := m.asked(id)
	if err != nil {
		return record.Opened{}, err
	}
	return m.opened(t, c, c.Request), nil
}

// Call describes the call of an open request, for a worker that must check it again. It has no number.
func (m *Machine) Call(request string) (cmd record.ToolCall) {
	if t, c, err := m.asked(request); err == nil && c.Tool != "" && !c.Func {
		cmd = m.toolCheck(t, c)
		cmd.Node = t.path()
	}
	return cmd
}

// policyRead tightens a request and drops the approvals that no longer stand.
// It leaves no record when it changes nothing.
func (m *Machine) policyRead(e record.PolicyRead) error {
	_, c, err := m.asked(e.Request)
	if err != nil {
		return err
	}
	e.Adds = e.Adds || m.s.Version > 1
	r := e.Apply(*c.Request)
	if !bytes.Equal(jsonv.Encode(r), jsonv.Encode(c.Request)) {
		m.emit(record.KindPolicyRead, requestLabels(&r), e)
		c.Request = &r
	}
	return nil
}

func (m *Machine) refused(e approval.Refusal) {
	var labels map[string]string
	if _, c, err := m.asked(e.Request); err == nil {
		labels = requestLabels(c.Request)
		c.Request.Refused = last(append(c.Request.Refused, e), keptRefusals)
	}
	m.emit(record.KindRefusal, labels, e)
}

func (m *Machine) timerFired(e record.TimerFired) error {
	if e.Step != 0 {
		return m.timeCame(e)
	}
	t, c, err := m.asked(e.Request)
	if err != nil {
		return err
	}
	if !c.Request.Overdue(m.now) {
		return errors.New("the request has not reached a deadline")
	}
	m.emit(record.KindTimerFired, requestLabels(c.Request), e)
	m.closeRequest(t, c, record.Expired)
	c.Denied = record.Expired
	return nil
}

// decided takes a decision. One that the rules refuse is an error, and changes nothing.
func (m *Machine) decided(e record.Decided) error {
	e.At = m.now
	t, c, err := m.asked(e.Request)
	if err != nil {
		return err
	}
	if m.s.Roster && e.Assurance != approval.Signed && e.Assurance != approval.Authenticated {
		return fmt.Errorf("%w: the run started under a roster, so a decision must be signed and checked against one", approval.ErrNotAllowed)
	}
	// A name is not masked, and goes on to channels and models, where a placeholder would be restored.
	if placeholder.In(e.By) {
		return fmt.Errorf("%w: a name cannot look like a placeholder", approval.ErrMalformed)
	}
	if err := c.Request.Admit(e.Vote); err != nil {
		return err
	}
	edited := len(e.Args) > 0
	if edited && (e.Edit == nil || e.Edit.Refused != "" || e.Edit.Denied != "" || c.Func) {
		return fmt.Errorf("%w: the edited arguments were not accepted", approval.ErrMalformed)
	}
	m.emit(record.KindDecision, requestLabels(c.Request), e)
	vote := e.Vote

	switch {
	case e.Answer == approval.Reject:
		m.closeRequest(t, c, record.Rejected)
		c.Denied, c.Vote = record.Rejected, &vote
		if by := t.caller(); by != nil {
			by.reject(c)
		}
	case c.Request.Kind.Terms().Fact:
		m.settleOutcome(t, c, vote)
	case c.Question:
		m.keepQuestion(m.closeRequest(t, c, record.Answered).Subject)
		c.Value = e.Value
	case edited:
		m.proceed(t, func() error { return m.replace(t, c, e) })
	default:
		c.Request.Count(vote)
		m.proceed(t, func() error { return m.grant(t, c) })
	}
	return nil
}

// settleOutcome acts on an answer once someone of each role has given it.
func (m *Machine) settleOutcome(t *thread, c *call, vote approval.Vote) {
	if c.Request.Count(vote); !c.Request.Granted() {
		return
	}
	r := m.closeRequest(t, c, record.Settled)
	if vote.Answer == approval.NotHappened {
		c.Repeat = true
		m.proceed(t, func() error { return m.attempt(t, c) })
		return
	}
	c.Value, c.Vote = nil, &vote
	for _, v := range r.Approvals {
		if len(v.Result) > 0 {
			c.Value = v.Result
		}
	}
}

// replace swaps a request for one with edited arguments, which needs no less.
// The editor's approval is its first, if they hold a role that it needs.
func (m *Machine) replace(t *thread, c *call, e record.Decided) error {
	old := m.closeRequest(t, c, record.Replaced)
	c.Args, c.EditedBy, c.Run, c.Repeats = e.Args, e.By, m.toolCall(t, c).Run, 0
	if m.adds(*e.Edit) {
		floor := old.Rules()
		if c.Floor != nil { // an edit had only what time was left
			floor[0].Expires = max(floor[0].Expires, c.Floor[0].Expires)
		}
		c.Floor, c.Editable = floor, old.Editable
	}
	r := m.request(t, c, *e.Edit)
	r.Replaces, r.Approvals = old.ID, []approval.Vote{e.Vote}
	if len(old.Escalations()) > 0 {
		r.FirstAsked = old.Since()
	}
	if c.Floor != nil {
		r.ExpiresAt = old.ExpiresAt
	}
	rules, denied := m.rules(t, c, *e.Edit, false)
	if denied != "" {
		return m.deny(t, c, denied)
	}
	if err := m.ask(t, c, r, rules...); err != nil {
		return err
	}
	return m.grant(t, c)
}

// grant acts on c's request if it has all the approvals that it needs.
func (m *Machine) grant(t *thread, c *call) error {
	if !c.Request.Granted() {
		return nil
	}
	r := m.closeRequest(t, c, record.Approved)
	if r.Kind == approval.KindGate {
		c.Vote = &r.Approvals[len(r.Approvals)-1]
		return nil
	}
	return m.makeCall(t, c, r)
}
