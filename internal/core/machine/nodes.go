package machine

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

func (m *Machine) openSet(t *thread, set map[string]json.RawMessage) error {
	values := record.Values{}
	for _, name := range slices.Sorted(maps.Keys(set)) {
		value, err := m.render(t, set[name], m.hides(t, name))
		if err != nil {
			return err
		}
		values[name] = value
	}
	m.yieldAll(t, values)
	if len(t.Writes) == 1 {
		t.Output = t.Writes[0].Value
	}
	return nil
}

// yieldAll ends a node's work with writes to several channels, in the order of their names.
func (m *Machine) yieldAll(t *thread, values record.Values) {
	m.yield(t, "", jsonv.Encode(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		t.Writes = append(t.Writes, record.Write{Channel: name, Value: values[name]})
	}
}

func (m *Machine) openReject(t *thread, reason string) error {
	reason, err := m.text(t, reason)
	if err == nil {
		m.end(t, record.Rejected, reason)
	}
	return err
}

func (m *Machine) openGate(t *thread, g *graph.Gate) error {
	subject, err := m.text(t, g.Subject)
	if err != nil {
		return err
	}
	return m.ask(t, t.open(&call{}), approval.Request{Kind: approval.KindGate, Subject: subject}, g.Approval().Rule())
}

func (m *Machine) closeGate(t *thread, g *graph.Gate) error {
	c := t.Calls[0]
	if !m.divert(t, c, g.OnReject, g.OnExpire) {
		return nil
	}
	answer := struct {
		By       string `json:"by"`
		Decision string `json:"decision"`
		Reason   string `json:"reason"`
	}{Decision: string(record.Expired)}
	if c.Vote != nil {
		answer.By, answer.Decision, answer.Reason = c.Vote.By, string(c.Vote.Answer), c.Vote.Reason
	}
	m.yield(t, g.Output, jsonv.Encode(answer))
	return nil
}

// divert sends a node whose call was denied, rejected or expired to its handler. With
// no handler it ends the run with that status, and returns false.
func (m *Machine) divert(t *thread, c *call, onReject, onExpire string) bool {
	status := record.Rejected
	switch c.Denied {
	case record.Rejected, record.Denied:
		t.Goto = onReject
	case record.Expired:
		t.Goto, status = onExpire, record.Expired
	default:
		return true
	}
	if t.Goto == "" {
		m.end(t, status, fmt.Sprintf("node %s: %s", t.path(), c.denial()))
	}
	return t.Goto != ""
}

func (m *Machine) openTool(t *thread, n *graph.ToolCall) error {
	args := json.RawMessage("{}")
	if len(n.Args) > 0 {
		var err error
		if args, err = m.render(t, n.Args, false); err != nil {
			return err
		}
	}
	c := &call{Tool: n.Name, Args: args, Hide: m.hides(t, n.Output)}
	c.Text = !t.Collected && m.graph(t).Channels[n.Output].Type == graph.String
	c.File = !t.Collected && m.graph(t).Channels[n.Output].Type == graph.File
	return m.attempt(t, t.open(c))
}

func (m *Machine) closeTool(t *thread, n *graph.ToolCall) error {
	c := t.Calls[0]
	switch {
	case c.Denied != "":
		if m.divert(t, c, n.OnReject, n.OnExpire) {
			m.yield(t, "", json.RawMessage("null"))
		}
	case c.Failure != nil:
		return fmt.Errorf("tool %s: %w", c.Tool, c.Failure)
	case c.Status != "":
		return fmt.Errorf("tool %s: %s: %s", c.Tool, c.Status, jsonv.Text(c.Value))
	case len(c.Value) == 0: // a person said that it happened, and gave no result
		m.yield(t, "", json.RawMessage("null"))
	default:
		m.yield(t, n.Output, c.Value)
	}
	return nil
}

func (m *Machine) openFunc(t *thread, name string) error {
	return m.attempt(t, t.open(&call{Tool: name, Func: true, Hide: t.Hide}))
}

// callFunc issues a function call. number is that of its grant, or zero.
func (m *Machine) callFunc(t *thread, c *call, number int) error {
	cmd := record.FuncCall{
		Command: m.callCommand(t, c, number), Func: c.Tool, State: m.variables(t),
		NoLog: m.graph(t).NoLog(), Pure: slices.Contains(m.s.Pure, c.Tool),
	}
	return m.launch(t, c, running, record.KindFuncCall, cmd.Call, cmd)
}

func (m *Machine) closeFunc(t *thread) error {
	c := t.Calls[0]
	if !m.divert(t, c, "", "") {
		return nil
	}
	if c.Failure != nil {
		return fmt.Errorf("func %s: %w", c.Tool, c.Failure)
	}
	values := record.Values{}
	if jsonv.Type(c.Value) != "null" && json.Unmarshal(c.Value, &values) != nil {
		return errors.New("a function must return an object of channels")
	}
	m.yieldAll(t, values)
	return nil
}
