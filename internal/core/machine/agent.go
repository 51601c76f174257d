package machine

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/paraph-go/paraph/graph"
	"github.com/paraph-go/paraph/internal/ground/escape"
	"github.com/paraph-go/paraph/internal/ground/expr"
	"github.com/paraph-go/paraph/internal/ground/jsonv"
	"github.com/paraph-go/paraph/internal/ground/record"
)

const (
	defaultTurns = 25
	// maxRepairs is how often a model may try again at an answer that fits its schema,
	// and how often in a row after a reply that says nothing.
	maxRepairs = 2
	// maxSaid is how many characters of a model's text a request repeats.
	maxSaid = 1000
)

func (m *Machine) openAgent(t *thread, a *graph.Agent) error {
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
	t.Phase = working
	said := m.takeTalk(t, a, record.Said{System: system, Tools: tools, Messages: []record.Message{{Text: prompt, Attach: attach}}})
	t.Talk.Offered = offered
	return m.say(t, a, said)
}

func (t *thread) talkLabels() map[string]string {
	return map[string]string{record.LabelNode: t.path(), record.LabelConversation: strconv.Itoa(t.Talk.ID)}
}

// say sends the model what is new in its conversation.
func (m *Machine) say(t *thread, a *graph.Agent, said record.Said) error {
	talk, n, usage := t.Talk, m.node(t), m.s.Usage[t.path()]
	if a.Conversation != "" || m.salvage != nil {
		talk.Unheard, talk.Before, t.Calls = &said, talk.Digest, nil
	}
	if err := m.afford(true); err != nil {
		return err
	}
	cmd := record.ModelCall{Command: m.command(t), Model: cmp.Or(a.Model, "default"), After: talk.Digest, Turn: m.s.Turns[t.path()] + usage.Calls, Said: said}
	cmd.Hide, cmd.Retry, cmd.Timeout = m.hides(t, a.Output), n.Retry, time.Duration(n.Timeout)
	if cmd.Anew = talk.Turns == 0 && talk.Anew; talk.Digest == "" || cmd.Anew {
		cmd.Schema = a.Schema
	}
	talk.ID = cmp.Or(talk.ID, cmd.Call)
	cmd.Conversation, cmd.Name = talk.ID, a.Conversation
	if err := m.issue(t, record.KindModelCall, cmd.Call, t.talkLabels(), cmd); err != nil {
		return err
	}
	m.fold(talk)
	usage.Calls++
	talk.Turns++
	m.s.Usage[t.path()], t.Awaits, t.Calls, t.Evals = usage, cmd.Call, nil, nil
	return nil
}

// afford fails once the run is past a limit on models or, if it needs another reply, at one.
func (m *Machine) afford(more bool) error {
	switch l := m.s.Graph.Limits; {
	case l.Tokens > 0 && (m.s.Tokens > l.Tokens || more && m.s.Tokens == l.Tokens):
		return record.Limitf("the run used %d tokens, and limits.tokens allows %d", m.s.Tokens, l.Tokens)
	case l.Cost > 0 && (m.s.Cost > l.Cost || more && m.s.Cost == l.Cost):
		return record.Limitf("the run's model calls cost %s, and limits.cost allows %s", jsonv.Encode(m.s.Cost), jsonv.Encode(l.Cost))
	}
	return nil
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
	m.s.Usage[t.path()], m.s.Tokens, m.s.Cost = usage, m.s.Tokens+e.Input+e.Output, record.AddCost(m.s.Cost, e.Cost)
	m.wake(t)
	if m.frozen() && e.Failure == nil {
		t.Talk.Held = &e
	}
	m.proceed(t, func() error { return m.heard(t, e) })
	return nil
}

// heard takes a reply into its conversation, unless it is of no use.
func (m *Machine) heard(t *thread, e record.ModelReplied) error {
	talk := t.Talk
	before := talk.Turns
	err := m.hear(t, m.node(t).Agent, e)
	if talk.Turns == before && (err == nil || len(t.Calls) > 0) {
		talk.Unheard = nil
	}
	return err
}

// hear acts on a model's reply.
func (m *Machine) hear(t *thread, a *graph.Agent, e record.ModelReplied) error {
	if e.Failure != nil {
		return e.Failure
	}
	// Tools need another turn, so with no token left they are not called.
	if err := m.afford(len(e.Calls) > 0); err != nil {
		return err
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
	if m.s.Version > 1 {
		t.Talk.Said = escape.Clip(strings.TrimSpace(e.Text), maxSaid)
	}
	return m.callTools(t, e.Calls)
}

func (m *Machine) callTools(t *thread, calls []record.Requested) error {
	if slices.ContainsFunc(calls, func(r record.Requested) bool { return r.ID == "" || len(r.Args) == 0 }) {
		return errors.New("the reply holds a call with no ID or no arguments")
	}
	for _, r := range calls {
		if err := m.relay(t, r); err != nil {
			return err
		}
	}
	return nil
}

// nextTurn tells the model how each of its calls went.
func (m *Machine) nextTurn(t *thread, a *graph.Agent) error {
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
