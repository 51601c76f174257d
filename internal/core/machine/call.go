package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/core/policy"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

// call follows one tool call, function call, gate or question until it is settled.
type call struct {
	Stage stage `json:"stage"`
	// Number is that of the command in flight.
	Number int `json:"number,omitempty"`
	// ID is the caller's name for the call. It is empty when the graph makes the call.
	ID       string          `json:"id,omitempty"`
	Tool     string          `json:"tool,omitempty"`
	Func     bool            `json:"func,omitempty"`
	Question bool            `json:"question,omitempty"`
	Args     json.RawMessage `json:"args,omitempty"`
	// Asked is a digest of the call as the model made it, before any edit.
	Asked string `json:"asked,omitempty"`
	Hide  bool   `json:"hide,omitempty"`
	Text  bool   `json:"text,omitempty"`
	File  bool   `json:"file,omitempty"`
	// Run is the variable run as the call's last command had it.
	Run json.RawMessage `json:"run,omitempty"`
	// Repeat is set once a person has said that the call did not happen.
	Repeat   bool              `json:"repeat,omitempty"`
	EditedBy string            `json:"editedBy,omitempty"`
	Request  *approval.Request `json:"request,omitempty"`
	// Interrupted is the number of the call whose outcome is being asked.
	Interrupted int `json:"interrupted,omitempty"`
	// Made, in a salvaged state, is the number under which the call was last issued. Repeats is as in record.Command.
	Made    int `json:"made,omitempty"`
	Repeats int `json:"repeats,omitempty"`
	// Reply is the number of the command that gives an outside agent the result, or -1 if that has left.
	Reply int `json:"reply,omitempty"`
	// Role, Also and Destination are those of the call's last grant.
	Destination string          `json:"destination,omitempty"`
	Role        string          `json:"role,omitempty"`
	Also        []approval.Need `json:"also,omitempty"`
	// Floor and Editable are the terms of the request that an edit replaced. They bind the call from then on.
	Floor    []approval.Rule    `json:"floor,omitempty"`
	Editable *approval.Editable `json:"editable,omitempty"`

	// Vote is the decision that closed the last request.
	Vote *approval.Vote `json:"vote,omitempty"`
	// By is the last approver of the call's grant. Logged is its place among the tool's ended calls, counted from 1.
	By     string `json:"by,omitempty"`
	Logged int    `json:"logged,omitempty"`
	// Denied is record.Rejected, record.Expired or, with Why, record.Denied.
	Why     string          `json:"why,omitempty"`
	Denied  record.Status   `json:"denied,omitempty"`
	Failure *record.Failure `json:"failure,omitempty"`
	Status  string          `json:"status,omitempty"`
	Value   json.RawMessage `json:"value,omitempty"`
}

type stage string

const (
	checking stage = "checking"
	asking   stage = "asking"
	running  stage = "running"
	replying stage = "replying"
	settled  stage = "settled"
)

// open adds a call to a node's work. It counts as settled until it is sent on its way.
func (t *thread) open(c *call) *call {
	c.Stage, t.Calls, t.Phase = settled, append(t.Calls, c), working
	return c
}

// denial says who or what stopped the call.
func (c *call) denial() string {
	if c.Denied == record.Expired && c.Question {
		return "nobody answered in time"
	}
	if c.Denied == record.Expired {
		return "nobody approved it in time"
	}
	if c.Denied == record.Denied {
		return "a rule denies it: " + c.Why
	}
	if c.Vote.Reason == "" {
		return "rejected by " + c.Vote.By
	}
	return fmt.Sprintf("rejected by %s: %s", c.Vote.By, c.Vote.Reason)
}

// pinned returns the policy that the run started with. Today's can tighten
// it but not loosen it, so replay can tell that a call needed a decision.
func (m *Machine) pinned(t *thread, c *call) graph.Policy {
	if c.Func {
		return graph.Policy{Approval: graph.Approval{Never: true}}
	}
	p := m.graph(t).PolicyOf(c.Tool)
	p.Approval.When = expr.Bare(p.Approval.When)
	return p
}

// decide holds a call against the pinned rules, with the variable run as a worker was given it.
func (m *Machine) decide(t *thread, c *call, found []record.Fact) policy.Verdict {
	call := policy.Call{Args: c.Args, Run: c.Run, Masked: true, Version: m.s.Version}
	return policy.Decide(m.pinned(t, c).Approval.List(), call, policy.Facts{Found: found})
}

// attempt starts a call on its way. One that the pinned rule leaves free goes
// straight to the worker, which still holds it against today's policy.
func (m *Machine) attempt(t *thread, c *call) error {
	if c.Func && c.Repeat {
		return m.ask(t, c, m.request(t, c, record.Verdict{}))
	}
	cmd := m.toolCheck(t, c)
	if c.Run = cmd.Run; m.decide(t, c, nil).Free() && !c.Repeat {
		return m.makeCall(t, c, nil)
	}
	cmd.Command = m.callCommand(t, c, 0)
	if c.Repeat && m.s.Version > 1 {
		cmd.Undone = c.Interrupted
	}
	return m.launch(t, c, checking, record.KindToolCheck, cmd.Call, cmd)
}

// makeCall issues the call. A grant lends it its number, so it is claimed, and spent, once.
func (m *Machine) makeCall(t *thread, c *call, grant *approval.Request) error {
	number := 0
	if grant != nil {
		number, c.Role, c.Also, c.Destination = grant.Call, grant.Role, grant.Also, grant.Destination
		if grant.Refused = nil; m.s.Version > 1 {
			c.By = grant.Approvals[len(grant.Approvals)-1].By
		}
	}
	if c.Func {
		return m.callFunc(t, c, number)
	}
	cmd := m.toolCall(t, c)
	cmd.Command, cmd.Grant, c.Run = m.callCommand(t, c, number), grant, cmd.Run
	return m.launch(t, c, running, record.KindToolCall, cmd.Call, cmd)
}

// toolCall describes a call to a worker, with what that needs to hold it against the pinned rules as things stand.
func (m *Machine) toolCall(t *thread, c *call) record.ToolCall {
	cmd := record.ToolCall{Tool: c.Tool, Args: c.Args, FromModel: c.ID != "", Text: c.Text, File: c.File}
	p := m.pinned(t, c)
	if m.s.Version > 1 {
		cmd.Run = m.runVar(t, graph.RunReads(p))
	}
	if a := p.Approval; len(a.Rules) > 0 || a.Total != nil || a.Deny != "" || cmd.Run != nil {
		cmd.Rules = jsonv.Encode(a)
	}
	return cmd
}

// toolCheck is toolCall for a check, which also names the condition of a simple rule.
func (m *Machine) toolCheck(t *thread, c *call) record.ToolCall {
	cmd := m.toolCall(t, c)
	if cmd.Rules == nil {
		cmd.When = m.pinned(t, c).Approval.When
	}
	return cmd
}

func (m *Machine) callCommand(t *thread, c *call, number int) record.Command {
	cmd := record.Command{Call: number, Node: t.path()}
	if number == 0 {
		cmd = m.command(t)
	}
	n := m.node(t)
	cmd.Hide, cmd.Retry, cmd.Timeout, cmd.Repeats = c.Hide, n.Retry, time.Duration(n.Timeout), c.Repeats
	return cmd
}

func (m *Machine) launch(t *thread, c *call, s stage, kind record.Kind, number int, cmd any) error {
	err := m.issue(t, kind, number, t.labels(), cmd)
	if err == nil {
		if c.Stage, c.Number = s, number; s == running && m.salvage != nil {
			c.Made = number
		}
	}
	return err
}

// landed finds the call that an event answers, records the event, and leaves the
// call settled unless the caller sends it on.
func (m *Machine) landed(kind record.Kind, number int, s stage, event any) (*thread, *call, error) {
	t := m.s.Threads[m.s.InFlight[number]]
	if t == nil {
		return nil, nil, errUnasked
	}
	i := slices.IndexFunc(t.Calls, func(c *call) bool { return c.Number == number && c.Stage == s })
	if i < 0 || t.Calls[i].Func != (kind == record.KindFuncReturned) {
		return nil, nil, errUnasked
	}
	m.emit(kind, t.labels(), event)
	delete(m.s.InFlight, number)
	c := t.Calls[i]
	c.Stage, c.Number = settled, 0
	m.wake(t)
	return t, c, nil
}

// proceed runs next unless the thread is halted, and fails the node if next fails.
func (m *Machine) proceed(t *thread, next func() error) {
	if t.Halt != nil || m.frozen() {
		return
	}
	if err := next(); err != nil {
		m.fail(t, err)
	}
}

func (m *Machine) toolChecked(e record.ToolChecked) error {
	t, c, err := m.landed(record.KindToolChecked, e.Call, checking, e)
	if err != nil {
		return err
	}
	m.proceed(t, func() error {
		if e.Failure != nil {
			return c.failed(e.Failure)
		}
		return m.judge(t, c, e.Verdict, false)
	})
	return nil
}

// failed settles a call that had no effect. Only a failure that ends the run is returned.
func (c *call) failed(f *record.Failure) error {
	c.Failure = f
	if f.Code != "" {
		return f
	}
	return nil
}

// judge acts on a verdict: it refuses or denies the call, asks for it, or makes it.
func (m *Machine) judge(t *thread, c *call, v record.Verdict, withheld bool) error {
	if v.Refused != "" {
		return c.failed(&record.Failure{Message: v.Refused})
	}
	rules, denied := m.rules(t, c, v, withheld)
	if denied != "" {
		return m.deny(t, c, denied)
	}
	if len(rules) == 0 && !withheld && !c.Repeat {
		return m.makeCall(t, c, nil)
	}
	if by := t.caller(); by != nil && by.Rejected[c.Asked] != nil {
		c.Denied, c.Vote = record.Rejected, by.Rejected[c.Asked]
		return nil
	}
	return m.ask(t, c, m.request(t, c, v), rules...)
}

func (m *Machine) deny(t *thread, c *call, why string) error {
	c.Denied, c.Why = record.Denied, why
	return m.emitBounded(record.KindToolDenied, t.labels(), record.Denial{Tool: c.Tool, Args: c.Args, Why: why})
}

// rules lists the rules that want approval for the call: those from before an edit, the pinned ones, then today's.
// unchecked is set when Verdict.When does not cover the pinned condition.
func (m *Machine) rules(t *thread, c *call, v record.Verdict, unchecked bool) (_ []approval.Rule, denied string) {
	if v.Facts == nil {
		v.Facts = []record.Fact{{When: v.When || unchecked}}
	}
	pinned, today := m.decide(t, c, v.Facts), v.Rules()
	rules := slices.Concat(c.Floor, pinned.Rules)
	if len(rules) > 0 && len(today) > 0 && !m.adds(v) {
		rules[0].Role = cmp.Or(today[0].Role, rules[0].Role)
		today[0].Role = rules[0].Role
	}
	return append(rules, today...), cmp.Or(pinned.Denied, v.Denied)
}

// adds is false only for what the first release recorded, where a later rule could displace an earlier one.
func (m *Machine) adds(v record.Verdict) bool { return v.Adds || m.s.Version > 1 }

// subjectArgs is the longest text of arguments that a request's subject repeats.
const subjectArgs = 200

func (c *call) String() string {
	if args := jsonv.Text(c.Args); len(c.Args) > 0 && len(args) <= subjectArgs {
		return c.Tool + " " + args
	}
	return c.Tool
}

func (m *Machine) request(t *thread, c *call, v record.Verdict) approval.Request {
	r := approval.Request{
		Kind: approval.KindTool, Subject: cmp.Or(v.Subject, "Call "+c.String()), Tool: c.Tool, Args: c.Args,
		Binding: v.Binding, Destination: v.Destination, Editable: v.Editable,
	}
	if by := t.caller(); by != nil {
		r.Said = by.Said
	}
	// A graph of version 1 could not say what is editable, so today's alone does.
	if m.s.Version > 1 && !c.Func {
		r.Editable = new(m.graph(t).PolicyOf(c.Tool).Edits(c.ID != "").And(v.Editable).And(c.Editable))
	}
	return r
}

func (m *Machine) returned(kind record.Kind, e record.Returned) error {
	if e.Unknown == "" && e.Failure == nil && e.Withheld == nil && len(e.Value) == 0 {
		return errors.New("it says nothing of the call")
	}
	t, c, err := m.landed(kind, e.Call, running, e)
	if err != nil {
		return err
	}
	if e.Unknown != "" {
		c.Interrupted = e.Call
		m.askOutcome(t, c, e.Unknown)
		return nil
	}
	if m.s.Version > 1 || m.frozen() { // for run.calls, which has the calls of a halted thread too
		c.Value, c.Status = e.Value, e.Status
	}
	m.proceed(t, func() error {
		switch {
		case e.Failure != nil:
			return c.failed(e.Failure)
		case e.Withheld != nil:
			return m.judge(t, c, *e.Withheld, true)
		}
		c.Value, c.Status = e.Value, e.Status
		return nil
	})
	return nil
}

// askOutcome puts an interrupted call to a person, even while its thread is halted.
func (m *Machine) askOutcome(t *thread, c *call, why string) {
	if m.s.Stopped {
		m.doubt(t, c)
		return
	}
	// A call that needed no role is settled by any that its rules name.
	var named []string
	for _, rule := range m.pinned(t, c).Approval.List() {
		if rule.Role != "" && !slices.Contains(named, rule.Role) {
			named = append(named, rule.Role)
		}
	}
	role := cmp.Or(c.Role, approval.AnyOf(named...))
	r := approval.Request{
		Kind: approval.KindOutcome, Tool: c.Tool, Args: c.Args, Destination: c.Destination,
		Subject: fmt.Sprintf("Did the call of %s take effect? %s", c, why),
	}
	rules := []approval.Rule{{Role: role}}
	for _, n := range c.Also {
		rules = append(rules, approval.Rule{Role: n.Role})
	}
	if err := m.ask(t, c, r, rules...); err != nil {
		m.doubt(t, c)
		m.fail(t, err)
	}
}
