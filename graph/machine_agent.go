package graph

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paraph-go/paraph/approval"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	defaultTurns = 25
	// maxRepairs is how often a model may try again at an answer that fits its schema,
	// and how often in a row after a reply that says nothing.
	maxRepairs = 2
)

// conversation is one visit of an agent node. Its messages are in the records, not here.
type conversation struct {
	ID      int    `json:"id"`
	Digest  string `json:"digest"`
	Turns   int    `json:"turns"`
	Repairs int    `json:"repairs,omitempty"`
	Lapses  int    `json:"lapses,omitempty"`
	// Offered maps the names that the model knows to the graph's tools.
	Offered map[string]string `json:"offered,omitempty"`
	// Rejected holds the rejections of this visit, by call.Asked.
	Rejected  map[string]*approval.Vote `json:"rejected,omitempty"`
	Abandoned bool                      `json:"abandoned,omitempty"`
}

func (v *conversation) reject(c *call) {
	if v.Rejected == nil {
		v.Rejected = map[string]*approval.Vote{}
	}
	// After an edit, the model learns of both sets of arguments.
	v.Rejected[c.Asked], v.Rejected[record.Fold(c.Tool, c.Args)] = c.Vote, c.Vote
}

func (m *Machine) openAgent(t *thread, a *Agent) error {
	system, err := m.text(t, a.System)
	if err != nil {
		return err
	}
	prompt, err := m.text(t, a.Prompt)
	if err != nil {
		return err
	}
	attach := make([]json.RawMessage, len(a.Attach))
	for i, source := range a.Attach {
		if attach[i], err = m.evaluate(t, record.OpValue, expr.Bare(source), "", false); err != nil {
			return err
		}
	}
	tools, offered, err := m.offer(t, a.Tools)
	if err != nil {
		return err
	}
	t.Talk, t.Phase = &conversation{Offered: offered}, working
	return m.say(t, a, record.Said{System: system, Tools: tools, Messages: []record.Message{{Text: prompt, Attach: attach}}})
}

// offer resolves the tools that an agent names.
func (m *Machine) offer(t *thread, names []string) ([]record.Tool, map[string]string, error) {
	var tools []record.Tool
	offered := map[string]string{}
	add := func(name string, tool record.Tool) {
		tool.Name = wireName(name)
		for n := 2; offered[tool.Name] != "" && offered[tool.Name] != name; n++ {
			tool.Name = wireName(strconv.Itoa(n) + "_" + name)
		}
		if offered[tool.Name] == "" {
			offered[tool.Name], tools = name, append(tools, tool)
		}
	}
	for _, name := range names {
		if tool, ok := m.graph(t).Tools[name]; ok {
			add(name, record.Tool{Description: tool.Description, Input: tool.Input})
			continue
		}
		server, only, one := strings.Cut(name, ".")
		found := !one
		for _, tool := range m.s.Listed[t.Scope+server] {
			if !one || tool.Name == only {
				add(server+"."+tool.Name, tool)
				found = true
			}
		}
		if !found {
			return nil, nil, fmt.Errorf("MCP server %s lists no tool %q", server, only)
		}
	}
	return tools, offered, nil
}

// wireName spells a tool's name within what every provider accepts.
func wireName(name string) string {
	name = strings.Map(func(r rune) rune {
		if r == '-' || r >= '0' && r <= '9' || r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' {
			return r
		}
		return '_'
	}, strings.Replace(name, ".", "__", 1))
	return name[:min(len(name), 64)]
}

func (t *thread) talkLabels() map[string]string {
	return map[string]string{record.LabelNode: t.path(), record.LabelConversation: strconv.Itoa(t.Talk.ID)}
}

// say sends the model what is new in its conversation.
func (m *Machine) say(t *thread, a *Agent, said record.Said) error {
	if limit := m.s.Graph.Limits.Tokens; limit > 0 && m.s.Tokens >= limit {
		return m.outOfTokens()
	}
	talk, n, usage := t.Talk, m.node(t), m.s.Usage[t.path()]
	cmd := record.ModelCall{Command: m.command(t), Model: cmp.Or(a.Model, "default"), After: talk.Digest, Turn: usage.Calls, Said: said}
	cmd.Hide, cmd.Retry, cmd.Timeout = m.hides(t, a.Output), n.Retry, time.Duration(n.Timeout)
	if talk.Turns == 0 {
		talk.ID, cmd.Schema = cmd.Call, a.Schema
	}
	cmd.Conversation = talk.ID
	if err := m.issue(t, record.KindModelCall, cmd.Call, t.talkLabels(), cmd); err != nil {
		return err
	}
	m.fold(talk)
	usage.Calls++
	talk.Turns++
	m.s.Usage[t.path()], t.Awaits, t.Calls, t.Evals = usage, cmd.Call, nil, nil
	return nil
}

func (m *Machine) outOfTokens() error {
	return limitf("the run used %d tokens, and limits.tokens allows %d", m.s.Tokens, m.s.Graph.Limits.Tokens)
}

// fold adds the record just emitted to a conversation's digest.
func (m *Machine) fold(talk *conversation) {
	talk.Digest = record.Fold(talk.Digest, m.out[len(m.out)-1].Data)
}

// listening finds the thread that awaits a model call.
func (m *Machine) listening(call int) *thread {
	if t := m.s.Threads[m.s.InFlight[call]]; t != nil && t.Awaits == call && !t.AwaitsEval {
		return t
	}
	return nil
}

// modelWaiting only records. It is refused for an abandoned call, which must not be attempted again.
func (m *Machine) modelWaiting(e record.ModelWaiting) error {
	t := m.listening(e.Call)
	if t == nil || t.Talk.Abandoned {
		return errUnasked
	}
	m.emit(record.KindModelWaiting, t.labels(), e)
	return nil
}

func (m *Machine) modelReplied(e record.ModelReplied) error {
	t := m.listening(e.Call)
	if t == nil {
		return errUnasked
	}
	m.emit(record.KindModelReplied, t.talkLabels(), e)
	m.fold(t.Talk)
	delete(m.s.InFlight, e.Call)
	t.Awaits = 0
	usage := m.s.Usage[t.path()].With(e)
	if m.s.Version == 1 {
		usage.Models = nil
	}
	m.s.Usage[t.path()], m.s.Tokens = usage, m.s.Tokens+e.Input+e.Output
	m.wake(t)
	m.proceed(t, func() error { return m.hear(t, m.node(t).Agent, e) })
	return nil
}

// hear acts on a model's reply.
func (m *Machine) hear(t *thread, a *Agent, e record.ModelReplied) error {
	if e.Failure != nil {
		return e.Failure
	}
	// Tools need another turn, so with no token left they are not called.
	if limit := m.s.Graph.Limits.Tokens; limit > 0 && (m.s.Tokens > limit || m.s.Tokens == limit && len(e.Calls) > 0) {
		return m.outOfTokens()
	}
	structured := len(a.Schema) > 0
	if len(e.Calls) == 0 && e.Lapse == "" && !structured {
		m.yield(t, a.Output, jsonv.Encode(e.Text))
		return nil
	}
	if len(e.Calls) == 0 && len(e.Value) > 0 {
		m.yield(t, a.Output, e.Value)
		return nil
	}
	// Calls whose results the model would never see are not made.
	if turns := cmp.Or(a.MaxTurns, defaultTurns); t.Talk.Turns >= turns {
		return fmt.Errorf("the model gave no answer in %d turns; raise maxTurns if it needs more", turns)
	}
	if e.Lapse != "" {
		if t.Talk.Lapses++; t.Talk.Lapses > maxRepairs {
			return fmt.Errorf("the model gave no usable reply in %d tries: %s", t.Talk.Lapses, e.Lapse)
		}
		again := fmt.Sprintf("Your last reply could not be used: %s\nGo on: call a tool, or give your answer.", e.Lapse)
		return m.say(t, a, record.Said{Messages: []record.Message{{Text: again}}})
	}
	t.Talk.Lapses = 0
	if len(e.Calls) == 0 {
		if t.Talk.Repairs++; t.Talk.Repairs > maxRepairs {
			return fmt.Errorf("the answer does not fit the schema after %d repairs: %s", maxRepairs, e.Misfit)
		}
		again := fmt.Sprintf("That answer does not fit the schema: %s\nAnswer again, with only the JSON value.", e.Misfit)
		return m.say(t, a, record.Said{Messages: []record.Message{{Text: again}}})
	}
	return m.callTools(t, e.Calls)
}

func (m *Machine) callTools(t *thread, calls []record.Requested) error {
	if slices.ContainsFunc(calls, func(r record.Requested) bool { return r.ID == "" || len(r.Args) == 0 }) {
		return errors.New("the reply holds a call with no ID or no arguments")
	}
	for _, r := range calls {
		c := &call{Stage: settled, ID: r.ID, Tool: t.Talk.Offered[r.Name], Args: r.Args}
		c.Asked = record.Fold(c.Tool, c.Args)
		t.Calls = append(t.Calls, c)
		switch {
		case c.Tool == "":
			c.Failure = &record.Failure{Message: t.Talk.unknownTool()}
		case r.Invalid != "":
			c.Failure = &record.Failure{Message: r.Invalid}
		default:
			if err := m.attempt(t, c); err != nil {
				return err
			}
		}
	}
	return nil
}

func (v *conversation) unknownTool() string {
	var names []string
	for name := range v.Offered {
		names = append(names, name)
	}
	if len(names) == 0 {
		return "there are no tools to call"
	}
	slices.Sort(names)
	return "there is no such tool; the tools are " + strings.Join(names, ", ")
}

// nextTurn tells the model how each of its calls went.
func (m *Machine) nextTurn(t *thread, a *Agent) error {
	messages, held := make([]record.Message, len(t.Calls)), 0
	for i, c := range t.Calls {
		if held += len(c.Value); held > heldOutputs && len(c.Value) > referenceSize {
			reference, err := m.attested(t, record.Evaluate{Op: record.OpSpill, Value: c.Value})
			if err != nil {
				return err
			}
			spilt := *c
			spilt.Value, c = reference, &spilt
		}
		messages[i] = c.report()
	}
	return m.say(t, a, record.Said{Messages: messages})
}

func (c *call) report() record.Message {
	msg := record.Message{For: c.ID, Failed: true}
	switch {
	case c.Denied != "":
		msg.Text = "The call was not made: " + c.denial()
	case c.Failure != nil:
		msg.Text = "The call failed: " + c.Failure.Message
	case c.Status != "":
		msg.Text = c.Status + ": " + jsonv.Text(c.Value)
	case len(c.Value) == 0:
		msg.Text, msg.Failed = fmt.Sprintf("The call's answer was lost. %s confirmed that it took effect.", c.Vote.By), false
	default:
		msg.Text, msg.Failed = jsonv.Text(c.Value), false
	}
	if c.EditedBy != "" {
		msg.Text = fmt.Sprintf("%s changed the arguments to %s\n%s", c.EditedBy, jsonv.Text(c.Args), msg.Text)
	}
	return msg
}
